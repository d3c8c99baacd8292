"""Turns from Rasa."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import UNSET, Struct, UnsetType

from jaxdst.corpora.converters.hypotheses import (
    Hypothesis,
    Mention,
    act_of,
    convert,
    fill,
    look_up,
    n_best,
    pairs_read_back,
    probabilities,
    read_prompt,
    rejections,
    template_of,
)
from jaxdst.corpora.converters.rasa_entities import Entity, checked, entity_readings, written
from jaxdst.dialog.acts import fold
from jaxdst.dialog.turns import Turn
from jaxdst.errors import JaxdstError

_KIND = "Rasa parse result"
_FALLBACK = "nlu_fallback"
_ROUTING_SLOT = "route_session_to_calm"


class _Intent(Struct):
    name: str | None = None
    confidence: float | None = None


class _Assignment(Struct):
    name: str | None = None
    value: Any = None


class _Command(_Assignment):
    command: str = ""
    corrected_slots: list[_Assignment] | None = None


class _Result(Struct):
    intent: _Intent | UnsetType | None = UNSET
    intent_ranking: list[_Intent] | None = None
    entities: list[Entity] | None = None
    commands: list[_Command] | None = None
    text: str | None = None


def from_rasa(
    result: Mapping[str, Any], system: str, intents: Mapping[str, str], slots: Mapping[str, str] | None = None
) -> Turn:
    """Hypotheses from a Rasa parse result, such as `/model/parse` returns. Its text becomes the turn's ASR.

    Rasa ranks intents but gives one list of entities, so each intent is paired with the likeliest subsets of them.
    The slots that CALM's commands set are in every hypothesis.

    Args:
        result: The parse result.
        system: The bot's last acts.
        intents: Each intent's acts, as for `from_lex`.
        slots: New names for Rasa's entities and slots. An entity with a role is called `entity.role`.
    """
    parsed = convert(result, _Result, _KIND)
    if parsed.intent is UNSET and parsed.commands is None:
        raise JaxdstError(f"not a {_KIND}: it has neither `intent` nor `commands`")
    prompt = read_prompt(system)
    read_back = pairs_read_back(prompt)
    commanded = list(_commanded(parsed.commands or [], slots or {}))
    readings = entity_readings(parsed.entities or [], parsed.text or "", slots or {}, prompt)
    mentioned = list(dict.fromkeys([mention for mentions, _ in readings for mention in mentions]))
    set_pairs, set_slots = {mention.folded for mention in commanded}, {fold(mention.slot) for mention in commanded}
    hypotheses: list[Hypothesis] = []
    for name, probability in _ranking(parsed):
        if (template := template_of(name, intents)) is None:
            continue
        rejected = rejections(template, mentioned + commanded, read_back)
        # A command settles its slot, so of the entities there only the rejection of another value adds anything.
        settled = {mention for mention in mentioned if fold(mention.slot) in set_slots}
        settled -= {mention for mention in rejected if mention.folded not in set_pairs}
        for mentions, share in readings:
            acts = fill(template, [mention for mention in mentions if mention not in settled], rejected, read_back)
            hypotheses.append((acts + act_of("inform", commanded), probability * share))
    if commanded:
        hypotheses.append((act_of("inform", commanded), round(1.0 - sum(p for _, p in hypotheses), 12)))
    return Turn(system, n_best(hypotheses), [(parsed.text, 1.0)] if parsed.text else ())


def _ranking(parsed: _Result) -> list[tuple[str, float]]:
    ranked = parsed.intent_ranking or ([parsed.intent] if isinstance(parsed.intent, _Intent) else [])
    # The fallback is put at the head of a ranking that is already whole, with a score that is no probability.
    scores = [
        (intent.name, 1.0 if intent.confidence is None else checked(intent.confidence, intent.name))
        for intent in ranked
        if intent.name and intent.name != _FALLBACK
    ]
    scale = max([1.0, *[score for _, score in scores]])  # Inner products have no upper bound.
    shares = probabilities([score / scale for _, score in scores])
    return [(name, share) for (name, _), share in zip(scores, shares, strict=True)]


def _commanded(commands: list[_Command], slots: Mapping[str, str]) -> Iterator[Mention]:
    for command in commands:
        for assignment in [command] if command.command == "set slot" else command.corrected_slots or []:
            if assignment.name and assignment.name != _ROUTING_SLOT:
                slot = look_up(slots, assignment.name) or assignment.name
                values = assignment.value if isinstance(assignment.value, list) else [assignment.value]
                yield from (Mention(slot, text, "wanted") for value in values if (text := written(value)))
