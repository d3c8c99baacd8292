"""One turn of a DSTC2 track file, which plain corpora use too: from a belief, and back."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Annotated, Any

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from jaxdst.dialog.acts import fold
from jaxdst.dialog.belief import Belief, Goal, merged
from jaxdst.dialog.ontology import Ontology, value_text
from jaxdst.dialog.spelling import Spelling
from jaxdst.errors import JaxdstError

ROUNDING = 1e-3
"""How far outside [0, 1] a probability may be from rounding alone."""
_CHECKER_TOLERANCE = 1e-9
_SMALLEST_SHARE, _LARGEST_SHARE = 1e-3, 0.05

Probability = Annotated[float, Meta(ge=-ROUNDING, le=1 + ROUNDING)]


class JointGoal(Struct, gc=False):
    slots: dict[str, str | int | float]
    score: Probability


class Live(Struct, gc=False):
    """The tracker's own lists, where the official ones differ from them. The official tools do not read this."""

    goals: dict[str, dict[str, Probability]] = field(name="goal-labels", default_factory=dict)
    joint: list[JointGoal] | None = field(name="goal-labels-joint", default=None)
    unheard: dict[str, Probability] = {}


class TrackedTurn(Struct, gc=False):
    goals: dict[str, dict[str, Probability]] = field(name="goal-labels")
    method: dict[str, Probability] = field(name="method-label", default_factory=dict)
    requested: dict[str, Probability] = field(name="requested-slots", default_factory=dict)
    joint: list[JointGoal] | None = field(name="goal-labels-joint", default=None)
    live: Live | None = field(name="jaxdst-live", default=None)


def from_belief(belief: Belief, ontology: Ontology | None, is_challenge: bool) -> dict[str, Any]:
    """A turn that the official checker accepts for a corpus with this ontology."""
    if belief.ontology is not ontology:
        _check_multivalued(belief.ontology, ontology)
        belief = belief if ontology is None else _within(belief, ontology)
    turn = belief.to_dstc()
    goals = turn["goal-labels"]
    if is_challenge and ontology is not None:
        for slot, unheard in belief.unheard.items():
            if shares := _unheard_shares(unheard, ontology.informable.get(slot, ()), goals.get(slot, {})):
                goals[slot] = goals.get(slot, {}) | shares
                # A joint list would need every share in every partition. Without one, the scorer multiplies the slots.
                turn.pop("goal-labels-joint", None)
    if live := _live(belief, goals):
        turn["jaxdst-live"] = live
    turn["goal-labels"] = _bounded_goals(goals, ontology)
    turn["method-label"] = bounded(belief.method)
    if belief.requested and not (sum(scores := belief.requested.values()) <= 1.0 and min(scores) >= 0.0):
        turn["requested-slots"] = _each_bounded(belief.requested)
    if goals := turn.get("goal-labels-joint"):
        for goal, p in zip(goals, bounded(dict(enumerate(goal["score"] for goal in goals))).values(), strict=True):
            goal["score"] = p
    return turn


def keyed(turn: TrackedTurn, ontology: Ontology) -> TrackedTurn:
    """The turn with the ontology's lookalike values replaced by their keys, as `keyed_dialog` does for labels."""

    def keyed_lists(lists: Any) -> Any:
        goals = {
            slot: {ontology.keyed(slot, value): p for value, p in values.items()}
            for slot, values in lists.goals.items()
        }
        joint = lists.joint and [
            JointGoal({slot: ontology.keyed(slot, value_text(value)) for slot, value in goal.slots.items()}, goal.score)
            for goal in lists.joint
        ]
        return replace(lists, goals=goals, joint=joint)

    return replace(keyed_lists(turn), live=turn.live and keyed_lists(turn.live))


def to_belief(turn: TrackedTurn) -> Belief:
    live = turn.live or Live()
    partitions = None
    if (joint := turn.joint if live.joint is None else live.joint) is not None:
        partitions = tuple(
            [Goal({slot: value_text(v) for slot, v in goal.slots.items()}, goal.score) for goal in joint]
        )
    return Belief(turn.goals | live.goals, turn.requested, turn.method, live.unheard, partitions)


def _unheard_shares(unheard: float, domain: Sequence[str], held: Mapping[str, float]) -> dict[str, float]:
    """Unheard is the probability of the values that are not held, which the challenge would take for "not said".

    Each gets an equal share, too small to pass for a value that was heard. Those that are held get none.
    """
    if unheard < _SMALLEST_SHARE * (len(domain) - len(held)):
        return {}
    others = [value for value in domain if value not in held]
    return dict.fromkeys(others, min(unheard / len(others), _LARGEST_SHARE)) if others else {}


def _live(belief: Belief, official: Mapping[str, Mapping[str, float]]) -> dict[str, Any]:
    """The slots that have gained shares or lost a value outside the ontology, and with them the joint list."""
    slots = {slot: values for slot, values in belief.slots.items() if values != official.get(slot, {})}
    slots |= {slot: {} for slot in official if slot not in belief.slots}
    if not slots:
        return {}
    live: dict[str, Any] = {"goal-labels": _bounded_goals(slots, belief.ontology)}
    if unheard := {slot: p for slot, p in belief.unheard.items() if slot in slots}:
        live["unheard"] = unheard
    if belief.partitions is not None:
        live["goal-labels-joint"] = replace(belief, ontology=None).to_dstc()["goal-labels-joint"]
    return live


def _check_multivalued(tracked: Ontology | None, labelled: Ontology | None) -> None:
    for slot in tracked.multivalued if tracked else ():
        if labelled is None or labelled.slots.get(fold(slot)) not in (None, *labelled.multivalued):
            raise JaxdstError(f"the tracker gives {slot!r:.60} several values; give the dataset the tracker's ontology")


def _bounded_goals(goals: Mapping[str, Mapping[str, float]], ontology: Ontology | None) -> dict[str, Any]:
    several = ontology.multivalued if ontology else ()
    return {slot: _each_bounded(values) if slot in several else bounded(values) for slot, values in goals.items()}


def _each_bounded(scores: Mapping[str, float]) -> dict[str, float]:
    return {name: bounded({name: p})[name] for name, p in scores.items()}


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


@lru_cache(1)
def _spelling(ontology: Ontology) -> Spelling:
    return Spelling(ontology)


def _within(belief: Belief, ontology: Ontology) -> Belief:
    """The belief of a tracker that was not given this ontology, in its names and spelling."""

    spelled = _spelling(ontology).value

    def known(entries: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
        return {name: entry for key, entry in entries.items() if (name := names.get(fold(key)))}

    slots = {
        slot: {spelled(slot, value): p for value, p in values.items()}
        for slot, values in known(belief.slots, ontology.slots).items()
    }
    partitions = None if ontology.multivalued else belief.partitions
    if partitions is not None:
        goals = (
            Goal({slot: spelled(slot, value) for slot, value in known(pairs, ontology.slots).items()}, p)
            for pairs, p in partitions
        )
        partitions = tuple(merged(goals))
    requested = known(belief.requested, ontology.requests) if ontology.requests else belief.requested
    return Belief(slots, requested, belief.method, known(belief.unheard, ontology.slots), partitions, ontology)
