"""Turns from Amazon Lex V2."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from jaxdst.corpora.converters.hypotheses import (
    Hypothesis,
    Mention,
    fill,
    likeliest,
    look_up,
    n_best,
    pairs_read_back,
    probabilities,
    read_prompt,
    rejections,
    replaces,
    says_no,
    template_of,
)
from jaxdst.corpora.converters.lex_format import (
    DialogAction,
    Intent,
    Interpretation,
    Result,
    SessionState,
    Slot,
    Transcription,
    Value,
    read_result,
    score_of,
)
from jaxdst.corpora.converters.stance import stance_of
from jaxdst.dialog.acts import Act, fold
from jaxdst.dialog.turns import Turn

_CONFIRMATIONS = {"Confirmed": "affirm", "Denied": "negate"}
_FALLBACKS = ("FallbackIntent", "AMAZON.FallbackIntent")
_CHOSEN_WEIGHT = 1.5
"""How much likelier than its other resolutions the one is that Lex filled the slot with."""
_is_clock_time = re.compile(r"\d\d:\d\d").fullmatch


class _Filling(NamedTuple):
    """One value of a slot: the words that gave it, and the share of each thing that they may mean."""

    slot: str
    words: str
    meanings: dict[str, float]


def from_lex(
    response: Mapping[str, Any],
    system: str,
    intents: Mapping[str, str],
    slots: Mapping[str, str] | None = None,
    previous: Mapping[str, Any] | None = None,
) -> Turn:
    """Hypotheses from Lex V2's interpretations and transcriptions. The transcriptions' words become the turn's ASR.

    Args:
        response: A `RecognizeText` or `RecognizeUtterance` response as boto3 returns it, a Lambda event, or an entry
            of a conversation log.
        system: The bot's last acts.
        intents: Each intent's acts. An `inform`, `deny` or `confirm` with no slots of its own takes the intent's.
            The probability of an intent that is not here goes to no hypothesis. Names match in any case.
        slots: New names for Lex's slots. A composite slot's parts are called `slot.part`.
        previous: The response of the turn before. Lex repeats the slots that it has already filled, and they are
            left out, so that they are not taken as said again.
    """
    result = read_result(response)
    reader = _Reader(system, intents, slots or {}, read_result(previous) if previous else Result())
    transcriptions = result.transcriptions or [Transcription(result.input_transcript or "")]
    heard = _shares([score_of(transcription.transcription_confidence) for transcription in transcriptions])
    ranking = _ranking(result.interpretations or [])
    hypotheses = [
        (acts, heard[0] * probability * share)
        for intent, probability in ranking
        if probability
        for acts, share in reader.interpretation(intent, transcriptions[0])
    ]
    # Lex scores the intents of the first transcription alone, so the others are taken to be understood as surely.
    lead, understood = ranking[0] if ranking else (Intent(""), 1.0)
    hypotheses += [
        (acts, probability * understood * share)
        for transcription, probability in zip(transcriptions[1:], heard[1:], strict=True)
        for acts, share in reader.alternative(transcription, lead, transcriptions[0])
    ]
    words = [(found.transcription, p) for found, p in zip(transcriptions, heard, strict=True) if found.transcription]
    return Turn(system, n_best(hypotheses), words or ())


class _Reader:
    """Tells what the user has just said from what Lex still holds of earlier turns."""

    def __init__(self, system: str, intents: Mapping[str, str], slots: Mapping[str, str], previous: Result) -> None:
        self._intents, self._slots = intents, slots
        self._prompt = prompt = read_prompt(system)
        self._read_back = pairs_read_back(prompt)
        session = previous.session_state or SessionState()
        step = session.dialog_action or DialogAction()
        # The session comes first, since it shows what a Lambda function made of the interpretation.
        self._earlier = session.intent or Intent("")
        if self._earlier.slots is None and previous.interpretations:
            self._earlier = previous.interpretations[0].intent
        self._held = [
            (filling.slot, filling.meanings)
            for filling in _fillings(self._earlier.slots)
            if filling.slot != step.slot_to_elicit
        ]
        self._asked_to_confirm = step.type == "ConfirmIntent" or not {"expl-conf", "confirm"}.isdisjoint(prompt.types)

    def interpretation(self, intent: Intent, source: Transcription) -> list[Hypothesis]:
        """The readings of an intent that Lex found in the transcription `source`."""
        filled, resolved = list(_fillings(intent.slots)), list(_fillings(source.resolved_slots))
        said = [filling for filling in filled if self._is_new(filling, source, resolved)]
        if source.resolved_context and source.resolved_context.intent == intent.name:
            said += [filling for filling in resolved if all(filling.slot != other.slot for other in filled)]
        return self._hypotheses(intent.name, self._answer(intent), said, source.transcription)

    def alternative(self, transcription: Transcription, lead: Intent, first: Transcription) -> list[Hypothesis]:
        """The readings of a transcription that Lex did not act on. `lead` is what it made of the `first`."""
        open_slots = {
            slot for slot, value in _values(lead.slots) if value.interpreted_value and not value.resolved_values
        }
        said = list(_fillings(transcription.resolved_slots, open_slots))
        # Lex does not say whether an alternative is a yes or a no, but its first word usually does.
        opens_alike = _first_word(transcription.transcription) == _first_word(first.transcription)
        answer = self._answer(lead) if opens_alike else []
        name = transcription.resolved_context and transcription.resolved_context.intent
        if not (name or said or answer):
            return []
        return self._hypotheses(name or lead.name, answer, said, transcription.transcription)

    def _is_new(self, filling: _Filling, source: Transcription, resolved: Sequence[_Filling]) -> bool:
        if any(filling.slot == other.slot for other in resolved):
            return True
        if (filling.slot, filling.meanings) in self._held:
            return False
        return source.resolved_slots is None or _find(filling.words, source.transcription) is not None

    def _answer(self, intent: Intent) -> list[Act]:
        """The user's yes or no. Lex keeps reporting one until it has asked again."""
        state = intent.confirmation_state
        is_repeated = (intent.name, state) == (self._earlier.name, self._earlier.confirmation_state)
        if state not in _CONFIRMATIONS or (is_repeated and not self._asked_to_confirm):
            return []
        return [Act(_CONFIRMATIONS[state])]

    def _hypotheses(self, intent: str, answer: list[Act], said: Sequence[_Filling], text: str) -> list[Hypothesis]:
        if (template := template_of(intent, self._intents)) is None:
            return []
        template = (*answer, *template)
        readings: list[tuple[tuple[Mention, ...], float]] = [((), 1.0)]
        for filling in said:
            slot = look_up(self._slots, filling.slot) or filling.slot
            found = _find(filling.words, text)
            # Lex's own no shows that it asked something, whatever the bot's acts say.
            may_correct = says_no(answer) or any(replaces(Mention(slot, v), self._prompt) for v in filling.meanings)
            stance = stance_of(text, *found.span(), may_correct) if found else None
            meanings = [(Mention(slot, value, stance), share) for value, share in filling.meanings.items()]
            if says_no(template) and any(mention.folded in self._read_back for mention, _ in meanings):
                continue  # Lex still holds the values that the user has just turned down.
            readings = likeliest(
                ((*mentions, mention), p * share) for mentions, p in readings for mention, share in meanings
            )
        return [
            (fill(template, mentions, rejections(template, mentions, self._read_back), self._read_back), share)
            for mentions, share in readings
        ]


