import io
import subprocess
import sys

import matplotlib
import pytest
from matplotlib.figure import Figure

from jaxdst import plots
from jaxdst.corpora.corpus import Corpus
from jaxdst.scoring.score import score
from tests.scoring.examples import graded

SCORES = score(*graded([(0.9, True), (0.8, True), (0.8, False), (0.6, False)]))
PLOTS = [plots.roc_plot, plots.reliability_plot, plots.accuracy_by_turn_plot]


def drawn_texts(figure):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file := io.StringIO(), format="svg")
    return file.getvalue()


@pytest.mark.parametrize(
    ("plot", "points"),
    [
        (plots.roc_plot, [[0, 0], [0, 0.5], [0.5, 1], [1, 1]]),
        (plots.reliability_plot, [[0.6, 0], [0.8, 0], [0.8, 1], [0.9, 1]]),
        (plots.accuracy_by_turn_plot, [[0, 0.5]]),
    ],
)
def test_a_plot_is_a_figure_of_the_scores(plot, points):
    [ax] = plot({"mine": SCORES}).axes
    assert ax.lines[0].get_xydata().tolist() == points
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["mine"]


@pytest.mark.parametrize("plot", PLOTS)
def test_a_plot_takes_the_callers_axes_and_style_and_changes_no_setting(plot):
    before, figure = dict(matplotlib.rcParams), Figure()
    with matplotlib.rc_context({"lines.linewidth": 7}):
        assert plot({"a": SCORES, "empty": score(Corpus.of([]), [])}, ax=figure.subplots(1, 2)[1]) is figure
    figure.savefig(io.BytesIO(), format="pdf")
    assert figure.axes[1].lines[0].get_linewidth() == 7 and dict(matplotlib.rcParams) == before


@pytest.mark.parametrize(("name", "shown"), [(r"$\bad{$", r"$\bad{$"), ("_mine", "_mine"), ("a\x00b", r"a\x00b")])
def test_names_stay_text_even_in_a_new_legend(name, shown):
    figure = plots.line_plot({name: [(1, 2), (3, 4)]}, name, name, name)
    assert drawn_texts(figure).count(f"{shown}</text>") == 4
    figure.axes[0].legend(loc="upper left")
    assert drawn_texts(figure).count(f"{shown}</text>") == 4


def test_only_plots_import_matplotlib_and_none_imports_pyplot():
    program = """
import sys, jaxdst, jaxdst.commands.score
jaxdst.featured_table, jaxdst.show_dialog, jaxdst.TrackFile, jaxdst.Scores
assert "matplotlib" not in sys.modules
jaxdst.plots.line_plot({"a": [(0, 1)]})
import jaxdst.reports.report
assert not {"matplotlib.pyplot", "jax"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
