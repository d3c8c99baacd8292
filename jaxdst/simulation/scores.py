"""Spoiling an N-best list's calibration."""

from collections.abc import Sequence
from random import Random

_SMALLEST_LEFTOVER = 0.01


def distort(scores: Sequence[float], sharpness: float, jitter: float, rng: Random) -> list[float]:
    """New scores for a sorted list, in the same order and totalling under 1.

    The scores and what they leave of 1 are raised to the power `sharpness`, multiplied by log-normal noise of
    standard deviation `jitter`, and normalised.
    """
    leftover = max(_SMALLEST_LEFTOVER, 1.0 - sum(scores))
    weights = [score**sharpness * rng.lognormvariate(0.0, jitter) for score in (*scores, leftover)]
    total = sum(weights)
    return sorted([weight / total for weight in weights[:-1]], reverse=True)