def _ranking(interpretations: Sequence[Interpretation]) -> list[tuple[Intent, float]]:
    if interpretations and interpretations[0].intent.name in _FALLBACKS:
        return [(interpretations[0].intent, 1.0)]  # The others fell short of the bot's threshold.
    shares = _shares([score_of(found.nlu_confidence) for found in interpretations])
    return [(found.intent, share) for found, share in zip(interpretations, shares, strict=True)]


def _shares(scores: Sequence[float | None]) -> list[float]:
    """Probabilities for one of Lex's lists. With no score, the first is its sure choice and others get what is left."""
    known = probabilities([float(rank == 0) if score is None else score for rank, score in enumerate(scores)])
    unscored = [rank for rank, score in enumerate(scores) if rank and score is None]
    left = max(0.0, round(1.0 - sum(known), 12))
    return [left / len(unscored) if rank in unscored else share for rank, share in enumerate(known)]


def _values(slots: Mapping[str, Slot | None] | None, prefix: str = "") -> Iterator[tuple[str, Value]]:
    for name, slot in (slots or {}).items():
        if slot is None:
            continue
        if slot.sub_slots:
            yield from _values(slot.sub_slots, f"{prefix}{name}.")
        elif slot.values:
            for item in slot.values:
                yield from _values({name: item}, prefix)
        elif slot.value and f"{{{name}}}" not in (slot.value.interpreted_value, slot.value.original_value):
            yield prefix + name, slot.value  # Logs write an obfuscated value as its slot's name in braces.


def _fillings(slots: Mapping[str, Slot | None] | None, open_slots: Collection[str] = ()) -> Iterator[_Filling]:
    for slot, value in _values(slots):
        if meanings := _meanings(value, slot in open_slots):
            yield _Filling(slot, value.original_value or value.interpreted_value or "", meanings)


def _meanings(value: Value, is_open: bool) -> dict[str, float]:
    """The values that a slot's words may stand for. An open slot is known to take words that Lex cannot resolve."""
    words, chosen = value.original_value or "", value.interpreted_value or ""
    resolved = {fold(resolution): resolution for resolution in value.resolved_values or [] if resolution.strip()}
    if not resolved:
        # Free-form and expanding slots are filled with the words themselves. Other slots are left unfilled.
        taken = chosen or (words if is_open or value.resolved_values is None else "")
        return {taken: 1.0} if taken.strip() else {}
    if words and fold(chosen) not in ("", fold(words), *resolved):
        return {chosen: 1.0}  # A Lambda function has put its own value there.
    if fold(words) in resolved and not _is_clock_time(words):  # "10:30" may still be 22:30.
        return {resolved[fold(words)]: 1.0}
    weights = {written: _CHOSEN_WEIGHT if name == fold(chosen) else 1.0 for name, written in resolved.items()}
    total = sum(weights.values())
    return {written: weight / total for written, weight in weights.items()}


def _find(words: str, text: str) -> re.Match[str] | None:
    if not (words and text):
        return None
    return re.search(rf"(?<![a-z0-9]){re.escape(words)}(?![a-z0-9])", text, re.IGNORECASE)


def _first_word(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())[:1]
