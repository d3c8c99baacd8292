"""The likeliest readings of Rasa's entities, which several extractors find without regard to each other."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from jaxdst.corpora.converters.hypotheses import Mention, likeliest, look_up, replaces
from jaxdst.corpora.converters.stance import is_alternative, stance_of
from jaxdst.dialog.meaning import Utterance
from jaxdst.dialog.ontology import value_text
from jaxdst.errors import JaxdstError

_TRUSTED = 0.6
"""From this confidence up, an entity comes before the shorter ones that it overlaps, however sure they are."""


class Entity(Struct):
    entity: str
    value: Any
    start: int | None = None
    end: int | None = None
    role: str | None = None
    confidence_entity: float | None = None
    confidence_role: float | None = None
    confidence: float | None = None
    additional_info: Any = None


class _Candidate(NamedTuple):
    """An entity as a mention. Patterns, look-up tables and Duckling give no real confidence, and are not `scored`."""

    mention: Mention
    entity: Entity
    span: range
    confidence: float
    scored: bool


def entity_readings(
    entities: Sequence[Entity], text: str, slots: Mapping[str, str], prompt: Utterance
) -> list[tuple[list[Mention], float]]:
    """The likeliest sets of entities that can be right together, each in the order of the text."""
    found = [_candidate(entity, slots) for entity in entities if written(entity.value)]
    candidates = _with_stances(sorted(_distinct(found), key=lambda candidate: candidate.span.start), text, prompt)
    readings: list[tuple[tuple[int, ...], float]] = [((), 1.0)]
    # Among equals the last comes first, as it does when Rasa fills a slot.
    for index in sorted(range(len(candidates)), key=lambda at: (_priority(candidates[at]), at), reverse=True):
        candidate, grown = candidates[index], []
        for taken, share in readings:
            right = 0.0 if any(_displaces(candidates[at], candidate) for at in taken) else candidate.confidence
            grown += [((*taken, index), share * right), (taken, share * (1.0 - right))]
        readings = likeliest(grown)
    return [([candidates[at].mention for at in sorted(taken)], share) for taken, share in readings]


def written(value: object) -> str:
    """A value as text, which is empty if there is no value."""
    if isinstance(value, str | int | float):
        return text if (text := value_text(value)).strip() else ""
    try:
        return "" if value is None else msgspec.json.encode(value, order="sorted").decode()
    except (TypeError, RecursionError) as error:
        raise JaxdstError(f"not a Rasa parse result: a value of type {type(value).__name__} is not JSON") from error


def checked(confidence: float, name: str) -> float:
    """A confidence, at least 0: similarities, which some of Rasa's models give, may be negative."""
    if not math.isfinite(confidence):
        raise JaxdstError(f"the confidence {confidence} of {name!r:.60} is not a probability")
    return max(0.0, confidence)


def _candidate(entity: Entity, slots: Mapping[str, str]) -> _Candidate:
    name = f"{entity.entity}.{entity.role}" if entity.role else entity.entity
    value = " ".join(filter(None, (written(entity.value), _unit(entity.additional_info))))
    given = entity.confidence if entity.confidence_entity is None else entity.confidence_entity
    factors = (given, entity.confidence_role if entity.role else None)
    confidence = math.prod([min(1.0, checked(factor, name)) for factor in factors if factor is not None], start=1.0)
    span = range(0) if entity.start is None or entity.end is None else range(entity.start, entity.end)
    scored = entity.confidence_entity is not None or confidence < 1.0
    return _Candidate(Mention(look_up(slots, name) or name, value), entity, span, confidence, scored)


def _unit(details: object) -> str:
    """Duckling gives 3 as the value of both "3 hours" and "3 days". An interval has its unit in each end."""
    if not isinstance(details, Mapping):
        return ""
    units = [
        part.get("unit") for part in (details, details.get("from"), details.get("to")) if isinstance(part, Mapping)
    ]
    return "/".join(dict.fromkeys([unit for unit in units if isinstance(unit, str) and unit != "unknown"]))


def _distinct(candidates: Sequence[_Candidate]) -> list[_Candidate]:
    """Of the entities that extractors agree on, the one that says most: with a role, and then the surest."""
    kept: list[int] = []
    ranks = [(bool(candidate.entity.role), candidate.confidence) for candidate in candidates]
    for index in sorted(range(len(candidates)), key=ranks.__getitem__, reverse=True):
        if not any(_repeats(candidates[at], candidates[index]) for at in kept):
            kept.append(index)
    return [candidates[at] for at in sorted(kept)]


def _repeats(first: _Candidate, second: _Candidate) -> bool:
    if first.span and second.span and not _overlap(first, second):
        return False
    if first.entity.role and not second.entity.role and first.entity.entity == second.entity.entity:
        return bool(first.span) and first.span == second.span
    return first.mention.folded == second.mention.folded


def _with_stances(candidates: Sequence[_Candidate], text: str, prompt: Utterance) -> list[_Candidate]:
    """Reads the words around each candidate. They come in the order of the text."""
    read: list[_Candidate] = []
    for at, candidate in enumerate(candidates):
        if span := candidate.span:
            # In "no large blue", the size may be repeated and the colour corrected.
            adjoining = [other for other in candidates[at + 1 : at + 2] if text[span.stop : other.span.start].isspace()]
            phrase = [candidate, *[other for other in adjoining if other.mention.slot != candidate.mention.slot]]
            stance = stance_of(text, span.start, span.stop, any(replaces(each.mention, prompt) for each in phrase))
            last = next((other for other in reversed(read) if other.span and other.span.stop <= span.start), None)
            if last and last.mention.stance == "rejected":
                between = text[last.span.stop : span.start]
                # "Not the large green one" goes on rejecting, but "not green blue" is a correction.
                if is_alternative(between) or (between.isspace() and last.mention.slot != candidate.mention.slot):
                    stance = "rejected"
            candidate = candidate._replace(mention=candidate.mention._replace(stance=stance))
        read.append(candidate)
    return read


def _priority(candidate: _Candidate) -> tuple[int, float]:
    length = candidate.span.stop - candidate.span.start
    return length if candidate.confidence >= _TRUSTED else 0, candidate.confidence


def _overlap(first: _Candidate, second: _Candidate) -> bool:
    return max(first.span.start, second.span.start) < min(first.span.stop, second.span.stop)


def _displaces(taken: _Candidate, other: _Candidate) -> bool:
    """Whether the two are rival readings of the same words.

    Duckling's `number` says nothing against a trained extractor's `guests` in the same place.
    """
    if not _overlap(taken, other):
        return False
    if taken.mention.folded[0] == other.mention.folded[0] or taken.entity.entity == other.entity.entity:
        return True
    return taken.scored if other.scored else taken.span != other.span
