"""One turn of a DSTC1 track file: from a belief, and back."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any, TypedDict

from msgspec import Meta, Struct, field

from jaxdst.corpora.dstc1_values import GROUPS, group_of, join_group, split_group
from jaxdst.dialog.acts import CACHED_TEXTS
from jaxdst.dialog.belief import Belief, Goal
from jaxdst.scoring.dstc2_format import ROUNDING, bounded

JOINT = "joint"
JOINT_GOALS = (10, 40, 160, 640)
"""How many products of independent slots a joint list may hold."""


class Hypothesis(Struct, gc=False):
    slots: dict[str, str | int | float]
    score: Annotated[float, Meta(ge=-1, le=1 + ROUNDING)]  # the official scorer takes negative scores for 0


class Listed(Struct, gc=False):
    hyps: list[Hypothesis]
    is_product: bool = field(name="jaxdst-product", default=False)
    """The joint list is the start of the groups' product. The official tools do not read this."""


TrackedTurn = dict[str, Listed]
# Any other key is skipped, except the one that gives away a DSTC2 track file.
_FIELDS = {**dict.fromkeys([*GROUPS, JOINT], Listed), "goal-labels": None}
TURN_SCHEMA = TypedDict("TURN_SCHEMA", _FIELDS, total=False)  # type: ignore[misc]


def from_belief(belief: Belief) -> dict[str, Any]:
    """What a group does not list, unsaid or unheard, is the scorer's REST."""
    groups = {group: bounded(values) for group in GROUPS if (values := belief.slots.get(group))}
    turn: dict[str, dict[str, Any]] = {
        group: {"hyps": [{"slots": _pairs({group: value}), "score": p} for value, p in groups.get(group, {}).items()]}
        for group in GROUPS
    }
    goals = _products(groups) if belief.partitions is None else belief.joint(len(belief.partitions) + 1)
    listed = [(pairs, p) for slots, p in goals if (pairs := _pairs(slots))]
    scores = bounded(dict(enumerate(p for _, p in listed))).values()
    turn[JOINT] = {"hyps": [{"slots": pairs, "score": p} for (pairs, _), p in zip(listed, scores, strict=True)]}
    if belief.partitions is None and len(groups) > 1:
        turn[JOINT]["jaxdst-product"] = True
    return turn


def to_belief(turn: TrackedTurn) -> Belief:
    slots: dict[str, dict[str, float]] = {}
    goals = []
    for name, listed in turn.items():
        for hypothesis in listed.hyps if listed else ():
            values, p = grouped(hypothesis.slots) or {}, max(0.0, hypothesis.score)
            if name == JOINT:
                goals.append(Goal(values, p))
            elif name in values:
                scores = slots.setdefault(name, {})
                scores[values[name]] = scores.get(values[name], 0.0) + p
    return Belief(slots, partitions=None if JOINT in turn and turn[JOINT].is_product else tuple(goals))


def grouped(pairs: Mapping[str, str | int | float]) -> dict[str, str] | None:
    """Each group's one value, or None if some slot belongs to no group."""
    return _grouped(tuple(pairs.items()))


@lru_cache(CACHED_TEXTS)
def _grouped(pairs: tuple[tuple[str, str | int | float], ...]) -> dict[str, str] | None:
    groups = dict.fromkeys(group_of(slot) for slot, _ in pairs)
    if None in groups:
        return None
    return dict(join_group(pair for pair in pairs if group_of(pair[0]) == group) for group in groups)


def _pairs(values: Mapping[str, str]) -> dict[str, Any]:
    pairs: dict[str, Any] = {}
    for group, value in values.items():
        pairs |= _split(group, value)
    return pairs


@lru_cache(CACHED_TEXTS)
def _split(group: str, value: str) -> Mapping[str, Any]:
    return split_group(group, value) if group in GROUPS else {}


def _products(groups: Mapping[str, Mapping[str, float]]) -> list[Goal]:
    """The likeliest products. Those cut off count for REST, so enough are listed that they do not put it first."""
    independent = Belief(groups)
    for most in JOINT_GOALS:
        goals = independent.joint(most)
        rest = 1.0 - sum(p for slots, p in goals if slots)
        if not goals[0].slots or rest < goals[0].probability or len(goals) < most:
            break
    return goals
