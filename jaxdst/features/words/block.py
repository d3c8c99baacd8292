"""The block of the recogniser's words. They can bring up values that the SLU missed."""

import math
from typing import Protocol

from jaxtyping import Array, Float

from jaxdst.dialog.acts import DONTCARE, THIS
from jaxdst.dialog.ontology import METHODS
from jaxdst.features.encoder import Block, ParsedTurn
from jaxdst.features.turn import TurnInputs
from jaxdst.features.words.matches import matches_of
from jaxdst.features.words.ngrams import TARGET_ACTS, NgramRegressions, first_opinion, ngram_features
from jaxdst.features.words.phrases import PhraseFinder, Sentence, sentences_of
from jaxdst.features.words.targets import NgramWeights, Target, WordEvidence

_TURN_TARGETS = [Target("act", name) for name in TARGET_ACTS] + [Target("method", name) for name in METHODS]
_THIS_DONTCARE = Target("value", THIS, DONTCARE)
_LEAST_EVIDENCE = 0.05
"""What it takes for the words alone to bring up a value."""


class WordInputs(TurnInputs, Protocol):
    """A turn without words leaves them all at zero.

    Attributes:
        value_evidence, request_evidence: Each kind of `WordEvidence`.
        slots_by_ngrams, acts_by_ngrams: The regressions' probability that each slot, act type and method was said.
        speech: That there are words; the best sentence's probability; the list's entropy; that sentence's length.
    """

    value_evidence: Float[Array, "slots mentions evidence"]
    request_evidence: Float[Array, "requests evidence"]
    slots_by_ngrams: Float[Array, " slots"]
    acts_by_ngrams: Float[Array, " acts_and_methods"]
    speech: Float[Array, "4"]


class WordBlock(Block):
    writes = WordInputs

    def __init__(self, finder: PhraseFinder[Target], ngrams: NgramWeights) -> None:
        self.sizes = {"evidence": len(WordEvidence), "acts_and_methods": len(_TURN_TARGETS)}
        self._finder, self._regressions = finder, NgramRegressions(ngrams)

    def write(self, turn: ParsedTurn) -> None:
        sentences = sentences_of(turn.asr)
        if not sentences:
            return
        out, index, asked = turn.out, turn.index, turn.prompt.context.slot
        evidence, kept = matches_of(self._finder, sentences, turn.hypotheses)
        opinion = first_opinion(turn.hypotheses, evidence, asked)
        said = self._regressions.read(ngram_features(sentences, turn.hypotheses, turn.prompt), opinion)
        if (this := said.pop(_THIS_DONTCARE, None)) and asked:
            target = Target("value", asked, DONTCARE)
            said[target] = min(1.0, this + said.get(target, 0.0))
        for column, number in enumerate(_speech(sentences)):
            out.speech[index, column] = number
        for column, target in enumerate(_TURN_TARGETS):
            out.acts_by_ngrams[index, column] = said.pop(target, 0.0)
        for slot, row in turn.symbols.slot_rows.items():
            out.slots_by_ngrams[index, row] = said.pop(Target("slot", slot), 0.0)

        for target, probability in said.items():
            evidence[target][WordEvidence.NGRAMS] = probability * kept.get(target, 1.0)
        for total, target in sorted([(sum(each), target) for target, each in evidence.items()], reverse=True):
            self._write_evidence(turn, target, evidence[target], total >= _LEAST_EVIDENCE)

    def _write_evidence(self, turn: ParsedTurn, target: Target, evidence: list[float], notable: bool) -> None:
        kind, slot, value = target
        if kind == "request" and slot in turn.symbols.request_rows:
            for column, number in enumerate(evidence):
                turn.out.request_evidence[turn.index, turn.symbols.request_rows[slot], column] = number
        elif kind == "value":
            position = turn.positions.get((slot, value))
            if position is None and notable:
                position = turn.mention((slot, value), {})
            if position is not None:
                for column, number in enumerate(evidence):
                    turn.out.value_evidence[turn.index, position[0], position[1], column] = number


def _speech(sentences: list[Sentence]) -> list[float]:
    entropy = -sum([p * math.log(p) for p, _, _ in sentences if p])
    return [1.0, sentences[0].probability, entropy / 2, math.log1p(len(sentences[0].words)) / 2]
