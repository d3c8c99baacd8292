"""What a tracker believes after a turn."""

import heapq
import math
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from msgspec import Struct

from jaxdst.dialog.acts import DONTCARE, fold
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.printing import printable
from jaxdst.errors import JaxdstError

_probability = itemgetter(1)
_SHOWN = 4


class Goal(NamedTuple):
    """A joint goal. It has no value for the slots that it leaves out: they are unsaid, or were not heard.

    A slot with several values has a tuple of them.
    """

    slots: Mapping[str, Any]
    probability: float


class Belief(Struct, frozen=True, gc=False):
    """Probabilities over what the user wants.

    Attributes:
        slots: Each slot's values with their probabilities. In a slot that the ontology has among its `multivalued`,
            each is the probability that the value is one of those wanted, so they may total over 1.
        requested: The probability that the user is asking for each slot.
        method: The distribution over search methods.
        unheard: The probability, for each slot, that the user gave a value which the tracker does not hold.
            What `slots` and `unheard` leave of 1 is the probability that the slot has not been said.
        partitions: The joint goals of a tracker whose slots are not independent, or None.
        ontology: The domain, if the tracker was given one.
    """

    slots: Mapping[str, Mapping[str, float]]
    requested: Mapping[str, float] = {}
    method: Mapping[str, float] = {}
    unheard: Mapping[str, float] = {}
    partitions: tuple[Goal, ...] | None = None
    ontology: Ontology | None = None

    def unsaid(self, slot: str) -> float:
        """The probability that the user has not given this slot."""
        slot = self._spelled(slot)
        return max(0.0, self._none_of_these(slot) - self.unheard.get(slot, 0.0))

    def ranked(self, slot: str) -> list[tuple[str | None, float]]:
        """A slot's values from the likeliest down, with None for "not said"."""
        slot = self._spelled(slot)
        return sorted([*self.slots.get(slot, {}).items(), (None, self.unsaid(slot))], key=lambda entry: -entry[1])

    def top(self, slot: str) -> tuple[str | None, float]:
        """A slot's likeliest value and its probability, or None if "none of these" (unsaid or unheard) is likelier.

        Of a slot with several values, it is the surest of those that `chosen` has.
        """
        slot = self._spelled(slot)
        if self.ontology is None or slot not in self.ontology.multivalued:
            return max(self._answers(slot), key=_probability)
        values, probability = self.chosen(slot)
        return max([(v, self.slots[slot][v]) for v in values], key=_probability) if values else (None, probability)

    def chosen(self, slot: str) -> tuple[tuple[str, ...], float]:
        """A slot's likeliest set of values, which may be empty, and the probability of exactly that set."""
        slot = self._spelled(slot)
        [(answer, probability)] = self._likeliest_answers(slot, 1)
        return () if answer is None else (answer,) if isinstance(answer, str) else answer, probability

    def joint(self, n: int = 5) -> list[Goal]:
        """The `n` likeliest joint goals. As in `top`, a slot that is left out is unsaid or unheard."""
        if self.partitions is not None:
            goals = self._goals_with_values()
            rest = 1.0 - sum(map(_probability, goals))
            return sorted([*goals, Goal({}, rest)] if rest > 0.0 else goals, key=_probability, reverse=True)[:n]
        best = [Goal({}, 1.0)]
        for slot in filter(self.slots.get, self.slots):
            options = [entry for entry in self._likeliest_answers(slot, n) if entry[1] > 0]
            extended = [(goal.probability * p, goal.slots, value) for goal in best for value, p in options]
            best = [
                Goal(slots if value is None else {**slots, slot: value}, p)
                for p, slots, value in sorted(extended, key=itemgetter(0), reverse=True)[:n]
            ]
        return best

    def to_dstc(self) -> dict[str, Any]:
        """This belief as a turn of a DSTC2 track file: the ontology's values, at the probabilities that they have."""
        turn = {
            "goal-labels": {slot: listed for slot in self.slots if (listed := self._listed(slot))},
            "method-label": self.method,
            "requested-slots": self.requested,
        }
        if self.partitions is not None:
            turn["goal-labels-joint"] = [  # type: ignore[assignment]
                {"slots": slots, "score": p}
                for slots, p in self._goals_with_values()
                if all(self._allows(slot, value) for slot, value in slots.items())
            ]
        return turn

    def _has_several(self, slot: str) -> bool:
        return self.ontology is not None and slot in self.ontology.multivalued

    def _none_of_these(self, slot: str) -> float:
        scores = self.slots.get(slot, {}).values()
        return math.prod([1.0 - p for p in scores], start=1.0) if self._has_several(slot) else 1.0 - sum(scores)

    def _likeliest_answers(self, slot: str, n: int) -> Sequence[tuple[str | tuple[str, ...] | None, float]]:
        """Values or, for a slot with several, sets of them. None is for no value."""
        if not self._has_several(slot):
            return sorted(self._answers(slot), key=_probability, reverse=True)[:n]
        sets: list[tuple[tuple[str, ...], float]] = [((), 1.0)]
        for value, p in self.slots.get(slot, {}).items():
            without = [(values, share * (1.0 - p)) for values, share in sets]
            sets = heapq.nlargest(n, without + [((*values, value), share * p) for values, share in sets], _probability)
        return [(values or None, p) for values, p in sets]

    def _answers(self, slot: str) -> list[tuple[str | None, float]]:
        """A slot's values, then None with all that they leave of 1."""
        values = self.slots.get(slot, {})
        return [*values.items(), (None, max(0.0, 1.0 - sum(values.values())))]

    def _goals_with_values(self) -> list[Goal]:
        """Partitions that differ only in whether a slot is unsaid or unheard are one goal."""
        goals = [goal for goal in self.partitions or () if goal.slots]
        return merged(goals) if self.unheard else goals

    def _spelled(self, slot: str) -> str:
        """A slot as this belief spells it. Unless an ontology rules it out, an unknown one may not have come up yet."""
        if slot in self.slots:
            return slot
        if not isinstance(slot, str):
            raise JaxdstError(f"{slot!r} is not a slot name")
        folded = fold(slot)
        if self.ontology and not self.ontology.allows_slot(folded):
            raise JaxdstError(f"{slot!r} is not one of the tracker's slots: {', '.join(self.ontology.informable)}")
        return next((name for name in (*self.slots, *self.unheard) if fold(name) == folded), slot)

    def _listed(self, slot: str) -> dict[str, float]:
        return {value: p for value, p in self.slots[slot].items() if self._allows(slot, value)}

    def _allows(self, slot: str, value: str) -> bool:
        return self.ontology is None or value == DONTCARE or self.ontology.allows(fold(slot), fold(value))

    def __str__(self) -> str:
        rows = {}
        for slot in self.slots:
            entries = [("(not said)" if value is None else value, p) for value, p in self.ranked(slot)]
            entries.append(("(not heard)", self.unheard.get(slot, 0.0)))
            rows[printable(slot)] = _likeliest(entries, len(entries) if self._has_several(slot) else _SHOWN)
        rows["(requested)"] = _likeliest(list(self.requested.items()))
        rows["(method)"] = _likeliest(list(self.method.items()))
        width = max(map(len, rows))
        return "\n".join(f"{name:{width}}  {text}" for name, text in rows.items() if text) or "(nothing said)"


def merged(goals: Iterable[Goal]) -> list[Goal]:
    """Each distinct goal once, with the total of its probabilities."""
    distinct: dict[frozenset[tuple[str, str]], Goal] = {}
    for goal in goals:
        same = distinct.get(key := frozenset(goal.slots.items()))
        distinct[key] = goal if same is None else Goal(same.slots, same.probability + goal.probability)
    return list(distinct.values())


def _likeliest(entries: list[tuple[str, float]], most: int = _SHOWN) -> str:
    best = heapq.nlargest(most, entries, key=_probability)
    return ", ".join(f"{printable(name)} {p:.2f}" for name, p in best if p >= 0.005)
