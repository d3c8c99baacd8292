"""Labels that their ontology does not hold, which a tracker with that ontology cannot report."""

from functools import lru_cache
from typing import NamedTuple

from jaxdst.dialog.acts import CACHED_TEXTS, fold
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.printing import printable
from jaxdst.dialog.turns import Dialog


class StrayLabels(NamedTuple):
    """How many turns have such a label; and the first of them, with its place."""

    turns: int
    dialog: str
    turn: int
    example: str

    def __str__(self) -> str:
        return (
            f"{self.turns:,} {'turn has' if self.turns == 1 else 'turns have'} a label outside the ontology, which "
            f"cannot be tracked; the first is {self.example} in dialog {printable(self.dialog):.100}, turn {self.turn}."
        )


class StrayCounter:
    """`found` is None until a dialog with a stray label is added. Without an ontology no label is one."""

    def __init__(self, ontology: Ontology | None) -> None:
        self.found: StrayLabels | None = None
        self._ontology = ontology
        self._stray = lru_cache(CACHED_TEXTS)(self._first_stray)

    def add(self, dialog: Dialog) -> None:
        for index, label in enumerate(dialog.labels or ()):
            if label is not None and (example := self._stray(tuple(label.goal.items()), label.requested)):
                found = self.found or StrayLabels(0, dialog.id, index, example)
                self.found = found._replace(turns=found.turns + 1)

    def _first_stray(self, goal: tuple[tuple[str, tuple[str, ...]], ...], requested: tuple[str, ...] | None) -> str:
        if self._ontology is None:
            return ""
        for slot, values in goal:
            if not self._ontology.allows_slot(fold(slot)):
                return f"the slot {slot!r:.60}"
            outside = [value for value in values if not self._ontology.allows(fold(slot), fold(value))]
            needs_all = self._ontology.slots.get(fold(slot)) in self._ontology.multivalued
            if outside and (needs_all or len(outside) == len(values)):
                return f"the value {outside[0]!r:.60} of {slot!r:.60}"
        unknown = [slot for slot in requested or () if fold(slot) not in self._ontology.requests]
        return f"the requested slot {unknown[0]!r:.60}" if unknown else ""
