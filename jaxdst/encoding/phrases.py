"""The words of the recogniser's hypotheses, and the values and requests that they spell out."""

from collections.abc import Iterable
from functools import lru_cache, reduce
from itertools import accumulate, takewhile
from typing import NamedTuple

import regex

from jaxdst.dialog.acts import CACHED_TEXTS, fold
from jaxdst.dialog.turns import NBest

_FLATTENING = 0.25

_UNSPACED = r"[\p{Line_Break=ID}\p{Line_Break=CJ}\p{Line_Break=SA}]"
"""Scripts that put no space between words, such as Chinese and Thai. Each of their characters counts as a word."""
_find_words = regex.compile(rf"(?={_UNSPACED})\X|[\w--{_UNSPACED}]+[+#]*", regex.VERSION1).findall
_SEPARATORS = str.maketrans("_", " ", "'\N{RIGHT SINGLE QUOTATION MARK}")


class Sentence(NamedTuple):
    """Recognisers are too sure of their best guess, so each sentence also has a `flat` probability."""

    probability: float
    flat: float
    words: tuple[str, ...]


@lru_cache(CACHED_TEXTS)
def words_of(text: str) -> tuple[str, ...]:
    return tuple(_find_words(" ".join(map(fold, text.translate(_SEPARATORS).split()))))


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
        self._spelled: dict[str, list[str]] = {}
        for target, text in dict(targets).items():
            self._spelled.setdefault(reduce(_joined, words_of(text), ""), []).append(target)
        self._openings = {phrase[:end] for phrase in self._spelled for end in range(1, len(phrase) + 1)}
        self.find = lru_cache(CACHED_TEXTS)(self._find)

    def _find(self, words: tuple[str, ...]) -> list[tuple[str, bool]]:
        """Each target in the sentence, and whether it lies inside a longer one."""
        spans = {
            (start, end): self._spelled[phrase]
            for start in range(len(words))
            for end, phrase in enumerate(
                takewhile(self._openings.__contains__, accumulate(words[start:], _joined)), start + 1
            )
            if phrase in self._spelled
        }
        found = {
            (target, any(wider[0] <= start and end <= wider[1] and wider != (start, end) for wider in spans))
            for (start, end), targets in spans.items()
            for target in targets
        }
        return sorted(found)


def _joined(phrase: str, word: str) -> str:
    """Recognisers split words freely, as in "wi fi", so a break counts only between digits."""
    return f"{phrase} {word}" if phrase[-1:].isdigit() and word[0].isdigit() else phrase + word
