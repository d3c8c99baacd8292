"""A conversation as JSON. Whatever has an order is a list, since many stores sort the keys of objects."""

from collections.abc import Iterable
from typing import Annotated, Self

from msgspec import Meta, Raw, Struct

from jaxdst.dialog.acts import fold
from jaxdst.dialog.belief import Belief, Goal
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.spelling import Spelling
from jaxdst.errors import JaxdstError

STATE_FORMAT = 2
NOTHING = Raw(b"null")

Probability = Annotated[float, Meta(ge=0, le=1.001)]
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

    def under(self, ontology: Ontology | None, max_slots: int) -> Belief:
        """The belief in a tracker's own spelling. It is refused if the tracker would have to drop something said."""
        slots, requested = self.slots, self.requested
        if ontology is not None:
            for name, values in [(slot.name, slot.values) for slot in slots if fold(slot.name) not in ontology.slots]:
                if Belief({name: dict(values)}).top(name)[0] is not None:
                    raise JaxdstError(f"the saved state has a value for {name!r:.60}, which is not one of these slots")
            slots = [slot for slot in slots if fold(slot.name) in ontology.slots]
            requested = [(name, p) for name, p in requested if fold(name) in ontology.requests]
        elif (count := max(len(slots), len(requested))) > max_slots:
            raise JaxdstError(f"the saved state has {count} slots: give an ontology, or raise max_slots")
        spelling = Spelling(ontology)
        names = {slot.name: spelling.slot(slot.name) for slot in slots}

        def value(slot: str, written: str) -> str:
            return spelling.listed_value(slot, written) or written

        def goal(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
            return {names[slot]: value(slot, written) for slot, written in pairs if slot in names}

        return Belief(
            {names[slot.name]: {value(slot.name, written): p for written, p in slot.values} for slot in slots},
            {spelling.request(name): p for name, p in requested},
            dict(self.method),
            {names[slot.name]: slot.unheard for slot in slots if slot.unheard},
            None if self.partitions is None else tuple(Goal(goal(pairs), p) for pairs, p in self.partitions),
            ontology,
        )


class SavedState(Struct):
    """A belief, which any model of the `tracker` can take up, and a `memory`, which may be for its `owner` alone."""

    format: int
    tracker: str
    owner: str
    belief: SavedBelief
    memory: Raw = NOTHING


class Envelope(Struct):
    """What every format has. Format 1 has nothing else but its tracker's own `state`."""

    format: int
    owner: str = ""
    state: Raw = NOTHING
