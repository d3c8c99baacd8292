"""Adds the recogniser's words, for the dynamic tracker. They can bring up values that the SLU missed."""

from jaxdst.dialog.acts import DONTCARE, THIS
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Turn
from jaxdst.encoding.encoder import Encoder, Mentions, Row
from jaxdst.encoding.layout import CueFeature, Room
from jaxdst.encoding.marks import Marks
from jaxdst.encoding.names import Names
from jaxdst.encoding.phrases import PhraseFinder, weighted_sentences
from jaxdst.encoding.vocabulary import Vocabulary, value_key
from jaxdst.settings import AnySettings

_WORDS = 32
_CUES = 2 * len(CueFeature)
_LEAST_SIGN = 0.01
_THIS_DONTCARE = value_key(THIS, DONTCARE)


class WordEncoder(Encoder):
    """Each `CueFeature` comes twice: averaged over the N-best list by its probabilities, then by flatter ones."""

    def __init__(self, settings: AnySettings, vocabulary: Vocabulary, ontology: Ontology | None, room: Room) -> None:
        super().__init__(settings, vocabulary, ontology, room)
        targets = [(key, key.partition("\t")[2]) for key in vocabulary.values]
        if ontology:
            targets += [(value_key(slot, value), value) for slot, values in ontology.values.items() for value in values]
            targets += [(slot, slot) for slot in ontology.requests]
        self._finder = PhraseFinder(vocabulary, targets)

    def _shapes(self) -> dict[str, tuple[int, ...]]:
        (slots, requests), mentions = self.room, self.settings.mentions
        return super()._shapes() | {
            "cue_features": (slots, mentions, _CUES),
            "request_cues": (requests, _CUES),
            "word_ids": (_WORDS,),
            "word_weights": (_WORDS,),
        }

    def _add_more(
        self,
        turn: Turn,
        prompt: Marks,
        hypotheses: list[tuple[float, str, Marks]],
        mentions: Mentions,
        names: Names,
        out: Row,
    ) -> None:
        at = self._at
        signs: dict[str, list[float]] = {}
        words: dict[int, float] = {}
        for p, flat, sentence in weighted_sentences(turn.asr):
            sighting = self._finder.find(sentence)
            for target, feature, strength in sighting.signs:
                if target not in signs:
                    signs[target] = [0.0] * _CUES
                signs[target][feature] += p * strength
                signs[target][feature + len(CueFeature)] += flat * strength
            for word in sighting.word_ids:
                words[word] = words.get(word, 0.0) + (p + flat) / 2
        for index, word in enumerate(sorted(words, key=lambda word: (-words[word], word))[:_WORDS]):
            out[at["word_ids"] + index], out[at["word_weights"] + index] = word, words[word]

        if (this := signs.pop(_THIS_DONTCARE, None)) and prompt.context.slot:
            target = value_key(prompt.context.slot, DONTCARE)
            signs[target] = list(map(max, this, signs.get(target, this)))
        for weight, target in sorted([(sum(features), target) for target, features in signs.items()], reverse=True):
            slot, _, value = target.partition("\t")
            if not value:
                if slot in names.requests:
                    _write(out, at["request_cues"] + names.requests[slot] * _CUES, signs[target])
                continue
            position = mentions.get(target)
            if position is None and weight >= _LEAST_SIGN:
                position = self._mention(target, slot, value, {}, self.settings.mentions, mentions, names, out)
            if position is not None:
                _write(out, at["cue_features"] + position * _CUES, signs[target])


def _write(out: Row, start: int, numbers: list[float]) -> None:
    for column, number in enumerate(numbers, start):
        out[column] = number
