"""Trees of weights, and how stored ones are fitted to the model that is to use them."""

from typing import Any

import numpy as np
from jaxtyping import Float

from jaxdst.errors import JaxdstError
from jaxdst.filtering.model import Params


def flatten(params: Params, prefix: str = "") -> dict[str, Any]:
    """Each array by its path, such as `lstm/peepholes`."""
    flat: dict[str, Any] = {}
    for name, value in params.items():
        flat |= flatten(value, f"{prefix}{name}/") if isinstance(value, dict) else {prefix + name: value}
    return flat


def nest(flat: dict[str, Any]) -> Params:
    params: Params = {}
    for path, array in flat.items():
        *groups, name = path.split("/")
        group = params
        for key in groups:
            group = group.setdefault(key, {})
        group[name] = array
    return params


def grown(stored: Params, wanted: Params) -> Params:
    """Stored weights in the shapes of `wanted`, with zeros for the names and inputs that have been added since.

    Weights that the model has no use for, or a whole part without any, mean that they are another network's.
    """
    given, shapes = flatten(stored), flatten(wanted)
    for path, array in given.items():
        shape = shapes[path].shape if path in shapes else None
        if shape is None or len(shape) != array.ndim or np.greater(array.shape, shape).any():
            raise _misfit(f"it has no place for {path}, of shape {array.shape}")
    if lacking := {path.partition("/")[0] for path in shapes} - {path.partition("/")[0] for path in given}:
        raise _misfit(f"there are none for its {min(lacking)}")

    def fill(group: Params, prefix: str) -> Params:
        return {
            name: fill(like, f"{prefix}{name}/") if isinstance(like, dict) else _padded(given.get(prefix + name), like)
            for name, like in group.items()
        }

    return fill(wanted, "")


def _padded(array: Float[Any, "..."] | None, like: Any) -> Float[Any, "..."]:
    if array is None:
        return np.zeros(like.shape, like.dtype)
    padding = [(0, new - old) for new, old in zip(like.shape, array.shape, strict=True)]
    return array if array.shape == like.shape else array.__array_namespace__().pad(array, padding)


def _misfit(cause: str) -> JaxdstError:
    return JaxdstError(
        f"the model's weights do not fit its tracker: {cause}; "
        "a model with a component of your own has to name it in its `components` setting"
    )
