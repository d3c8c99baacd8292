"""The plots that compare trackers' top joint goals, each as SVG."""

from collections.abc import Mapping

import numpy as np

from jaxdst.reports.svg import Axis, Point, line_plot
from jaxdst.scoring.scores import Scores

_UNIT = (0.0, 1.0)
_FEWEST_DIALOGS = 20


def roc_plot(trackers: Mapping[str, Scores]) -> str:
    curves = {
        name: zip(*(axis.tolist() for axis in scores.roc_curve()), strict=True) for name, scores in trackers.items()
    }
    axes = Axis("share of wrong goals accepted", _UNIT), Axis("share of right goals accepted", _UNIT)
    return line_plot(curves, "ROC", *axes, diagonal=True)


def reliability_plot(trackers: Mapping[str, Scores]) -> str:
    curves = {name: [(p, accuracy) for p, accuracy, _ in scores.reliability()] for name, scores in trackers.items()}
    axes = Axis("confidence (ten bins of equal count)", _UNIT), Axis("accuracy", _UNIT)
    return line_plot(curves, "Reliability", *axes, diagonal=True)


def accuracy_by_turn_plot(trackers: Mapping[str, Scores]) -> str:
    curves = {name: _accuracy_by_turn(scores) for name, scores in trackers.items()}
    return line_plot(curves, "Accuracy by turn", Axis("turn"), Axis("accuracy", _UNIT))


def _accuracy_by_turn(scores: Scores) -> list[Point]:
    """Leaves out the turns that so few dialogs reach that their accuracy is noise."""
    outcomes = scores.outcomes()
    cases, right = np.bincount(outcomes["turn"]), np.bincount(outcomes["turn"], outcomes["correct"])
    enough = max(1, min(_FEWEST_DIALOGS, cases.max(initial=0) // 4))
    return [(float(turn), float(right[turn] / cases[turn])) for turn in np.flatnonzero(cases >= enough)]
