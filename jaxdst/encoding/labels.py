"""Writes labels into packed rows, in the numbering of the turns that they belong to."""

from jaxdst.dialog.acts import DONTCARE, fold
from jaxdst.dialog.ontology import METHODS
from jaxdst.dialog.turns import Label
from jaxdst.encoding.encoder import Row
from jaxdst.encoding.layout import DONTCARE_NUMBER, EncodedLabel, Layout, Room
from jaxdst.encoding.names import Names
from jaxdst.encoding.vocabulary import value_key


class LabelEncoder:
    """`right_values` is the most values that a label accepts for one slot."""

    def __init__(self, room: Room, right_values: int) -> None:
        self._right_values = right_values
        shapes = {
            "has_goal": (),
            "open_world": (),
            "said": (room.slots,),
            "numbers": (room.slots, right_values),
            "has_requests": (),
            "requested": (room.requests,),
            "method": (len(METHODS),),
        }
        self.layout = Layout(EncodedLabel, shapes)

    def encode(self, label: Label, names: Names, out: Row) -> None:
        at = self.layout.offsets
        out[at["has_goal"]] = 1.0
        out[at["open_world"]] = float(label.judged is not None)
        for written_slot, values in label.goal.items():
            slot = fold(written_slot)
            row = names.slots.get(slot)
            if row is None or not values:
                continue
            out[at["said"] + row] = 1.0
            for column, value in enumerate(map(fold, values), at["numbers"] + row * self._right_values):
                out[column] = DONTCARE_NUMBER if value == DONTCARE else names.numbers.get(value_key(slot, value), 0)
        if label.requested is not None:
            out[at["has_requests"]] = 1.0
            for slot in map(fold, label.requested):
                if slot in names.requests:
                    out[at["requested"] + names.requests[slot]] = 1.0
        if label.method is not None and fold(label.method) in METHODS:
            out[at["method"] + METHODS.index(fold(label.method))] = 1.0
