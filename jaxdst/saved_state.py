"""A conversation as JSON. Whatever has an order is a list, since many stores sort the keys of objects."""

from collections.abc import Iterable
from heapq import nlargest
from operator import itemgetter
from typing import Annotated, Self

from msgspec import Meta, Raw, Struct

from jaxdst.dialog.acts import fold
from jaxdst.dialog.belief import Belief, Goal
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.spelling import Spelling
from jaxdst.errors import JaxdstError

STATE_FORMAT = 2
NOTHING = Raw(b"null")
_ROUNDED_ONE = 1.001

Probability = Annotated[float, Meta(ge=0, le=_ROUNDED_ONE)]
Scores = list[tuple[str, Probability]]


class SavedSlot(Struct, omit_defaults=True):
    name: str
    values: Scores
    unheard: Probability = 0.0


class SavedBelief(Struct, omit_defaults=True):
    slots: list[SavedSlot]
    requested: Scores
    method: Scores
    partitions: list[tuple[list[tuple[str, str]], Probability]] | None = None

    @classmethod
    def of(cls, belief: Belief) -> Self:
        return cls(
            [
                SavedSlot(slot, [*values.items()], belief.unheard.get(slot, 0.0))
                for slot, values in belief.slots.items()
            ],
            [*belief.requested.items()],
            [*belief.method.items()],
            None if belief.partitions is None else [([*slots.items()], p) for slots, p in belief.partitions],
        )

    def checked(self) -> Self:
        """Itself, if it can be a belief."""
        values = {slot.name: dict(slot.values) for slot in self.slots}
        names = [*values, *(name for each in (*values.values(), dict(self.requested)) for name in each)]
        if len(set(map(fold, values))) < len(self.slots) or not all(map(fold, names)):
            raise damaged("a name is empty, or a slot is there twice")
        distributions = [[p for _, p in slot.values] + [slot.unheard] for slot in self.slots]
        distributions += [[p for _, p in scores] for scores in (self.method, self.partitions or [])]
        distributions += [[p] for _, p in self.requested]
        if not all(sum(each) <= _ROUNDED_ONE and min(each, default=0) >= 0 for each in distributions):
            raise damaged("its probabilities are impossible")
        if any(value not in values.get(slot, ()) for pairs, _ in self.partitions or () for slot, value in pairs):
            raise damaged("a joint goal has a value that its slot lacks")
        return self

    def under(self, ontology: Ontology | None, max_slots: int) -> Belief:
        """The belief in a tracker's own spelling. It is refused if the tracker would have to drop something said."""
        slots, requested = self._kept(ontology, max_slots)
        spelling = Spelling(ontology)
        names = {slot.name: spelling.slot(slot.name) for slot in slots}
        values = {slot.name: _spellings(slot, spelling) for slot in slots}

        def goal(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
            return {names[slot]: values[slot][written] for slot, written in pairs if slot in names}

        by_slot: dict[str, dict[str, float]] = {}
        for slot in slots:
            scores = by_slot[names[slot.name]] = {}
            for written, p in slot.values:
                value = values[slot.name][written]
                scores[value] = scores.get(value, 0.0) + p
        return Belief(
            by_slot,
            {spelling.request(name): p for name, p in requested},
            dict(self.method),
            {names[slot.name]: slot.unheard for slot in slots if slot.unheard},
            None if self.partitions is None else tuple(Goal(goal(pairs), p) for pairs, p in self.partitions),
            ontology,
        )

    def _kept(self, ontology: Ontology | None, max_slots: int) -> tuple[list[SavedSlot], Scores]:
        """The goal slots and the requests that a tracker has room for."""
        said = [slot for slot in self.slots if Belief({slot.name: dict(slot.values)}).top(slot.name)[0] is not None]
        if ontology is None:
            if len(said) > max_slots:
                raise JaxdstError(f"there are values for {len(said)} slots: give an ontology, or raise max_slots")
            likeliest = set(nlargest(max_slots, self.requested, key=itemgetter(1)))
            return self.slots if len(self.slots) <= max_slots else said, [
                *filter(likeliest.__contains__, self.requested)
            ]
        for slot in said:
            if fold(slot.name) not in ontology.slots:
                raise JaxdstError(f"the saved state has a value for {slot.name!r:.60}, which is not one of these slots")
        return (
            [slot for slot in self.slots if fold(slot.name) in ontology.slots],
            [(name, p) for name, p in self.requested if fold(name) in ontology.requests],
        )


def _spellings(slot: SavedSlot, spelling: Spelling) -> dict[str, str]:
    """Values that only another ontology told apart, such as 1.1 and 1.10, become the likelier of them."""
    unlisted = {fold(value): value for value, _ in sorted(slot.values, key=itemgetter(1))}
    return {value: spelling.listed_value(slot.name, value) or unlisted[fold(value)] for value, _ in slot.values}


def damaged(cause: object) -> JaxdstError:
    return JaxdstError(f"the saved state is damaged: {cause}")


class SavedState(Struct, omit_defaults=True):
    """A belief, which any model of the `tracker` can take up, and a `memory`, which may be for its `owner` alone."""

    format: int
    tracker: str
    owner: str
    belief: SavedBelief
    memory: Raw
    prior: SavedBelief | None = None


class Envelope(Struct):
    """What every format has. Format 1 has nothing else but its tracker's own `state`."""

    format: int
    owner: str = ""
    state: Raw = NOTHING
