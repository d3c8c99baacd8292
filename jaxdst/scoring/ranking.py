"""Many scored lists at once, completed and ranked as both official scorers do it."""

from array import array
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

REST = 0
"""The code of the entry that takes a list's leftover mass: DSTC2's NONE and DSTC1's REST."""


class Ranked(NamedTuple):
    """One list a turn, end to end, each from its highest score down. None is empty: each holds REST."""

    turn: Int[np.ndarray, " entries"]
    code: Int[np.ndarray, " entries"]
    score: Float[np.ndarray, " entries"]
    first: Int[np.ndarray, " turns"]

    def total(self, values: Float[np.ndarray, " entries"]) -> Float[np.ndarray, " turns"]:
        return np.bincount(self.turn, values, len(self.first))

    def best(
        self, right: Bool[np.ndarray, " entries"]
    ) -> tuple[Float[np.ndarray, " turns"], Float[np.ndarray, " turns"]]:
        """The reciprocal rank and the score of each list's first right entry; 0 where there is none."""
        entries = np.flatnonzero(right)
        entries = entries[np.diff(self.turn[entries], prepend=-1) > 0]
        turns = self.turn[entries]
        reciprocal_rank, score = np.zeros((2, len(self.first)))
        reciprocal_rank[turns] = 1.0 / (entries - self.first[turns] + 1)
        score[turns] = self.score[entries]
        return reciprocal_rank, score


class Entries(NamedTuple):
    """One component's lists, end to end, as they were written."""

    turn: Int[np.ndarray, " entries"]
    code: Int[np.ndarray, " entries"]
    score: Float[np.ndarray, " entries"]

    def where(self, kept: Bool[np.ndarray, " entries"]) -> "Entries":
        return Entries(self.turn[kept], self.code[kept], self.score[kept])

    def ranked(self, turns: int, rest_wins_ties: bool = False) -> Ranked:
        """Rescales each list that totals over 1, gives REST what is left, and sorts, keeping the order of ties."""
        turn, code, score = self
        total = np.bincount(turn, score, turns)  # adds in file order; ROC figures hang on the last bit
        listed = (turn, code, score / np.maximum(total, 1.0)[turn])
        rest = (np.arange(turns), np.full(turns, REST), np.maximum(1.0 - total, 0.0))
        turn, code, score = map(
            np.concatenate, zip(*((rest, listed) if rest_wins_ties else (listed, rest)), strict=True)
        )
        order = np.lexsort((-score, turn))
        turn = turn[order]
        return Ranked(turn, code[order], score[order], np.searchsorted(turn, np.arange(turns)))


class Lists:
    """Collects one component's lists. A turn that adds nothing has an empty list."""

    def __init__(self) -> None:
        self.turns: list[int] = []
        self._lengths: list[int] = []
        self._codes = array("q")
        self._scores = array("d")

    def add(self, turn: int, codes: Iterable[int], scores: Collection[float]) -> None:
        self.turns.append(turn)
        self._lengths.append(len(scores))
        self._codes.extend(codes)
        self._scores.extend(scores)

    def entries(self) -> Entries:
        turn = np.repeat(np.array(self.turns, int), np.array(self._lengths, int))
        return Entries(turn, np.asarray(self._codes), np.asarray(self._scores))

    def laid_over(self, other: "Lists") -> Entries:
        """These lists, and `other`'s at the turns that added none here."""
        beneath = other.entries()
        beneath = beneath.where(~np.isin(beneath.turn, self.turns))
        return Entries(*map(np.concatenate, zip(self.entries(), beneath, strict=True)))
