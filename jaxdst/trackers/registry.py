"""Every learned tracker by name, and the making of its settings."""

from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from jaxdst.errors import JaxdstError
from jaxdst.settings import Settings
from jaxdst.trackers.components import HOW_TO_REGISTER, check_same_source, chosen_components, name_of
from jaxdst.trackers.dynamic.spec import Dynamic
from jaxdst.trackers.henderson.spec import Henderson
from jaxdst.trackers.lee_kim.spec import LeeKim
from jaxdst.trackers.spec import TrackerSpec

SpecT = TypeVar("SpecT", bound=type[TrackerSpec])
DEFAULT_TRACKER = "dynamic"
OTHER_SETTING_NAMES = {"places": "candidates"}
SPECS: dict[str, TrackerSpec] = {name: spec for spec in (Dynamic(), LeeKim(), Henderson()) for name in spec.names}
_STOCK = frozenset(SPECS)


def register_tracker(spec: SpecT) -> SpecT:
    """Decorates a subclass of `TrackerSpec`, whose names `train` and model files can then use."""
    if not isinstance(getattr(spec, "names", None), tuple | list) or not spec.names:
        raise JaxdstError(f'{spec.__name__} needs a tuple of names, such as names = ("mine",)')
    for name in spec.names:
        if name in ("focus", "baseline"):
            raise JaxdstError(f"the name {name!r} is taken, by a rule tracker")
        check_same_source(name, type(SPECS[name]) if name in SPECS else None, spec)
    SPECS.update(dict.fromkeys(spec.names, spec()))
    return spec


def spec_of(tracker: str) -> TrackerSpec:
    if tracker not in SPECS:
        known = ", ".join(SPECS)
        raise JaxdstError(f"there is no learned tracker {tracker!r}; choose from {known}, or {HOW_TO_REGISTER}")
    return SPECS[tracker]


def is_stock(settings: Settings) -> bool:
    """Whether all of the tracker's code is this package's."""
    return settings.tracker in _STOCK and not settings.components


def make_settings(tracker: str = DEFAULT_TRACKER, **chosen: Any) -> Settings:
    """Checked settings for a tracker: its defaults, with `chosen` on top."""
    spec = spec_of(tracker)
    types = {field.name: field.type for field in msgspec.structs.fields(spec.settings)}
    chosen = {OTHER_SETTING_NAMES.get(name, name): value for name, value in chosen.items()}
    if "components" in chosen:
        chosen["components"] = _component_names(chosen["components"])
    for name, value in chosen.items():
        if name not in types:
            raise JaxdstError(f"the {tracker} tracker has no setting {name}")
        try:
            msgspec.convert(value, types[name], strict=False)
        except msgspec.ValidationError as error:
            raise JaxdstError(f"bad value {value!r} for {name}: {error}") from error
    try:
        settings = msgspec.convert({"tracker": tracker, **chosen}, spec.settings, strict=False)
    except msgspec.ValidationError as error:
        raise JaxdstError(str(error)) from error
    check_components(settings)
    return settings


def check_components(settings: Settings) -> None:
    roles = spec_of(settings.tracker).roles
    if unknown := [role for role in settings.components if role not in roles]:
        known = ", ".join(roles) or "none"
        raise JaxdstError(f"the {settings.tracker} tracker has no component {unknown[0]!r}; it has {known}")
    chosen_components(settings)


def _component_names(components: Any) -> Any:
    """Takes a registered component for its name, and a flag's list of ROLE=NAME."""
    if isinstance(components, Mapping):
        return {role: name_of(each) if callable(each) else each for role, each in components.items()}
    if isinstance(components, list | tuple) and all(isinstance(each, str) and "=" in each for each in components):
        return dict(each.split("=", 1) for each in components)
    return components
