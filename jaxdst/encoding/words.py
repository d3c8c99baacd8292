"""Adds the recogniser's words, for the dynamic tracker. They can bring up values that the SLU missed."""

import math

from jaxdst.dialog.acts import DONTCARE, THIS
from jaxdst.dialog.ontology import METHODS, Ontology
from jaxdst.dialog.turns import Turn
from jaxdst.encoding.cues import CUED_ACTS, CueTable, cues_of, first_opinion, target_of
from jaxdst.encoding.encoder import Encoder, Mentions, Row
from jaxdst.encoding.layout import Room, Sign
from jaxdst.encoding.marks import Hypothesis, Marks
from jaxdst.encoding.matches import matches_of, phrase_finder
from jaxdst.encoding.names import Names
from jaxdst.encoding.phrases import sentences_of
from jaxdst.encoding.vocabulary import Cues, Vocabulary, value_key
from jaxdst.settings import DynamicSettings

_TURN_TARGETS = [target_of("act", name) for name in CUED_ACTS] + [target_of("method", name) for name in METHODS]
_THIS_DONTCARE = target_of("value", value_key(THIS, DONTCARE))
_LEAST_SIGN = 0.05


class WordEncoder(Encoder):
    """A turn without words leaves all of these arrays at zero."""

    def __init__(
        self, settings: DynamicSettings, vocabulary: Vocabulary, ontology: Ontology | None, room: Room
    ) -> None:
        super().__init__(settings, vocabulary, ontology, room)
        self._finder = phrase_finder(settings, vocabulary, ontology)
        self._table = CueTable(Cues() if "cues" in settings.without else vocabulary.cues)

    def _shapes(self) -> dict[str, tuple[int, ...]]:
        (slots, requests), mentions = self.room, self.settings.mentions
        return super()._shapes() | {
            "value_signs": (slots, mentions, len(Sign)),
            "request_signs": (requests, len(Sign)),
            "cued_slots": (slots,),
            "cued_acts": (len(_TURN_TARGETS),),
            "speech": (4,),
        }

    def _add_more(
        self, turn: Turn, prompt: Marks, hypotheses: list[Hypothesis], mentions: Mentions, names: Names, out: Row
    ) -> None:
        sentences = sentences_of(turn.asr)
        if not sentences:
            return
        at, (signs, kept) = self._at, matches_of(self._finder, sentences, hypotheses)
        opinion = first_opinion(hypotheses, signs, prompt.context.slot)
        cued = self._table.read(cues_of(sentences, hypotheses, prompt), opinion)
        if (this := cued.pop(_THIS_DONTCARE, None)) and prompt.context.slot:
            target = target_of("value", value_key(prompt.context.slot, DONTCARE))
            cued[target] = min(1.0, this + cued.get(target, 0.0))
        entropy = -sum([p * math.log(p) for p, _, _ in sentences if p])
        _write(out, at["speech"], [1.0, sentences[0].probability, entropy / 2, math.log1p(len(sentences[0].words)) / 2])
        _write(out, at["cued_acts"], [cued.pop(target, 0.0) for target in _TURN_TARGETS])
        _write(out, at["cued_slots"], [cued.pop(target_of("slot", slot), 0.0) for slot in names.slots])

        for target, probability in cued.items():
            signs[target][Sign.CUED] = probability * kept.get(target, 1.0)
        for strength, target in sorted([(sum(each), target) for target, each in signs.items()], reverse=True):
            kind, _, name = target.partition("\t")
            if kind == "request" and name in names.requests:
                _write(out, at["request_signs"] + names.requests[name] * len(Sign), signs[target])
            elif kind == "value":
                position = mentions.get(name)
                if position is None and strength >= _LEAST_SIGN:
                    slot, _, value = name.partition("\t")
                    if self.ontology is None or self.ontology.allows(slot, value):
                        position = self._mention(name, slot, value, {}, self.settings.mentions, mentions, names, out)
                if position is not None:
                    _write(out, at["value_signs"] + position * len(Sign), signs[target])


def _write(out: Row, start: int, numbers: list[float]) -> None:
    for column, number in enumerate(numbers, start):
        out[column] = number
