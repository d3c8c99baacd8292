"""One turn of a DSTC2 track file, which plain corpora use too: from a belief, and back."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from jaxdst.dialog.acts import fold
from jaxdst.dialog.belief import Belief, Goal
from jaxdst.dialog.ontology import Ontology, value_text
from jaxdst.errors import JaxdstError

ROUNDING = 1e-3
"""How far outside [0, 1] a probability may be from rounding alone."""
_CHECKER_TOLERANCE = 1e-9

Probability = Annotated[float, Meta(ge=-ROUNDING, le=1 + ROUNDING)]


class JointGoal(Struct, gc=False):
    slots: dict[str, str | int | float]
    score: Probability


class TrackedTurn(Struct, gc=False):
    goals: dict[str, dict[str, Probability]] = field(name="goal-labels")
    method: dict[str, Probability] = field(name="method-label", default_factory=dict)
    requested: dict[str, Probability] = field(name="requested-slots", default_factory=dict)
    joint: list[JointGoal] | None = field(name="goal-labels-joint", default=None)


def from_belief(belief: Belief, ontology: Ontology | None) -> dict[str, Any]:
    """A turn that the official checker accepts for a corpus with this ontology."""
    if ontology is not None and belief.ontology is not ontology:
        belief = _within(belief, ontology)
    turn = belief.to_dstc()
    turn["goal-labels"] = {slot: bounded(values) for slot, values in turn["goal-labels"].items()}
    turn["method-label"] = bounded(belief.method)
    if belief.requested and not (sum(scores := belief.requested.values()) <= 1.0 and min(scores) >= 0.0):
        turn["requested-slots"] = {slot: bounded({slot: p})[slot] for slot, p in belief.requested.items()}
    if goals := turn.get("goal-labels-joint"):
        for goal, p in zip(goals, bounded(dict(enumerate(goal["score"] for goal in goals))).values(), strict=True):
            goal["score"] = p
    return turn


def to_belief(turn: TrackedTurn) -> Belief:
    partitions = None
    if turn.joint is not None:
        goals = [Goal({slot: value_text(v) for slot, v in goal.slots.items()}, goal.score) for goal in turn.joint]
        partitions = with_rest(goals)
    return Belief(turn.goals, turn.requested, turn.method, partitions=partitions)


def with_rest(goals: list[Goal]) -> tuple[Goal, ...]:
    """A file's joint list, with its leftover mass as the goal that says nothing."""
    listed = [goal for goal in goals if goal.slots]
    return (*listed, Goal({}, max(0.0, 1.0 - sum(goal.probability for goal in listed))))


def bounded(distribution: Mapping[Any, float]) -> Mapping[Any, float]:
    """Undoes rounding that left a score below 0 or the total over 1."""
    if not distribution:
        return distribution
    scores = distribution.values()
    total, lowest = sum(scores), min(scores)
    if total <= 1.0 + _CHECKER_TOLERANCE and lowest >= 0.0:
        return distribution
    if not math.isfinite(total):
        raise JaxdstError("the tracker gave a probability that is NaN or infinite")
    if lowest < -ROUNDING:
        raise JaxdstError(f"the tracker gave a negative probability, {lowest:g}; is it a log score?")
    raised = {name: max(0.0, float(p)) for name, p in distribution.items()}
    scale = max(1.0, sum(raised.values()))
    return {name: p / scale for name, p in raised.items()}


def _within(belief: Belief, ontology: Ontology) -> Belief:
    """The belief of a tracker that was not given this ontology, in its names and spelling."""

    def spelled(slot: str, value: str) -> str:
        return ontology.values[fold(slot)].get(fold(value), value)

    def known(entries: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
        return {name: entry for key, entry in entries.items() if (name := names.get(fold(key)))}

    slots = {
        slot: {spelled(slot, value): p for value, p in values.items()}
        for slot, values in known(belief.slots, ontology.slots).items()
    }
    partitions = belief.partitions
    if partitions is not None:
        merged: dict[frozenset[tuple[str, str]], Goal] = {}
        for goal in partitions:
            pairs = {slot: spelled(slot, value) for slot, value in known(goal.slots, ontology.slots).items()}
            key = frozenset(pairs.items())
            merged[key] = Goal(pairs, goal.probability + (merged[key].probability if key in merged else 0.0))
        partitions = tuple(merged.values())
    requested = known(belief.requested, ontology.requests) if ontology.requests else belief.requested
    return Belief(slots, requested, belief.method, known(belief.unheard, ontology.slots), partitions, ontology)
