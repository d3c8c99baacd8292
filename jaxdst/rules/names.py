"""Which slots a rule tracker keeps. States hold names as they are reported."""

from collections.abc import Collection, Mapping
from typing import TypeVar

from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.spelling import Spelling, unlisted_spellings
from jaxdst.dialog.turns import Turn
from jaxdst.errors import JaxdstError

T = TypeVar("T")


class ReportedNames(Spelling):
    """Re-keys a turn's evidence from folded names to reported ones."""

    def __init__(self, ontology: Ontology | None, max_slots: int) -> None:
        super().__init__(ontology)
        self._tracked = ontology.slots if ontology else None
        self._max_slots = max_slots
        self._listed = {slot: self.listed_values(slot) for slot in ontology.informable} if ontology else {}

    def slots(self, found: dict[str, T], held: Collection[str], turn: Turn) -> dict[str, T]:
        """`found`, keyed by reported slot names, without the slots that are not tracked."""
        return tracked_slots(found, self._tracked, held, turn, self._max_slots, "goal")

    def values(self, slot: str, found: dict[str, T], held: Collection[str], turn: Turn) -> dict[str, T]:
        """`found`, keyed by the reported values of a reported slot."""
        listed = self._listed.get(slot) or self.listed_values(slot)
        try:
            return {listed[value]: item for value, item in found.items()}
        except KeyError:
            known = unlisted_spellings(held, turn)
            return {listed.get(value) or known[value]: item for value, item in found.items()}

    def check_room(self, slots: Collection[str]) -> None:
        if self._tracked is None:
            _check_room(slots, self._max_slots, "goal")


def tracked_slots(
    found: dict[str, T], listed: Mapping[str, str] | None, held: Collection[str], turn: Turn, max_slots: int, kind: str
) -> dict[str, T]:
    """Keeps the `listed` slots of `found`, or with no list all of them, as long as they fit beside those `held`."""
    if listed is not None:
        return {listed[slot]: item for slot, item in found.items() if slot in listed}
    if all(slot in held for slot in found):
        return found
    known = unlisted_spellings(held, turn)
    spelled = {known[slot]: item for slot, item in found.items()}
    _check_room(dict.fromkeys([*held, *spelled]), max_slots, kind)
    return spelled


def _check_room(slots: Collection[str], max_slots: int, kind: str) -> None:
    if len(slots) > max_slots:
        extra = list(slots)[max_slots]
        raise JaxdstError(
            f"no room for the {kind} slot {extra[:60]!r}: the conversation already has {max_slots}; "
            "raise max_slots, or give an ontology"
        )
