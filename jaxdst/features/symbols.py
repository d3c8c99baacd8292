"""What the rows and value ids of one conversation's arrays stand for."""

from collections.abc import Container
from typing import Self

from msgspec import Struct

from jaxdst.dialog.acts import DONTCARE
from jaxdst.dialog.meaning import Pair
from jaxdst.dialog.ontology import Ontology

EMPTY = 0
"""The id of no value, slot or feature."""
DONTCARE_ID = 1


class SymbolTable(Struct, gc=False):
    """Grows as a conversation brings up new slots and values. Keys are folded.

    Attributes:
        slot_rows, request_rows: The row of each goal slot and each requestable slot, in the order of the rows.
        spellings: How to report each of those slots.
        value_ids: The id of each (slot, value), but for `dontcare`, which has the same in every slot.
        values: How to report each id.
    """

    slot_rows: dict[str, int]
    request_rows: dict[str, int]
    spellings: dict[str, str]
    value_ids: dict[Pair, int]
    values: dict[int, str]

    @classmethod
    def starting_with(cls, ontology: Ontology | None) -> Self:
        slots, requests = (ontology.slots, ontology.requests) if ontology else ({}, {})
        slot_rows, request_rows = ({name: row for row, name in enumerate(names)} for names in (slots, requests))
        return cls(slot_rows, request_rows, requests | slots, {}, {DONTCARE_ID: DONTCARE})

    def copy(self) -> Self:
        return type(self)(
            self.slot_rows.copy(),
            self.request_rows.copy(),
            self.spellings.copy(),
            self.value_ids.copy(),
            self.values.copy(),
        )

    def id_of(self, pair: Pair) -> int:
        """`EMPTY` for a value that has not come up."""
        return DONTCARE_ID if pair[1] == DONTCARE else self.value_ids.get(pair, EMPTY)

    def add_value(self, pair: Pair, spelling: str) -> int:
        value_id = len(self.values) + 1
        while value_id in self.values:
            value_id += 1
        self.value_ids[pair] = value_id
        self.values[value_id] = spelling
        return value_id

    def forget_values_but(self, held: Container[int]) -> None:
        """Frees the ids that the state has let go of, so that a conversation can run for ever."""
        self.value_ids = {pair: value_id for pair, value_id in self.value_ids.items() if value_id in held}
        self.values = {key: text for key, text in self.values.items() if key in held or key == DONTCARE_ID}
