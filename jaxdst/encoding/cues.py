"""A second opinion on what the user said: one logistic regression for each target, over a turn's cues.

A cue is a word, a pair of words, or a part of the SLU's or the system's acts. A target is a kind and a name. The
fewer turns a regression learned from, the more it leans on a first opinion, from the SLU and the string matches.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

import numpy as np

from jaxdst.dialog.acts import CACHED_TEXTS, DONTCARE, THIS
from jaxdst.encoding.layout import Sign, ValueFeature
from jaxdst.encoding.marks import Hypothesis, Marks
from jaxdst.encoding.phrases import Sentence
from jaxdst.encoding.vocabulary import Cues, ids, value_key

if TYPE_CHECKING:
    from jaxtyping import Float

CUED_ACTS = ("affirm", "negate", "inform", "request", "confirm")
PRIOR_LOG_ODDS = -6.2
"""Of a target that no cue points to."""
_BIAS = ""
"""The cue of every turn."""
_EDGE = "."
_NEGLIGIBLE = 0.0025
_TRUST_IN_MATCHES = 0.7
_TURNS_FOR_EQUAL_TRUST = 5.0


def target_of(kind: Literal["value", "slot", "request", "act", "method"], name: str) -> str:
    """A value's name is its `value_key`. A slot is a target when it is given any value."""
    return f"{kind}\t{name}"


def value_target(slot: str, value: str, asked: str | None) -> str:
    """Not minding about the slot that was `asked` sounds the same for every slot, so they share a target."""
    return target_of("value", value_key(THIS if (slot, value) == (asked, DONTCARE) else slot, value))


@lru_cache(CACHED_TEXTS)
def claims_of(marks: Marks, asked: str | None) -> list[str]:
    """The targets that a user's acts make true."""
    targets = [target_of("act", act_type) for act_type in CUED_ACTS if act_type in marks.types]
    targets += [target_of("method", marks.method), *[target_of("request", slot) for slot, _ in marks.requests]]
    for _, slot, value, feature in marks.values:
        if feature == ValueFeature.INFORMED:
            targets.append(value_target(slot, value, asked))
        if feature in (ValueFeature.INFORMED, ValueFeature.AFFIRMED):
            targets.append(target_of("slot", slot))
    return targets


def first_opinion(
    hypotheses: Sequence[Hypothesis], matches: Mapping[str, Sequence[float]], asked: str | None
) -> dict[str, float]:
    """Each target's probability by the SLU, raised for the values that the words spell out."""
    opinion: dict[str, float] = defaultdict(float)
    for score, _, marks in hypotheses:
        for target in claims_of(marks, asked):
            opinion[target] += score
    for target, signs in matches.items():
        kind, slot, *_ = target.split("\t")
        if kind == "value":
            for implied in (target, target_of("slot", slot), target_of("act", "inform")):
                opinion[implied] += (1.0 - opinion[implied]) * _TRUST_IN_MATCHES * signs[Sign.SPELLED]
    return opinion


def cues_of(sentences: Sequence[Sentence], hypotheses: Sequence[Hypothesis], prompt: Marks) -> dict[str, float]:
    """How strong each cue is: the square root of its probability, so that the depths of the lists count too."""
    totals: dict[str, float] = defaultdict(float)
    for probability, flat, words in sentences:
        for phrase in _phrases(words):
            totals[phrase] += (probability + flat) / 2
    for score, _, marks in hypotheses:
        for part in _parts(marks):
            totals[part] += 4 * score
    context = [_BIAS, f"context:{prompt.context.slot or ''}", *[f"system:{act_type}" for act_type in prompt.types]]
    return {cue: total**0.5 for cue, total in totals.items()} | dict.fromkeys(context, 1.0)


@lru_cache(CACHED_TEXTS)
def _phrases(words: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys([*words, *map(" ".join, pairwise((_EDGE, *words, _EDGE)))]))


@lru_cache(CACHED_TEXTS)
def _parts(marks: Marks) -> list[str]:
    parts = [
        f"acts:{' '.join(marks.types)}",
        *[f"act:{act_type}" for act_type in marks.types],
        *[f"request:{slot}" for slot, _ in marks.requests],
        *[f"slot:{slot}" for slot in marks.goal_slots],
        *[f"value:{key}" for key, _, _, _ in marks.values],
    ]
    return list(dict.fromkeys(parts))


class CueTable:
    """A vocabulary's cue weights as a matrix."""

    def __init__(self, cues: Cues) -> None:
        self.rows, self.columns = ids(cues.weights, 0), ids(cues.counts, 0)
        self.matrix: Float[np.ndarray, "cues targets"] = np.zeros((len(self.rows), len(self.columns)), np.float32)
        for row, by_target in zip(self.matrix, cues.weights.values(), strict=True):
            row[[self.columns[target] for target in by_target]] = list(by_target.values())
        counts = np.array(list(cues.counts.values()), np.float32)
        self._trust = counts / (counts + _TURNS_FOR_EQUAL_TRUST)
        self._doubt = dict(zip(cues.counts, (1.0 - self._trust).tolist(), strict=True))
        self._targets = list(self.columns)

    def read(self, cues: Mapping[str, float], opinion: Mapping[str, float]) -> dict[str, float]:
        """The probability of each target that is not negligible, given the `first_opinion`."""
        known = [cue for cue in cues if cue in self.rows]
        strengths = np.array([cues[cue] for cue in known], np.float32)
        logits = PRIOR_LOG_ODDS + strengths @ self.matrix.take([self.rows[cue] for cue in known], axis=0)
        learned = self._trust * np.exp(-np.logaddexp(0.0, -logits))
        likely = np.flatnonzero(learned > _NEGLIGIBLE)
        found = {self._targets[at]: p for at, p in zip(likely.tolist(), learned[likely].tolist(), strict=True)}
        return found | {
            target: found.get(target, 0.0) + p * self._doubt.get(target, 1.0) for target, p in opinion.items()
        }
