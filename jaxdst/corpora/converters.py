"""Turns from the results of Amazon Lex V2 and Rasa."""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from jaxdst.dialog.acts import Act, fold, format_acts, parse_acts
from jaxdst.dialog.meaning import Pair, read_utterance
from jaxdst.dialog.ontology import value_text
from jaxdst.dialog.turns import Turn
from jaxdst.errors import JaxdstError

T = TypeVar("T")
_TAKES_SLOTS = ("inform", "deny", "confirm")
_CONFIRMATIONS = {"Confirmed": "affirm", "Denied": "negate"}
_RASA_FALLBACK = "nlu_fallback"
_ENTITY_READINGS = 8


class _LexValue(Struct, rename="camel"):
    interpreted_value: str | None = None
    original_value: str | None = None


class _LexSlot(Struct, rename="camel"):
    value: _LexValue | None = None
    values: "list[_LexSlot] | None" = None
    sub_slots: "dict[str, _LexSlot | None] | None" = None


class _LexIntent(Struct, rename="camel"):
    name: str
    slots: dict[str, _LexSlot | None] | None = None
    confirmation_state: str | None = None


class _LexConfidence(Struct):
    score: float | None = None


class _LexInterpretation(Struct, rename="camel"):
    intent: _LexIntent
    nlu_confidence: _LexConfidence | None = None


class _LexResponse(Struct):
    interpretations: list[_LexInterpretation]


class _RasaIntent(Struct):
    name: str | None = None
    confidence: float = 1.0


class _RasaEntity(Struct):
    entity: str
    value: Any
    role: str | None = None
    confidence_entity: float | None = None
    confidence: float | None = None


class _RasaResult(Struct):
    intent: _RasaIntent | None
    intent_ranking: list[_RasaIntent] | None = None
    entities: list[_RasaEntity] | None = None
    text: str | None = None


def from_lex(
    response: Mapping[str, Any],
    system: str,
    intents: Mapping[str, str],
    slots: Mapping[str, str] | None = None,
    previous: Mapping[str, Any] | None = None,
) -> Turn:
    """One hypothesis for each interpretation in a Lex V2 `RecognizeText` response.

    Args:
        response: The response, as boto3 returns it.
        system: The bot's last acts.
        intents: Each intent's acts. An `inform`, `deny` or `confirm` with no slots of its own takes the intent's.
            The probability of an intent that is not here goes to no hypothesis. Names match in any case.
        slots: New names for Lex's slots. A composite slot's parts are called `slot.part`.
        previous: The response of the turn before. Lex repeats the slots that it has already filled, and they are
            left out, so that they are not taken as said again.
    """
    interpretations = _convert(response, _LexResponse, "Lex V2 response").interpretations
    earlier = _convert(previous, _LexResponse, "Lex V2 response").interpretations[:1] if previous else []
    filled = {pair for interpretation in earlier for pair in _lex_pairs(interpretation.intent.slots, "")}
    states = {(interpretation.intent.name, interpretation.intent.confirmation_state) for interpretation in earlier}
    scores = [found.nlu_confidence.score if found.nlu_confidence else None for found in interpretations]
    left = max(0.0, 1.0 - sum(filter(None, scores)))  # Lex does not score its fallback intent.
    ranking = [
        (found.intent.name, left / scores.count(None) if score is None else score)
        for found, score in zip(interpretations, scores, strict=True)
    ]
    prompt = read_utterance(Turn(system).system)
    confirmed = {(slot, value) for act, slot, value in prompt.pairs if act in ("expl-conf", "impl-conf")}
    hypotheses = []
    for found, probability in zip(interpretations, _probabilities(ranking), strict=True):
        intent = found.intent
        if (template := _look_up(intents, intent.name)) is None:
            continue
        pairs = _renamed([pair for pair in _lex_pairs(intent.slots, "") if pair not in filled], slots)
        if intent.confirmation_state == "Denied" or "negate" in read_utterance(template).types:
            # Lex still holds the values that the user has just turned down.
            pairs = [(slot, value) for slot, value in pairs if (fold(slot), fold(value)) not in confirmed]
        acts = _acts(template, pairs)
        if intent.confirmation_state in _CONFIRMATIONS and (intent.name, intent.confirmation_state) not in states:
            acts.insert(0, Act(_CONFIRMATIONS[intent.confirmation_state]))
        hypotheses.append((format_acts(dict.fromkeys(acts)), probability))
    return Turn(system, _merged(hypotheses))


