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


class Reply(IntEnum):
    """What a hypothesis amounts to. `YES_AND` and `NO_BUT` come with values, and `ANOTHER` is `reqalts`."""

    SILENCE = 0
    QUESTION = 1
    REQUEST = 2
    NO = 3
    STATEMENT = 4
    YES = 5
    YES_AND = 6
    NO_BUT = 7
    ANOTHER = 8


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
_ENDS_OFFER = frozenset({"request", "expl-conf", "select", "offer", "canthelp", "reqmore", "bye"})
_SILENT = frozenset({"null", "silence", "canthear", "repeat", "help"})
_NO_CONTEXT = Context()


class ActFeatures(Struct, frozen=True, eq=False, gc=False):
    """The features of one system turn or user hypothesis. Names are folded.

    Attributes:
        meaning: The same for strings that say the same thing.
        types: Distinct act types, sorted. `all_types` keeps the repeats of a system turn.
        values, slots, requests: Each one that it touches, with a `ValueFeature`, `SlotFeature` or `RequestFeature`.
        goal_slots: The slots that it shows to be part of the goal. What a system merely states need not be.
        offers, ends_offer: The values that a system turn offers, and whether it moves on from an earlier offer.
        reply: The kind of `Reply` that a hypothesis is.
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
    offers: tuple[Pair, ...] = ()
    ends_offer: bool = False
    method: str = "none"
    reply: int = Reply.SILENCE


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
        tuple([(slot, value) for act_type, slot, value in utterance.pairs if act_type == "offer"]),
        any(act_type.partition(".")[0] in _ENDS_OFFER for act_type in utterance.types),
    )


@lru_cache(CACHED_TEXTS)
def user_features(text: str, context: Context) -> ActFeatures:
    said = interpret(text, context)
    utterance = said.utterance
    types = tuple(sorted(set(utterance.types)))
    # The challenges let the later of two acts win. But a value that is spoken outweighs a yes, wherever it stands.
    sets = said.sets | interpret(text, Context(context.slot)).sets if context.confirmed else said.sets
    found = [
        (pair, ValueFeature.AFFIRMED if pair == context.confirmed and "affirm" in types else ValueFeature.INFORMED)
        for pair in sets.items()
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
        reply=int(_reply(types, any(feature in (ValueFeature.INFORMED, ValueFeature.DENIED) for _, feature in values))),
    )


def _reply(types: tuple[str, ...], with_values: bool) -> Reply:
    if "negate" in types:
        return Reply.NO_BUT if with_values else Reply.NO
    if "affirm" in types:
        return Reply.YES_AND if with_values else Reply.YES
    if "reqalts" in types:
        return Reply.ANOTHER
    spoken = set(types) - _SILENT
    if spoken <= {"confirm", "request"}:
        return Reply.REQUEST if "request" in spoken else Reply.QUESTION if spoken else Reply.SILENCE
    return Reply.STATEMENT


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
