"""Plots as matplotlib figures. They take their style from `rcParams`, and neither change it nor use pyplot."""

from collections.abc import Iterable, Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from jaxdst.dialog.printing import printable
from jaxdst.scoring.scores import Scores

Point = tuple[float, float]
_SIZE_INCHES = (4.6, 3.7)
_UNIT = (0.0, 1.02)
_FEWEST_DIALOGS, _MOST_MARKERS, _LONGEST_NAME = 20, 40, 48


def roc_plot(trackers: Mapping[str, Scores], component: str = "joint", ax: Axes | None = None) -> Figure:
    """The share of right answers accepted against that of wrong ones, as the threshold falls."""
    curves = {name: zip(*scores.roc_curve(component), strict=True) for name, scores in trackers.items()}
    labels = "share of wrong goals accepted", "share of right goals accepted"
    return _unit_square(curves, "ROC", *labels, ax)


def reliability_plot(trackers: Mapping[str, Scores], component: str = "joint", ax: Axes | None = None) -> Figure:
    """Accuracy against confidence. A curve below the diagonal is overconfident."""
    curves = {
        name: [(p, accuracy) for p, accuracy, _ in scores.reliability(component)] for name, scores in trackers.items()
    }
    return _unit_square(curves, "Reliability", "confidence (ten bins of equal count)", "accuracy", ax)


def accuracy_by_turn_plot(trackers: Mapping[str, Scores], component: str = "joint", ax: Axes | None = None) -> Figure:
    """Leaves out the turns that so few dialogs reach that their accuracy is noise."""
    ax = ax or _new_axes()
    curves = {name: _accuracy_by_turn(scores, component) for name, scores in trackers.items()}
    ax.set_ylim(_UNIT)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    return line_plot(curves, "Accuracy by turn", "turn", "accuracy", ax)


def line_plot(
    series: Mapping[str, Iterable[Point]], title: str = "", xlabel: str = "", ylabel: str = "", ax: Axes | None = None
) -> Figure:
    """One line for each name, through its (x, y) points. All the texts are shown as written, never as mathematics.

    Args:
        ax: Where to draw. By default, in a new figure.
    """
    ax = ax or _new_axes()
    lines = []
    for points in series.values():
        x, y = np.array(list(points), float).reshape(-1, 2).T
        lines += ax.plot(x, y, marker="o" if len(x) <= _MOST_MARKERS else "", markersize=4)
    for text, written in ((ax.title, title), (ax.xaxis.label, xlabel), (ax.yaxis.label, ylabel)):
        _write(text, written)
    if lines:
        # A legend leaves out names that start with an underscore, so they go in afterwards.
        legend = ax.legend(lines, ["name"] * len(lines))
        for line, text, name in zip(lines, legend.get_texts(), map(str, series), strict=True):
            line.set_label(_as_label(name))
            _write(text, name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…")
    return ax.figure.figure


def _unit_square(
    series: Mapping[str, Iterable[Point]], title: str, xlabel: str, ylabel: str, ax: Axes | None
) -> Figure:
    ax = ax or _new_axes()
    figure = line_plot(series, title, xlabel, ylabel, ax)
    ax.plot([0, 1], [0, 1], color="0.6", linestyle="--", linewidth=1, zorder=1)
    ax.set(xlim=_UNIT, ylim=_UNIT)
    return figure


def _new_axes() -> Axes:
    return Figure(_SIZE_INCHES, layout="constrained").add_subplot()


def _write(text: Text, written: str) -> None:
    text.set(text=printable(written), parse_math=False, usetex=False)


def _as_label(name: str) -> str:
    """For a legend that the caller makes anew: a zero-width space hides a leading underscore from it."""
    return ("\u200b" if name.startswith("_") else "") + printable(name).replace("$", r"\$")


def _accuracy_by_turn(scores: Scores, component: str) -> list[Point]:
    outcomes = scores.outcomes(component)
    cases, right = np.bincount(outcomes["turn"]), np.bincount(outcomes["turn"], outcomes["correct"])
    enough = max(1, min(_FEWEST_DIALOGS, cases.max(initial=0) // 4))
    return [(float(turn), float(right[turn] / cases[turn])) for turn in np.flatnonzero(cases >= enough)]
