"""Named arrays as one buffer of 32-bit words. One array crosses to a device much faster than twenty."""

import math
from collections.abc import Mapping
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int32

from jaxdst.features.layout import Field, Layout, Records


def words_of(records: Records) -> Int32[np.ndarray, "*records words"]:
    """The host's records as a buffer, without a copy."""
    return records.view(np.int32).reshape(*records.shape, records.itemsize // 4)


def unpack(layout: Layout, words: Int32[Any, "*batch words"]) -> dict[str, Any]:
    """The arrays at the start of a numpy or JAX buffer."""
    arrays, start = {}, 0
    for name, (kind, shape) in layout.fields.items():
        part = words[..., start : start + math.prod(shape)].reshape(words.shape[:-1] + shape)
        arrays[name] = part.view(np.float32) if kind is float else part != 0 if kind is bool else part
        start += math.prod(shape)
    return arrays


def pack(layout: Layout, arrays: Mapping[str, Array]) -> Int32[Array, " words"]:
    parts = [
        arrays[name].astype(np.float32).view(np.int32) if kind is float else arrays[name].astype(np.int32)
        for name, (kind, _) in layout.fields.items()
    ]
    return jnp.concatenate([part.ravel() for part in parts])


def layout_of(arrays: Mapping[str, Any]) -> Layout:
    """For arrays like these, in the order of their names."""
    kinds = {"b": bool, "i": int, "u": int}
    return Layout(
        {name: Field(kinds.get(arrays[name].dtype.kind, float), arrays[name].shape) for name in sorted(arrays)}
    )
