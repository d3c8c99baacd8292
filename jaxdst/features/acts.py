"""Which features each act string touches. Worked out once per string, so that a turn only has to add up scores."""

from enum import IntEnum
from functools import lru_cache
from operator import itemgetter

from msgspec import Struct

from jaxdst.dialog.acts import CACHED_TEXTS, THIS
from jaxdst.dialog.meaning import Context, Pair, interpret, read_utterance
from jaxdst.dialog.turns import NBest


class ValueFeature(IntEnum):
    """What a turn holds about one value: total scores for the user's acts, and flags for the system's."""

    INFORMED = 0
    AFFIRMED = 1
    DENIED = 2
    NEGATED = 3
    CHECKED = 4
    CONFIRMING = 5
    IMPLYING = 6
    SELECTING = 7
    STATING = 8
    REFUSING = 9


class SlotFeature(IntEnum):
    """What a turn holds about one slot, whichever the value."""

    ASKED = 0
    REQUESTED = 1
    INFORMED_BY_THIS = 2


class RequestFeature(IntEnum):
    REQUESTED = 0
    ANSWERED = 1


GIVING = (ValueFeature.INFORMED, ValueFeature.AFFIRMED)
"""The ways in which a user gives a slot a value."""

_STATING = (ValueFeature.STATING,)
_SYSTEM_FEATURES = {
    "expl-conf": (ValueFeature.CONFIRMING,),
    # An implicit confirmation also states its value, so a model that never saw one still makes sense of it.
    "impl-conf": (ValueFeature.IMPLYING, ValueFeature.STATING),
    "select": (ValueFeature.SELECTING,),
    "inform": _STATING,
    "offer": _STATING,
    "morebuses": _STATING,
    "canthelp": (ValueFeature.REFUSING,),
}
_OPENS_SLOT = (ValueFeature.CONFIRMING, ValueFeature.IMPLYING, ValueFeature.SELECTING)
_NO_CONTEXT = Context()


class ActFeatures(Struct, frozen=True, eq=False, gc=False):
    """The features of one system turn or user hypothesis. Names are folded.

    Attributes:
        meaning: The same for strings that say the same thing.
        types: Distinct act types, sorted. `all_types` keeps the repeats of a system turn.
        values, slots, requests: Each one that it touches, with a `ValueFeature`, `SlotFeature` or `RequestFeature`.
        goal_slots: The slots that it shows to be part of the goal. What a system merely states need not be.
    """

    meaning: str
    types: tuple[str, ...]
    all_types: tuple[str, ...]
    values: tuple[tuple[Pair, int], ...]
    slots: tuple[tuple[str, int], ...]
    requests: tuple[tuple[str, int], ...]
    goal_slots: tuple[str, ...]
    spellings: dict[str, str]
    context: Context = _NO_CONTEXT
    method: str = "none"


Hypothesis = tuple[float, str, ActFeatures]
"""A probability, the `meaning` that breaks its ties, and the features."""


@lru_cache(CACHED_TEXTS)
def system_features(text: str) -> ActFeatures:
    utterance = read_utterance(text)
    values = dict.fromkeys(
        ((slot, value), int(feature))
        for act_type, slot, value in utterance.pairs
        for feature in _SYSTEM_FEATURES.get(act_type.partition(".")[0], ())
    )
    asked = dict.fromkeys(utterance.requests)
    answered = dict.fromkeys(slot for act_type, slot, _ in utterance.pairs if act_type in ("inform", "offer"))
    return ActFeatures(
        text,
        tuple(sorted(set(utterance.types))),
        utterance.types,
        tuple(values),
        tuple([(slot, int(SlotFeature.ASKED)) for slot in asked]),
        tuple([(slot, int(RequestFeature.ANSWERED)) for slot in answered]),
        (*asked, *[slot for (slot, _), feature in values if feature in _OPENS_SLOT]),
        utterance.spellings,
        utterance.context,
    )


@lru_cache(CACHED_TEXTS)
def user_features(text: str, context: Context) -> ActFeatures:
    said = interpret(text, context)
    utterance = said.utterance
    types = tuple(sorted(set(utterance.types)))
    found = [
        (pair, ValueFeature.AFFIRMED if pair == context.confirmed and "affirm" in types else ValueFeature.INFORMED)
        for pair in said.sets.items()
    ]
    found += [
        (pair, ValueFeature.NEGATED if pair == context.confirmed and "negate" in types else ValueFeature.DENIED)
        for pair in said.denies
    ]
    found += [(pair, ValueFeature.CHECKED) for pair in said.checks]
    values = tuple(sorted({(pair, int(feature)) for pair, feature in found}))
    requests = sorted(set(utterance.requests))
    slots = [(slot, int(SlotFeature.REQUESTED)) for slot in requests]
    if context.slot and any(slot == THIS for _, slot, _ in utterance.pairs):
        slots.append((context.slot, int(SlotFeature.INFORMED_BY_THIS)))
    return ActFeatures(
        repr((types, values, slots)),
        types,
        types,
        values,
        tuple(slots),
        tuple([(slot, int(RequestFeature.REQUESTED)) for slot in requests]),
        tuple([slot for (slot, _), _ in values]),
        utterance.spellings,
        method=said.method,
    )


def ranked_hypotheses(hypotheses: NBest, context: Context) -> list[Hypothesis]:
    """From the likeliest down, whatever the order given: repeats add up, to at most 1 in all."""
    merged: dict[str, Hypothesis] = {}
    total = 0.0
    for text, score in hypotheses:
        if score:
            acts = user_features(text, context)
            total += score
            earlier = merged.get(acts.meaning)
            merged[acts.meaning] = (earlier[0] + score if earlier else score, acts.meaning, acts)
    ranked = sorted(merged.values(), key=_by_score_and_meaning, reverse=True)
    return ranked if total <= 1.0 else [(score / total, meaning, acts) for score, meaning, acts in ranked]


_by_score_and_meaning = itemgetter(0, 1)
