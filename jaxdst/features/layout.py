"""Named arrays: their shapes, read from their annotations, and the records that hold them on the host."""

import inspect
import math
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float, Int, Shaped

Records = Shaped[np.ndarray, "*records"]
"""A numpy structured array, with a field for each named array."""

Views = Any
"""Has each array of some records as an attribute, to write to by index: `out.scores[turn, hypothesis] = 0.7`."""

_KINDS: dict[Any, type] = {Float: float, Int: int, Bool: bool}


class Field(NamedTuple):
    """`kind` is `float`, `int` or `bool`."""

    kind: type
    shape: tuple[int, ...]


class Layout:
    """The fields of a record. Every element takes four bytes, so that records can cross to a device as one buffer."""

    def __init__(self, fields: Mapping[str, Field]) -> None:
        self.fields = dict(fields)
        self.dtype = np.dtype(
            [(name, np.float32 if kind is float else np.int32, shape) for name, (kind, shape) in fields.items()]
        )

    @classmethod
    def declared_by(cls, declaration: type, sizes: Mapping[str, int]) -> Self:
        """The arrays that a class annotates, as in `scores: Float[Array, "slots 2"]`. `sizes` has each named axis."""
        return cls(
            {
                name: Field(
                    _KINDS[annotation.dtype],
                    tuple(_length(axis, sizes) for axis in annotation.dim_str.split()),
                )
                for name, annotation in inspect.get_annotations(declaration, eval_str=True).items()
            }
        )

    def __or__(self, other: Self) -> Self:
        if shared := self.fields.keys() & other.fields.keys():
            raise TypeError(f"two blocks write an array called {min(shared)!r}")
        return type(self)(self.fields | other.fields)

    def zeros(self, count: int) -> Records:
        return np.zeros(count, self.dtype)

    def views(self, records: Records) -> Views:
        """Memory views take single numbers several times faster than numpy's arrays do."""
        return SimpleNamespace(**{name: records[name].data for name in self.fields})


def _length(axis: str, sizes: Mapping[str, int]) -> int:
    """An axis is a number, a name, or a product such as `slots*mentions`."""
    return math.prod(int(factor) if factor.isdecimal() else sizes[factor] for factor in axis.split("*"))
