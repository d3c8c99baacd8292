"""The words of the recogniser's hypotheses, and the values and requests that they spell out."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache, reduce
from typing import Any, Generic, NamedTuple, TypeVar

from jaxdst.dialog.acts import CACHED_TEXTS, fold
from jaxdst.dialog.turns import NBest

T = TypeVar("T")
_FLATTENING = 0.25

_UNSPACED = r"[\p{Line_Break=ID}\p{Line_Break=CJ}\p{Line_Break=SA}]"
"""Scripts that put no space between words, such as Chinese and Thai. Each of their characters counts as a word."""
_SEPARATORS = str.maketrans("_", " ", "'\N{RIGHT SINGLE QUOTATION MARK}")


class Sentence(NamedTuple):
    """Recognisers are too sure of their best guess, so each sentence also has a `flat` probability."""

    probability: float
    flat: float
    words: tuple[str, ...]


@cache
def _word_finder() -> Callable[[str], list[str]]:
    import regex  # Models that read no words need not wait for it.

    return regex.compile(rf"(?={_UNSPACED})\X|[\w--{_UNSPACED}]+[+#]*", regex.VERSION1).findall


@lru_cache(CACHED_TEXTS)
def words_of(text: str) -> tuple[str, ...]:
    return tuple(_word_finder()(" ".join(map(fold, text.translate(_SEPARATORS).split()))))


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


class PhraseFinder(Generic[T]):
    """`targets` gives each target with the text that spells it out."""

    def __init__(self, targets: Iterable[tuple[T, str]]) -> None:
        self._spelled: dict[str, list[T]] = {}
        for target, text in dict(targets).items():
            self._spelled.setdefault(reduce(_joined, words_of(text), ""), []).append(target)
        self._openings = {phrase[:end] for phrase in self._spelled for end in range(1, len(phrase) + 1)}
        self.find = lru_cache(CACHED_TEXTS)(self._find)

    def _find(self, words: tuple[str, ...]) -> list[tuple[T, bool]]:
        """Each target in the sentence, and whether it lies inside a longer one."""
        found, reach = set[tuple[Any, bool]](), -1
        for start in range(len(words)):
            for end, targets in reversed([*self._phrases_from(words, start)]):
                found.update([(target, end <= reach) for target in targets])
                reach = max(reach, end)
        return sorted(found)

    def _phrases_from(self, words: tuple[str, ...], start: int) -> Iterator[tuple[int, list[T]]]:
        """Where each phrase that begins at `start` ends, shortest first, and its targets."""
        phrase = ""
        for end in range(start, len(words)):
            phrase = _joined(phrase, words[end])
            if phrase not in self._openings:
                return
            if phrase in self._spelled:
                yield end, self._spelled[phrase]


def _joined(phrase: str, word: str) -> str:
    """Recognisers split words freely, as in "wi fi", so a break counts only between digits."""
    return f"{phrase} {word}" if phrase[-1:].isdigit() and word[0].isdigit() else phrase + word
