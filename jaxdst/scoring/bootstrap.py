"""Resampling whole dialogs, many draws at a time."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int, Shaped, UInt8

from jaxdst.scoring.confidence import CALIBRATION_BINS, Confidences

RESAMPLES = 1000
_CHUNK_CELLS = 1 << 23
_BLOCKS = 64

Times = UInt8[np.ndarray, "draws dialogs"]
"""How often each draw takes each dialog."""
PerDraw = Float[np.ndarray, " draws"]


class Interval(NamedTuple):
    low: float
    high: float


def resamplings(dialogs: int, cases: int, seed: int) -> Iterator[Times]:
    """The draws, in chunks that fit in memory. The seed and the number of dialogs fix them, which pairs trackers."""
    most = max(1, _CHUNK_CELLS // max(dialogs, cases, 1))
    draws = iter(_kept_draws(dialogs, seed)) if dialogs * RESAMPLES <= _CHUNK_CELLS else _draws(dialogs, seed)
    while chunk := list(islice(draws, most)):
        yield np.array(chunk)


def resampled_mean(total: Float[np.ndarray, " dialogs"], count: Float[np.ndarray, " dialogs"], times: Times) -> PerDraw:
    # At this size, a matrix product spends longer on its threads than on the sums.
    return _ratios(np.einsum("dn,n->d", times, total), np.einsum("dn,n->d", times, count))


def central(resamples: PerDraw) -> Interval:
    """The central 95% of the draws that are defined."""
    defined = resamples[~np.isnan(resamples)]
    return Interval(*np.quantile(defined, [0.025, 0.975]).tolist()) if len(defined) else Interval(math.nan, math.nan)


class ResampledCases:
    """Each draw's cases from the most confident down, with a case repeated as often as its dialog was drawn.

    The repeats are never listed. Running totals are kept for blocks of cases, so a question looks into one block only.
    """

    def __init__(self, cases: Confidences, dialog: Int[np.ndarray, " cases"], times: Times) -> None:
        self._cases, self._draws = cases, np.arange(len(times))
        self._block_size = len(dialog) // _BLOCKS + 1
        self._repeats = np.ascontiguousarray(times.T)[self._in_blocks(dialog)]
        columns = {"cases": np.ones(len(dialog)), "right": cases.correct, "wrong": ~cases.correct, "score": cases.score}
        self._columns = {name: self._in_blocks(column.astype(float)) for name, column in columns.items()}
        self._before_block = {
            name: np.pad(np.einsum("bcd,bc->db", self._repeats, column).cumsum(axis=1), ((0, 0), (1, 0)))
            for name, column in self._columns.items()
        }

    def calibration_error(self) -> PerDraw:
        """As `confidence.calibration_error`, whose less confident bins take the cases that are left over."""
        count = self._before_block["cases"][:, -1]
        size, extra = np.divmod(count, CALIBRATION_BINS)
        gaps = []
        for bins_below in range(CALIBRATION_BINS + 1):
            above = count - size * bins_below - np.minimum(extra, bins_below)
            case, copies = self._reaching("cases", above)
            score, right = (self._total(name, case, copies) for name in ("score", "right"))
            gaps.append(score - right)
        return _ratios(np.sum([abs(more - fewer) for more, fewer in pairwise(gaps)], axis=0), count)

    def correct_accepts(self, percent: int) -> PerDraw:
        """DSTC2's `roc.v2_ca`, whose operating points end at the first case of each run of equal scores."""
        right, wrong = (self._before_block[name][:, -1] for name in ("right", "wrong"))
        allowed = self._total("cases", *self._reaching("wrong", wrong * percent // 100))
        last, _ = self._reaching("cases", allowed - 1)
        run = np.searchsorted(-self._cases.score, -self._columns["score"].ravel()[last])
        first, _ = self._reaching("cases", self._total("cases", run, 0))
        return _ratios(self._total("right", first, 1), right * (wrong > 0) * (allowed > 0))

    def _reaching(self, name: str, count: PerDraw) -> tuple[Int[np.ndarray, " draws"], PerDraw]:
        """The case at which a running count would pass `count`, and how many of its repeats stay within it."""
        block = (self._before_block[name][:, 1:-1] <= count[:, None]).sum(axis=1)
        running = self._weighted(name, block).cumsum(axis=1)[:, :-1]
        within = (running <= (count - self._before_block[name][self._draws, block])[:, None]).sum(axis=1)
        case = block * self._block_size + within
        return case, count - self._total(name, case, 0)

    def _total(self, name: str, case: Int[np.ndarray, " draws"], copies: PerDraw | int) -> PerDraw:
        """A column's total over the cases before `case`, and this many repeats of that one."""
        block, within = np.divmod(case, self._block_size)
        earlier = (self._weighted(name, block) * (np.arange(self._block_size) < within[:, None])).sum(axis=1)
        return self._before_block[name][self._draws, block] + earlier + copies * self._columns[name][block, within]

    def _weighted(self, name: str, block: Int[np.ndarray, " draws"]) -> Float[np.ndarray, "draws block_size"]:
        return self._repeats[block, :, self._draws] * self._columns[name][block]

    def _in_blocks(self, column: Shaped[np.ndarray, " cases"]) -> Shaped[np.ndarray, "blocks block_size"]:
        return np.pad(column, (0, _BLOCKS * self._block_size - len(column))).reshape(_BLOCKS, -1)


def _ratios(numerators: PerDraw, denominators: PerDraw) -> PerDraw:
    return np.divide(numerators, denominators, out=np.full(len(numerators), np.nan), where=denominators != 0)


@lru_cache(1)
def _kept_draws(dialogs: int, seed: int) -> list[UInt8[np.ndarray, " dialogs"]]:
    return list(_draws(dialogs, seed))


def _draws(dialogs: int, seed: int) -> Iterator[UInt8[np.ndarray, " dialogs"]]:
    generator = np.random.default_rng(seed)
    for _ in range(RESAMPLES if dialogs > 1 else 0):
        yield np.bincount(generator.integers(dialogs, size=dialogs), minlength=dialogs).astype(np.uint8)
