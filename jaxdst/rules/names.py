"""Which slots a rule tracker keeps, and how it spells names. States hold names as they are reported."""

from collections.abc import Collection, Mapping
from typing import TypeVar

from jaxdst.dialog.acts import DONTCARE, fold, tidy
from jaxdst.dialog.meaning import read_utterance
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Turn
from jaxdst.errors import JaxdstError

T = TypeVar("T")


class Names:
    """Turns the folded names of goals into reported ones: the ontology's, else those held, else those written."""

    def __init__(self, ontology: Ontology | None, max_slots: int) -> None:
        self._slots = ontology.slots if ontology else None
        self._max_slots = max_slots
        self._any_value = {DONTCARE: DONTCARE}
        self._values = (
            {name: self._any_value | ontology.values[slot] for slot, name in ontology.slots.items()} if ontology else {}
        )

    def slots(self, found: dict[str, T], held: Collection[str], turn: Turn) -> dict[str, T]:
        """`found`, keyed by reported slot names, without the slots that are not tracked."""
        return spell_slots(found, self._slots, held, turn, self._max_slots, "goal")

    def values(self, slot: str, found: dict[str, T], held: Collection[str], turn: Turn) -> dict[str, T]:
        """`found`, keyed by the reported values of a reported slot."""
        listed = self._values.get(slot, self._any_value)
        try:
            return {listed[value]: item for value, item in found.items()}
        except KeyError:
            known = _as_written(turn) | _by_folded(held)
            return {listed.get(value) or known[value]: item for value, item in found.items()}

    def slot(self, written: str, held: Collection[str]) -> str:
        """The reported name of a tracked slot that the application wrote."""
        return (self._slots or _by_folded(held)).get(fold(written)) or tidy(written)

    def value(self, slot: str, written: str, held: Collection[str]) -> str:
        """The reported name of a value that the application wrote."""
        return self.listed(slot, written) or _by_folded(held).get(fold(written)) or tidy(written)

    def listed(self, slot: str, written: str) -> str | None:
        """The ontology's spelling of a value of a reported slot, if it has one."""
        return self._values.get(slot, self._any_value).get(fold(written))

    def check_room(self, slots: Collection[str]) -> None:
        if self._slots is None:
            _check_room(slots, self._max_slots, "goal")


def spell_slots(
    found: dict[str, T], listed: Mapping[str, str] | None, held: Collection[str], turn: Turn, max_slots: int, kind: str
) -> dict[str, T]:
    """Keeps the `listed` slots of `found`, or with no list all of them, as long as they fit beside those `held`."""
    if listed is not None:
        return {listed[slot]: item for slot, item in found.items() if slot in listed}
    if all(slot in held for slot in found):
        return found
    known = _as_written(turn) | _by_folded(held)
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


def _by_folded(names: Collection[str]) -> dict[str, str]:
    return {fold(name): name for name in names}


def _as_written(turn: Turn) -> dict[str, str]:
    """How the turn first wrote each of its slots and values."""
    names: dict[str, str] = {}
    for text in (turn.system, *[text for text, _ in turn.user]):
        utterance = read_utterance(text)
        for name in (*utterance.requests, *[name for pair in utterance.pairs for name in pair[1:]]):
            names.setdefault(name, utterance.spellings.get(name, name))
    return names
