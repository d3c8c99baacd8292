"""A second opinion on what the user said: one logistic regression for each target, over a turn's n-gram features.

A feature is a word, a pair of words, or a part of the SLU's or the system's acts. The fewer turns a regression learned
from, the more it leans on a first opinion, from the SLU and the string matches.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from jaxtyping import Float

from jaxdst.dialog.acts import CACHED_TEXTS
from jaxdst.features.acts import GIVING, ActFeatures, Hypothesis, ValueFeature
from jaxdst.features.vocabulary import ids
from jaxdst.features.words.phrases import Sentence
from jaxdst.features.words.targets import NgramWeights, Target, WordEvidence, value_target

TARGET_ACTS = ("affirm", "negate", "inform", "request", "confirm")
PRIOR_LOG_ODDS = -6.2
"""Of a target that no feature points to."""
_BIAS = ""
"""The feature of every turn."""
_EDGE = "."
_NEGLIGIBLE = 0.0025
_TRUST_IN_MATCHES = 0.7
_TURNS_FOR_EQUAL_TRUST = 5.0
_ANY_INFORM = Target("act", "inform")


@lru_cache(CACHED_TEXTS)
def targets_of(acts: ActFeatures, asked: str | None) -> list[Target]:
    """The targets that a user's acts make true."""
    targets = [Target("act", act_type) for act_type in TARGET_ACTS if act_type in acts.types]
    targets += [Target("method", acts.method), *[Target("request", slot) for slot, _ in acts.requests]]
    for (slot, value), feature in acts.values:
        if feature == ValueFeature.INFORMED:
            targets.append(value_target(slot, value, asked))
        if feature in GIVING:
            targets.append(Target("slot", slot))
    return targets


def first_opinion(
    hypotheses: Sequence[Hypothesis], matches: Mapping[Target, Sequence[float]], asked: str | None
) -> dict[Target, float]:
    """Each target's probability by the SLU, raised for the values that the words spell out."""
    opinion: dict[Target, float] = defaultdict(float)
    for score, _, acts in hypotheses:
        for target in targets_of(acts, asked):
            opinion[target] += score
    for target, evidence in matches.items():
        if target.kind == "value":
            for implied in (target, Target("slot", target.name), _ANY_INFORM):
                opinion[implied] += (1.0 - opinion[implied]) * _TRUST_IN_MATCHES * evidence[WordEvidence.SPELLED]
    return opinion


def ngram_features(
    sentences: Sequence[Sentence], hypotheses: Sequence[Hypothesis], prompt: ActFeatures
) -> dict[str, float]:
    """How strong each feature is: the square root of its probability, so that the depths of the lists count too."""
    totals: dict[str, float] = defaultdict(float)
    for probability, flat, words in sentences:
        for ngram in _ngrams(words):
            totals[ngram] += (probability + flat) / 2
    for score, _, acts in hypotheses:
        for part in _parts(acts):
            totals[part] += 4 * score
    context = [_BIAS, f"context:{prompt.context.slot or ''}", *[f"system:{act_type}" for act_type in prompt.types]]
    return {feature: total**0.5 for feature, total in totals.items()} | dict.fromkeys(context, 1.0)


@lru_cache(CACHED_TEXTS)
def _ngrams(words: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys([*words, *map(" ".join, pairwise((_EDGE, *words, _EDGE)))]))


@lru_cache(CACHED_TEXTS)
def _parts(acts: ActFeatures) -> list[str]:
    parts = [
        f"acts:{' '.join(acts.types)}",
        *[f"act:{act_type}" for act_type in acts.types],
        *[f"request:{slot}" for slot, _ in acts.requests],
        *[f"slot:{slot}" for slot in acts.goal_slots],
        *[f"value:{slot}\t{value}" for (slot, value), _ in acts.values],
    ]
    return list(dict.fromkeys(parts))


class NgramRegressions:
    """The stored weights as a matrix."""

    def __init__(self, stored: NgramWeights) -> None:
        self.rows, self.targets = ids(stored.weights, 0), stored.targets
        self.matrix: Float[np.ndarray, "features targets"] = np.zeros((len(self.rows), len(self.targets)), np.float32)
        for row, by_target in zip(self.matrix, stored.weights.values(), strict=True):
            row[list(by_target)] = list(by_target.values())
        counts = np.array(stored.counts, np.float32)
        self._trust = counts / (counts + _TURNS_FOR_EQUAL_TRUST)
        self._doubt = dict(zip(self.targets, (1.0 - self._trust).tolist(), strict=True))

    def read(self, features: Mapping[str, float], opinion: Mapping[Target, float]) -> dict[Target, float]:
        """The probability of each target that is not negligible, given the `first_opinion`."""
        known = [feature for feature in features if feature in self.rows]
        strengths = np.array([features[feature] for feature in known], np.float32)
        logits = PRIOR_LOG_ODDS + strengths @ self.matrix.take([self.rows[feature] for feature in known], axis=0)
        learned = self._trust * np.exp(-np.logaddexp(0.0, -logits))
        likely = np.flatnonzero(learned > _NEGLIGIBLE)
        found = {self.targets[at]: p for at, p in zip(likely.tolist(), learned[likely].tolist(), strict=True)}
        return found | {
            target: found.get(target, 0.0) + p * self._doubt.get(target, 1.0) for target, p in opinion.items()
        }