def from_rasa(
    result: Mapping[str, Any], system: str, intents: Mapping[str, str], slots: Mapping[str, str] | None = None
) -> Turn:
    """Hypotheses from a Rasa parse result, such as `/model/parse` returns. Its text becomes the turn's ASR.

    Rasa ranks intents but gives one list of entities, so each intent is paired with the likeliest subsets of them.

    Args:
        result: The parse result.
        system: The bot's last acts.
        intents: Each intent's acts, as for `from_lex`.
        slots: New names for Rasa's entities. One with a role is called `entity.role`.
    """
    parsed = _convert(result, _RasaResult, "Rasa parse result")
    ranked = parsed.intent_ranking or ([parsed.intent] if parsed.intent else [])
    # The fallback is put at the head of a ranking that is already whole, with a score that is no probability.
    ranking = [(intent.name, intent.confidence) for intent in ranked if intent.name and intent.name != _RASA_FALLBACK]
    readings = _entity_readings(parsed.entities or [])
    hypotheses = [
        (format_acts(_acts(template, _renamed(pairs, slots))), probability * share)
        for (name, _), probability in zip(ranking, _probabilities(ranking), strict=True)
        if (template := _look_up(intents, name)) is not None
        for pairs, share in readings
    ]
    return Turn(system, _merged(hypotheses), [(parsed.text, 1.0)] if parsed.text else ())


def _convert(document: Mapping[str, Any], shape: type[T], kind: str) -> T:
    try:
        return msgspec.convert(document, shape)
    except (msgspec.ValidationError, RecursionError) as error:
        raise JaxdstError(f"not a {kind}: {error}") from error


def _lex_pairs(slots: Mapping[str, _LexSlot | None] | None, prefix: str) -> Iterator[Pair]:
    for name, slot in (slots or {}).items():
        if slot is None:
            continue
        if slot.sub_slots:
            yield from _lex_pairs(slot.sub_slots, f"{prefix}{name}.")
        elif slot.values:
            for item in slot.values:
                yield from _lex_pairs({name: item}, prefix)
        elif slot.value and (value := slot.value.interpreted_value or slot.value.original_value):
            yield prefix + name, value


def _entity_readings(entities: list[_RasaEntity]) -> list[tuple[tuple[Pair, ...], float]]:
    """The likeliest subsets of the entities, each being right with its own confidence."""
    confidences: dict[Pair, float] = {}
    for entity in entities:
        if entity.value is None:
            continue
        slot = f"{entity.entity}.{entity.role}" if entity.role else entity.entity
        is_scalar = isinstance(entity.value, str | int | float)
        value = value_text(entity.value) if is_scalar else msgspec.json.encode(entity.value, order="sorted").decode()
        given = next(score for score in (entity.confidence_entity, entity.confidence, 1.0) if score is not None)
        # Two extractors often find the same entity.
        confidences[slot, value] = max(*_probabilities([(slot, given)]), confidences.get((slot, value), 0.0))
    readings: list[tuple[tuple[Pair, ...], float]] = [((), 1.0)]
    for pair, confidence in confidences.items():
        right = [((*pairs, pair), share * confidence) for pairs, share in readings]
        wrong = [(pairs, share * (1.0 - confidence)) for pairs, share in readings]
        readings = heapq.nlargest(_ENTITY_READINGS, right + wrong, key=lambda reading: reading[1])
    return readings


def _probabilities(ranking: Sequence[tuple[str, float]]) -> list[float]:
    """The scores, scaled down if they total more than 1."""
    for name, score in ranking:
        if not 0.0 <= score < float("inf"):
            raise JaxdstError(f"the confidence {score} of {name!r:.60} is not a probability")
    total = max(1.0, sum(score for _, score in ranking))
    return [score / total for _, score in ranking]


def _look_up(table: Mapping[str, str], name: str) -> str | None:
    if name in table:
        return table[name]
    folded = fold(name)
    return next((entry for key, entry in table.items() if fold(key) == folded), None)


def _renamed(pairs: Iterable[Pair], names: Mapping[str, str] | None) -> list[Pair]:
    return [(_look_up(names or {}, slot) or slot, value) for slot, value in pairs]


def _acts(template: str, pairs: Sequence[Pair]) -> list[Act]:
    acts = []
    for act in parse_acts(template):
        if act.pairs or act.type not in _TAKES_SLOTS:
            acts.append(act)
        elif pairs:
            acts.append(Act(act.type, tuple(pairs)))
        elif act.type == "deny":
            acts.append(Act("negate"))
    return acts


def _merged(hypotheses: Iterable[tuple[str, float]]) -> list[tuple[str, float]]:
    totals: dict[str, float] = {}
    for acts, probability in hypotheses:
        if probability > 0.0:
            totals[acts] = totals.get(acts, 0.0) + probability
    return sorted(totals.items(), key=lambda hypothesis: -hypothesis[1])
