"""How well the first entry's score tells right from wrong: ROC figures, calibration and thresholds."""

import math
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

CALIBRATION_BINS = 10
THRESHOLD_DECIMALS = 4
LEAST_COVERAGE = 0.01
"""A threshold that fewer cases reach is of no use, and mostly luck."""
ROC_STATS = ("roc.v1_eer", *(f"roc.{version}_ca{rate}" for version in ("v1", "v2") for rate in ("05", "10", "20")))


class Confidences(NamedTuple):
    """Cases from the most confident down."""

    score: Float[np.ndarray, " cases"]
    correct: Bool[np.ndarray, " cases"]


class Roc(NamedTuple):
    """Operating points, from the one that accepts most cases to the one that accepts fewest."""

    true_accepts: Int[np.ndarray, " points"]
    false_accepts: Int[np.ndarray, " points"]
    right: int
    wrong: int

    def stat(self, name: str) -> float:
        """One of `ROC_STATS`, at the first point that qualifies, or NaN."""
        cases = self.right + self.wrong
        if cases < 2:
            return math.nan
        if name == "roc.v1_eer":
            false_rejects = self.right - self.true_accepts
            qualifies, values = false_rejects >= self.false_accepts, (self.false_accepts + false_rejects) / cases
        else:
            of_wrong, of_right = (cases, cases) if name.startswith("roc.v1") else (self.wrong, self.right)
            if not of_wrong or not of_right:
                return math.nan
            qualifies, values = self.false_accepts / of_wrong <= int(name[-2:]) / 100, self.true_accepts / of_right
        return float(values[qualifies.argmax()]) if qualifies.any() else math.nan


class Bin(NamedTuple):
    """One point of a reliability plot."""

    confidence: float
    accuracy: float
    cases: int


class Threshold(NamedTuple):
    """Accepting scores of at least `confidence` takes `coverage` of the cases, of which `false_accepts` are wrong."""

    confidence: float
    coverage: float
    false_accepts: float


def roc_at(cases: Confidences, accepted: Int[np.ndarray, " points"]) -> Roc:
    """The points that accept this many of the most confident cases."""
    right_so_far = np.concatenate([[0], np.cumsum(cases.correct)])
    right = int(right_so_far[-1])
    return Roc(right_so_far[accepted], accepted - right_so_far[accepted], right, len(cases.score) - right)


def run_ends(scores: Float[np.ndarray, " cases"]) -> Int[np.ndarray, " runs"]:
    """How many cases there are up to the end of each run of equal scores."""
    return np.flatnonzero(np.diff(scores, append=-np.inf)) + 1


def reliability(cases: Confidences) -> list[Bin]:
    """Bins of equal count, from the least confident up."""
    scores, correct = (np.array_split(column[::-1], CALIBRATION_BINS) for column in cases)
    return [Bin(float(p.mean()), float(hit.mean()), len(p)) for p, hit in zip(scores, correct, strict=True) if len(p)]


def calibration_error(cases: Confidences) -> float:
    gaps = [count * abs(confidence - accuracy) for confidence, accuracy, count in reliability(cases)]
    return sum(gaps) / len(cases.score) if gaps else math.nan


def lowest_threshold(cases: Confidences, false_accepts: float) -> Threshold | None:
    """Only short decimals are tried, so that a threshold copied from the screen gives the stated coverage."""
    steps = 10**THRESHOLD_DECIMALS
    grid = np.arange(steps + 1) / steps
    floors = grid[np.searchsorted(grid[1:], cases.score, "right")]
    accepted = run_ends(floors)
    rates = roc_at(cases, accepted).false_accepts / accepted
    if not len(qualifying := np.flatnonzero((rates <= false_accepts) & (accepted >= LEAST_COVERAGE * len(floors)))):
        return None
    count = accepted[qualifying[-1]]
    return Threshold(float(floors[count - 1]), float(count / len(floors)), float(rates[qualifying[-1]]))
