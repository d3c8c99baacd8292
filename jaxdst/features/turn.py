"""A turn as a model sees it."""

from types import SimpleNamespace
from typing import Any, NamedTuple, Protocol, Self

import jax
from jaxtyping import Array, Bool, Int

from jaxdst.dialog.ontology import Ontology


class Capacity(NamedTuple):
    """How many goal slots and requestable slots the arrays have rows for. Spare rows change no result."""

    slots: int
    requests: int

    @classmethod
    def least_for(cls, ontology: Ontology | None) -> Self:
        return cls(len(ontology.slots), max(1, len(ontology.requests))) if ontology else cls(1, 1)


class TurnInputs(Protocol):
    """The arrays that every tracker has. A block declares its own in a protocol that extends this one.

    Attributes:
        slot_vocab_ids, request_vocab_ids: Each row's id in the vocabulary; `UNKNOWN` if it has none, or `EMPTY`.
        listed_values: How many values the ontology lists for each slot.
        value_ids: The values that the turn mentions, by ids that are local to the conversation, and then `EMPTY`.
        value_vocab_ids: Their ids in the vocabulary, or `EMPTY`.
    """

    restart: Bool[Array, ""]
    slot_vocab_ids: Int[Array, " slots"]
    request_vocab_ids: Int[Array, " requests"]
    listed_values: Int[Array, " slots"]
    value_ids: Int[Array, "slots mentions"]
    value_vocab_ids: Int[Array, "slots mentions"]

    def replace(self, **arrays: Array) -> Self:
        """A copy with these arrays changed."""


@jax.tree_util.register_pytree_node_class
class EncodedTurn(SimpleNamespace):
    """A pytree with the arrays of `TurnInputs`, and those of a tracker's blocks, as attributes."""

    def replace(self, **arrays: Array) -> Self:
        return type(self)(**vars(self) | arrays)

    def tree_flatten(self) -> tuple[list[Any], tuple[str, ...]]:
        return list(vars(self).values()), tuple(vars(self))

    @classmethod
    def tree_unflatten(cls, names: tuple[str, ...], arrays: list[Any]) -> Self:
        return cls(**dict(zip(names, arrays, strict=True)))


def capacity_of(turn: TurnInputs) -> Capacity:
    return Capacity(turn.slot_vocab_ids.shape[-1], turn.request_vocab_ids.shape[-1])
