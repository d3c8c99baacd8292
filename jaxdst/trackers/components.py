"""Named stand-ins for the parts of a tracker. A model file holds their names, and never their code."""

from collections.abc import Callable
from typing import Any, TypeVar

from jaxdst.errors import JaxdstError
from jaxdst.settings import Settings

Component = TypeVar("Component", bound=Callable[..., Any])
_COMPONENTS: dict[str, Callable[..., Any]] = {}
HOW_TO_REGISTER = "import the module that registers it, or name that module with --plugin"


def register_component(name: str) -> Callable[[Component], Component]:
    """Decorates a class or function that is called as the stock component that it replaces.

    The `components` setting can then give it a role, as in `train(data, "sc", components={"observation": name})`.
    """

    def register(component: Component) -> Component:
        check_same_source(name, _COMPONENTS.get(name), component)
        _COMPONENTS[name] = component
        return component

    return register


def chosen_components(settings: Settings) -> dict[str, Callable[..., Any]]:
    """What the settings put in place of the stock components, by role."""
    for role, name in settings.components.items():
        if name not in _COMPONENTS:
            raise JaxdstError(f"the {role} component {name!r} is not registered: {HOW_TO_REGISTER}")
    return {role: _COMPONENTS[name] for role, name in settings.components.items()}


def name_of(component: Callable[..., Any]) -> str:
    """The name under which a component is registered."""
    for name, registered in _COMPONENTS.items():
        if registered is component:
            return name
    called = getattr(component, "__name__", repr(component))
    raise JaxdstError(
        f"the component {called} has no name for a model file to hold: give it one with register_component"
    )


def check_same_source(name: str, old: Any, new: Any) -> None:
    """A notebook may run a definition again, but a name must not pass silently to something else."""
    if old is not None and (old.__module__, old.__qualname__) != (new.__module__, new.__qualname__):
        raise JaxdstError(f"the name {name!r} is taken, by {old.__module__}.{old.__qualname__}")
