"""The report's plots, as inline SVG."""

import io
import re
from collections.abc import Callable

from matplotlib.figure import Figure

from jaxdst.reports import plots
from jaxdst.reports.html_tables import Trackers, colour, tracker_heads

_SIZE_INCHES = (4.4, 3.5)
_AXES_BOX = (0.14, 0.14, 0.83, 0.77)
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


def joint_goal_plots(trackers: Trackers) -> str:
    """The key is HTML, as a browser has fonts for any name."""
    key = "".join(f"<span>{head}</span>" for head in tracker_heads(trackers))
    figures = (_svg(plot, trackers) for plot in (plots.roc_plot, plots.reliability_plot, plots.accuracy_by_turn_plot))
    return f'<p class="legend">{key}</p><div class="plots">{"".join(figures)}</div>'


def _svg(plot: Callable[..., Figure], trackers: Trackers) -> str:
    figure = Figure(_SIZE_INCHES)
    figure.set_layout_engine("none")  # Fixed margins save drawing everything twice.
    ax = figure.add_axes(_AXES_BOX)
    ax.set_prop_cycle(color=[colour(index) for index in range(len(trackers))])
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#e8e8e8")
    plot(trackers, ax=ax)
    ax.legend_ = None
    file = io.StringIO()
    figure.savefig(file, format="svg", metadata=_NO_METADATA)
    svg = file.getvalue().partition("<svg")[2]
    return f'<svg role="img" aria-label="{ax.get_title()}"{_with_own_ids(svg, plot.__name__)}'


def _with_own_ids(svg: str, prefix: str) -> str:
    """matplotlib's ids are partly random, and partly the same in every figure."""
    numbers: dict[str, int] = {}
    return re.sub(
        r'(?:(?<= id=")|(?<=href="#)|(?<=url\(#))[^")]+',
        lambda match: f"{prefix}{numbers.setdefault(match[0], len(numbers))}",
        svg,
    )
