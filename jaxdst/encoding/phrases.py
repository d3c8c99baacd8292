"""Finds values and requests in one of the recogniser's hypotheses."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from jaxdst.dialog.acts import CACHED_TEXTS, fold
from jaxdst.dialog.turns import NBest
from jaxdst.encoding.layout import CueFeature
from jaxdst.encoding.vocabulary import Vocabulary, ids

EDGE = "."
"""Stands for the start and the end of a sentence."""
_LONGEST_CUE = 3
_FLATTENING = 0.25

_find_words = re.compile(r"\w+(?:'\w+)*").findall


class Sighting(NamedTuple):
    """What one sentence holds. A target is a `value_key`, or a requestable slot.

    Attributes:
        signs: (target, `CueFeature`, strength).
        word_ids: Its words and pairs of words that have weights.
    """

    signs: list[tuple[str, int, float]]

    word_ids: set[int]


@lru_cache(CACHED_TEXTS)
def words_of(text: str) -> tuple[str, ...]:
    return tuple(_find_words(" ".join(map(fold, text.replace("_", " ").split()))))


@lru_cache(CACHED_TEXTS)
def phrases_of(words: tuple[str, ...], longest: int = _LONGEST_CUE) -> frozenset[str]:
    """The runs of up to `longest` words, the sentence's edges counting as words."""
    padded = (EDGE, *words, EDGE)
    return frozenset(
        [" ".join(padded[at : at + size]) for size in range(1, longest + 1) for at in range(len(padded) - size + 1)]
    )


def weighted_sentences(asr: NBest) -> list[tuple[float, float, tuple[str, ...]]]:
    """(probability, flatter probability, words), likeliest first. Recognisers are too sure of their best guess."""
    merged: dict[tuple[str, ...], float] = {}
    for text, score in asr:
        if score:
            words = words_of(text)
            merged[words] = merged.get(words, 0.0) + score
    total, flat_total = sum(merged.values()), sum([score**_FLATTENING for score in merged.values()])
    return sorted([(p / total, p**_FLATTENING / flat_total, words) for words, p in merged.items()], reverse=True)


class PhraseFinder:
    """`targets` gives each target with the text that spells it out."""

    def __init__(self, vocabulary: Vocabulary, targets: Iterable[tuple[str, str]]) -> None:
        self._cues, self._word_ids = vocabulary.cues, ids(vocabulary.words)
        self._spelled: dict[tuple[str, ...], list[str]] = {}
        for target, text in dict(targets).items():
            self._spelled.setdefault(words_of(text), []).append(target)
        self._longest = max(map(len, self._spelled), default=0)
        self.find = lru_cache(CACHED_TEXTS)(self._find)

    def _find(self, words: tuple[str, ...]) -> Sighting:
        spans = [
            (start, end)
            for start in range(len(words))
            for end in range(start + 1, min(start + self._longest, len(words)) + 1)
            if words[start:end] in self._spelled
        ]
        strengths: dict[tuple[str, int], float] = {}
        for start, end in spans:
            inside = any(wider[0] <= start and end <= wider[1] and wider != (start, end) for wider in spans)
            for target in self._spelled[words[start:end]]:
                strengths[target, CueFeature.INSIDE if inside else CueFeature.MATCH] = 1.0

        for phrase in self._cues.keys() & phrases_of(words):
            for target, strength in self._cues[phrase].items():
                strengths[target, CueFeature.CUE] = max(strength, strengths.get((target, CueFeature.CUE), 0.0))
        known = {self._word_ids[phrase] for phrase in self._word_ids.keys() & phrases_of(words)}
        return Sighting([(target, int(feature), p) for (target, feature), p in strengths.items()], known)
