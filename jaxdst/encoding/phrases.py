"""The words of the recogniser's hypotheses, and the values and requests that they spell out."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from jaxdst.dialog.acts import CACHED_TEXTS, fold
from jaxdst.dialog.turns import NBest

_FLATTENING = 0.25

_find_words = re.compile(r"\w+(?:'\w+)*").findall


class Sentence(NamedTuple):
    """Recognisers are too sure of their best guess, so each sentence also has a `flat` probability."""

    probability: float
    flat: float
    words: tuple[str, ...]


@lru_cache(CACHED_TEXTS)
def words_of(text: str) -> tuple[str, ...]:
    return tuple(_find_words(" ".join(map(fold, text.replace("_", " ").split()))))


def sentences_of(asr: NBest) -> list[Sentence]:
    """Likeliest first, whatever the order given. Repeats add up, and the probabilities total 1."""
    merged: dict[tuple[str, ...], float] = {}
    for text, score in asr:
        if score:
            words = words_of(text)
            merged[words] = merged.get(words, 0.0) + score
    total, flat_total = sum(merged.values()), sum([score**_FLATTENING for score in merged.values()])
    return sorted(
        [Sentence(p / total, p**_FLATTENING / flat_total, words) for words, p in merged.items()], reverse=True
    )


class PhraseFinder:
    """`targets` gives each target with the text that spells it out."""

    def __init__(self, targets: Iterable[tuple[str, str]]) -> None:
        self._spelled: dict[tuple[str, ...], list[str]] = {}
        for target, text in dict(targets).items():
            self._spelled.setdefault(words_of(text), []).append(target)
        self._longest = max(map(len, self._spelled), default=0)
        self._openings = {phrase[0] for phrase in self._spelled if phrase}
        self.find = lru_cache(CACHED_TEXTS)(self._find)

    def _find(self, words: tuple[str, ...]) -> set[tuple[str, bool]]:
        """Each target in the sentence, and whether it lies inside a longer one."""
        spans = [
            (start, end)
            for start, word in enumerate(words)
            if word in self._openings
            for end in range(start + 1, min(start + self._longest, len(words)) + 1)
            if words[start:end] in self._spelled
        ]
        return {
            (target, any(wider[0] <= start and end <= wider[1] and wider != (start, end) for wider in spans))
            for start, end in spans
            for target in self._spelled[words[start:end]]
        }
