"""Which features each act string touches. Worked out once per string, so that a turn only has to add up scores."""

from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter

from jaxdst.dialog.acts import CACHED_TEXTS, THIS
from jaxdst.dialog.meaning import Context, interpret, read_utterance
from jaxdst.dialog.turns import NBest
from jaxdst.encoding.layout import RequestFeature, SlotFeature, ValueFeature
from jaxdst.encoding.vocabulary import value_key

ValueMark = tuple[str, str, str, int]
"""A value's key, slot and text, and a `ValueFeature`."""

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


@dataclass(slots=True, eq=False)
class Marks:
    """The features of one system turn or user hypothesis.

    Attributes:
        text: The same for strings that say the same thing.
        types: Distinct act types, sorted. `type_counts` keeps the repeats of a system turn.
        goal_slots: The slots that it shows to be part of the goal. What a system merely states need not be.
    """

    text: str
    types: tuple[str, ...]
    type_counts: tuple[str, ...]
    values: tuple[ValueMark, ...]
    slots: tuple[tuple[str, int], ...]
    requests: tuple[tuple[str, int], ...]
    goal_slots: tuple[str, ...]
    spellings: dict[str, str]
    context: Context = Context()  # noqa: RUF009
    method: str = "none"


Hypothesis = tuple[float, str, Marks]
"""A score, a `Marks.text` and the marks."""


@lru_cache(CACHED_TEXTS)
def system_marks(text: str) -> Marks:
    utterance = read_utterance(text)
    values = dict.fromkeys(
        (value_key(slot, value), slot, value, int(feature))
        for act_type, slot, value in utterance.pairs
        for feature in _SYSTEM_FEATURES.get(act_type.partition(".")[0], ())
    )
    asked = dict.fromkeys(utterance.requests)
    answered = dict.fromkeys(slot for act_type, slot, _ in utterance.pairs if act_type in ("inform", "offer"))
    return Marks(
        text,
        tuple(sorted(set(utterance.types))),
        utterance.types,
        tuple(values),
        tuple([(slot, int(SlotFeature.ASKED)) for slot in asked]),
        tuple([(slot, int(RequestFeature.ANSWERED)) for slot in answered]),
        (*asked, *[slot for _, slot, _, feature in values if feature in _OPENS_SLOT]),
        utterance.spellings,
        utterance.context,
    )


@lru_cache(CACHED_TEXTS)
def user_marks(text: str, context: Context) -> Marks:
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
    values = tuple(sorted({(value_key(*pair), *pair, int(feature)) for pair, feature in found}))
    requests = sorted(set(utterance.requests))
    slots = [(slot, int(SlotFeature.REQUESTED)) for slot in requests]
    if context.slot and any(slot == THIS for _, slot, _ in utterance.pairs):
        slots.append((context.slot, int(SlotFeature.INFORMED_BY_THIS)))
    return Marks(
        repr((types, values, slots)),
        types,
        types,
        values,
        tuple(slots),
        tuple([(slot, int(RequestFeature.REQUESTED)) for slot in requests]),
        tuple([slot for _, slot, _, _ in values]),
        utterance.spellings,
        method=said.method,
    )


def ranked_hypotheses(hypotheses: NBest, context: Context) -> list[Hypothesis]:
    """From the likeliest down, whatever the order given: repeats add up, to at most 1 in all."""
    merged: dict[str, Hypothesis] = {}
    total = 0.0
    for text, score in hypotheses:
        if score:
            marks = user_marks(text, context)
            total += score
            earlier = merged.get(marks.text)
            merged[marks.text] = (earlier[0] + score if earlier else score, marks.text, marks)
    ranked = sorted(merged.values(), key=_by_score_and_text, reverse=True)
    return ranked if total <= 1.0 else [(score / total, text, marks) for score, text, marks in ranked]


_by_score_and_text = itemgetter(0, 1)
