"""Worse versions of any dialog, real or simulated, to measure or train robustness. Labels stay as they are."""

from collections.abc import Callable
from random import Random

from msgspec.structs import replace

from jaxdst.dialog.turns import Dialog, NBest, Turn
from jaxdst.simulation.scores import distort


def one_best(dialog: Dialog, certain: bool = False) -> Dialog:
    """Keeps only the best SLU and ASR hypotheses, with their scores or, if `certain`, with a score of 1."""
    return _rewrite(dialog, lambda ranked: [(text, 1.0 if certain else score) for text, score in ranked[:1]])


def miscalibrated(dialog: Dialog, seed: int = 0) -> Dialog:
    """Keeps every list's ranking, but makes the dialog's scores far too sharp or far too flat, and noisy."""
    rng = Random(f"{seed} {dialog.id}")
    sharpness = rng.uniform(2.0, 4.0) ** rng.choice((-1, 1))

    def rescore(ranked: NBest) -> NBest:
        scores = distort([score for _, score in ranked], sharpness, 1.0, rng)
        return [(text, score) for (text, _), score in zip(ranked, scores, strict=True)]

    return _rewrite(dialog, rescore)


def _rewrite(dialog: Dialog, change: Callable[[NBest], NBest]) -> Dialog:
    # All SLU lists go first, so that their draws do not depend on whether the dialog was read with its ASR lists.
    users = [change(_ranked(turn.user)) for turn in dialog.turns]
    turns = [
        Turn(turn.system, user, change(_ranked(turn.asr)), turn.restart)
        for turn, user in zip(dialog.turns, users, strict=True)
    ]
    return replace(dialog, turns=turns)


def _ranked(hypotheses: NBest) -> NBest:
    """Best first, with repeats added up. Ties go by text, so that the order given does not matter."""
    totals: dict[str, float] = {}
    for text, score in hypotheses:
        totals[text] = min(1.0, totals.get(text, 0.0) + score)
    return sorted(totals.items(), key=lambda entry: (-entry[1], entry[0]))
