"""Writes labels into named arrays, in the rows and value ids of the turns that they belong to."""

from typing import NamedTuple

from jaxtyping import Array, Bool, Int

from jaxdst.dialog.acts import fold
from jaxdst.dialog.ontology import METHODS
from jaxdst.dialog.turns import Label
from jaxdst.features.layout import Layout, Views
from jaxdst.features.symbols import SymbolTable
from jaxdst.features.turn import Capacity


class EncodedLabel(NamedTuple):
    """The truth after one turn.

    Attributes:
        open_world: Whether a slot that is not `said` may have been said and never heard.
        value_ids: Each slot's right values. One that has not come up is `EMPTY`.
    """

    has_goal: Bool[Array, ""]
    open_world: Bool[Array, ""]
    said: Bool[Array, " slots"]
    value_ids: Int[Array, "slots right_values"]
    has_requests: Bool[Array, ""]
    requested: Bool[Array, " requests"]
    method: Bool[Array, " methods"]


def label_layout(capacity: Capacity, right_values: int) -> Layout:
    """`right_values` is the most values that a label accepts for one slot."""
    sizes = capacity._asdict() | {"right_values": right_values, "methods": len(METHODS)}
    return Layout.declared_by(EncodedLabel, sizes)


def encode_label(label: Label, symbols: SymbolTable, out: Views, index: int) -> None:
    out.has_goal[index] = True
    out.open_world[index] = label.judged is not None
    for written_slot, values in label.goal.items():
        slot = fold(written_slot)
        row = symbols.slot_rows.get(slot)
        if row is None or not values:
            continue
        out.said[index, row] = True
        for column, value in enumerate(values):
            out.value_ids[index, row, column] = symbols.id_of((slot, fold(value)))
    if label.requested is not None:
        out.has_requests[index] = True
        for slot in map(fold, label.requested):
            if slot in symbols.request_rows:
                out.requested[index, symbols.request_rows[slot]] = True
    if label.method is not None and fold(label.method) in METHODS:
        out.method[index, METHODS.index(fold(label.method))] = True
