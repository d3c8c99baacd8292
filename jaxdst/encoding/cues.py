"""A second opinion on what the user said: one logistic regression for each target, over a turn's cues.

A cue is a word, a pair of words, or a part of the SLU's or the system's acts. A target is a kind and a name.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

import numpy as np

from jaxdst.dialog.acts import CACHED_TEXTS
from jaxdst.encoding.marks import Hypothesis, Marks
from jaxdst.encoding.phrases import Sentence
from jaxdst.encoding.vocabulary import CueWeights, ids

if TYPE_CHECKING:
    from jaxtyping import Float

BIAS = ""
"""The cue of every turn."""
_EDGE = "."
_LEAST_LOG_ODDS = -6.9  # One in a thousand.


def target_of(kind: Literal["value", "slot", "request", "act", "method"], name: str) -> str:
    """A value's name is its `value_key`. A slot is a target when it is given any value."""
    return f"{kind}\t{name}"


def cues_of(sentences: Sequence[Sentence], hypotheses: Sequence[Hypothesis], prompt: Marks) -> dict[str, float]:
    """How strong each cue is: the square root of its probability, so that the depths of the lists count too."""
    totals: dict[str, float] = defaultdict(float)
    for probability, flat, words in sentences:
        for phrase in _phrases(words):
            totals[phrase] += (probability + flat) / 2
    for score, _, marks in hypotheses:
        for part in _parts(marks):
            totals[part] += 4 * score
    context = [BIAS, f"context:{prompt.context.slot or ''}", *[f"system:{act_type}" for act_type in prompt.types]]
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

    def __init__(self, weights: CueWeights) -> None:
        self.rows, self.columns = ids(weights, 0), ids(weights.get(BIAS, ()), 0)
        self.matrix: Float[np.ndarray, "cues targets"] = np.zeros((len(self.rows), len(self.columns)), np.float32)
        for row, by_target in zip(self.matrix, weights.values(), strict=True):
            row[[self.columns[target] for target in by_target]] = list(by_target.values())
        self._targets = list(self.columns)

    def read(self, cues: dict[str, float]) -> dict[str, float]:
        """The probability of each target that is not negligible."""
        known = [cue for cue in cues if cue in self.rows]
        strengths = np.array([cues[cue] for cue in known], np.float32)
        logits = strengths @ self.matrix.take([self.rows[cue] for cue in known], axis=0)
        likely = np.flatnonzero(logits > _LEAST_LOG_ODDS)
        probabilities = 1.0 / (1.0 + np.exp(-logits[likely]))
        return dict(zip([self._targets[column] for column in likely.tolist()], probabilities.tolist(), strict=True))
