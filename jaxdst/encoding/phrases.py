"""The words of the recogniser's hypotheses, and the values and requests that they spell out."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import regex

from jaxdst.dialog.acts import CACHED_TEXTS, fold
from jaxdst.dialog.turns import NBest
from jaxdst.encoding.layout import Sign

_FLATTENING = 0.25

_UNSPACED = r"[\p{Line_Break=ID}\p{Line_Break=CJ}\p{Line_Break=SA}]"
"""Scripts that put no space between words, such as Chinese and Thai. Each of their characters counts as a word."""
_LETTERS = rf"[\w--{_UNSPACED}]+"
_find_words = regex.compile(rf"(?={_UNSPACED})\X|{_LETTERS}(?:'{_LETTERS})*[+#]*", regex.VERSION1).findall


class Sentence(NamedTuple):
    """Recognisers are too sure of their best guess, so each sentence also has a `flat` probability."""

    probability: float
    flat: float
    words: tuple[str, ...]


@lru_cache(CACHED_TEXTS)
def words_of(text: str) -> tuple[str, ...]:
    return tuple(
        _find_words(" ".join(map(fold, text.replace("_", " ").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split())))
    )


def sentences_of(asr: NBest) -> list[Sentence]:
    """Likeliest first, whatever the order given. Repeats add up, to at most 1 in all. Empty if there is no word."""
    merged: dict[tuple[str, ...], float] = {}
    for text, score in asr:
        if score:
            words = words_of(text)
            merged[words] = merged.get(words, 0.0) + score
    if not any(merged):
        return []
    total = sum(merged.values())
    scale, flat_scale = 1.0 / max(total, 1.0), min(total, 1.0) / sum([p**_FLATTENING for p in merged.values()])
    return sorted(
        [Sentence(p * scale, p**_FLATTENING * flat_scale, words) for words, p in merged.items()], reverse=True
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

    def matches(self, sentences: Iterable[Sentence]) -> dict[str, list[float]]:
        """Each target's signs, but for `CUED`. Any other target reads as zeros."""
        signs: dict[str, list[float]] = defaultdict(lambda: [0.0] * len(Sign))
        for probability, flat, words in sentences:
            for target, inside in self.find(words):
                if inside:
                    signs[target][Sign.INSIDE] += flat
                else:
                    signs[target][Sign.SPELLED] += probability
                    signs[target][Sign.SPELLED_FLAT] += flat
        return signs

    def _find(self, words: tuple[str, ...]) -> list[tuple[str, bool]]:
        """Each target in the sentence, and whether it lies inside a longer one."""
        spans = [
            (start, end)
            for start, word in enumerate(words)
            if word in self._openings
            for end in range(start + 1, min(start + self._longest, len(words)) + 1)
            if words[start:end] in self._spelled
        ]
        found = {
            (target, any(wider[0] <= start and end <= wider[1] and wider != (start, end) for wider in spans))
            for start, end in spans
            for target in self._spelled[words[start:end]]
        }
        return sorted(found)
