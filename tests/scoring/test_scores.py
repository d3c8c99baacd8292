"""Intervals, calibration, thresholds and score files."""

import csv
import math

import pytest
from pytest import approx

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.turns import Dialog, Label
from jaxdst.errors import JaxdstError
from jaxdst.scoring.score import score
from tests.scoring.examples import graded, label, one_dialog

COIN = [(0.6 + i / 1000, i % 2 == 0) for i in range(400)]


def test_an_interval_is_seeded_and_as_wide_as_the_binomial():
    scores = score(*graded(COIN))
    assert scores.interval("joint", "acc") == approx((0.451, 0.549), abs=0.008)
    assert scores.interval("joint", "l2") == score(*graded(COIN)).interval("joint", "l2")
    assert scores.interval("joint", "l2") != scores.interval("joint", "l2", seed=1)


def test_whole_dialogs_are_resampled():
    corpus, beliefs = graded(COIN)
    longer = Corpus.of([Dialog(d.id, list(d.turns) * 5, list(d.labels) * 5) for d in corpus])
    interval = score(longer, [turns * 5 for turns in beliefs]).interval("joint", "acc")
    assert interval == approx(score(corpus, beliefs).interval("joint", "acc"))


@pytest.mark.parametrize("stat", ["ece", "roc.v1_eer", "update.acc"])
def test_other_stats_have_intervals(stat):
    scores = score(*graded(COIN))
    low, high = scores.interval("joint", stat)
    assert low < scores.get("joint", stat) < high < low + 0.2


def test_a_difference_is_paired():
    corpus, beliefs = graded(COIN)
    fixed = [[Belief({"drink": {"milk": 1.0}})] if i < 20 and i % 2 else turns for i, turns in enumerate(beliefs)]
    difference = score(corpus, fixed).difference(score(corpus, beliefs), "joint", "acc")
    assert difference == approx((0.025, 0.010, 0.040), abs=0.003)
    with pytest.raises(JaxdstError, match="the same dialogs"):
        score(corpus, beliefs).difference(score(*graded(COIN[:5])), "joint", "acc")


def test_calibration_error_has_ten_bins_of_equal_count():
    # Each bin holds one right case and one wrong, except that both of the most confident are right.
    cases = [(0.52 + 0.05 * (i // 2), i % 2 == 0 or i == 19) for i in range(20)]
    scores = score(*graded(cases))
    assert [(b.cases, b.accuracy) for b in scores.reliability()] == [(2, 0.5)] * 9 + [(2, 1.0)]
    assert scores.featured["joint_ece"] == approx((sum(0.02 + 0.05 * i for i in range(9)) + 0.03) / 10)


def test_the_threshold_is_the_lowest_that_keeps_the_rate():
    scores = score(*graded([(0.95, True), (0.91237, True), (0.8, True), (0.8, False), (0.7, True), (0.6, False)]))
    assert scores.threshold(0.0) == approx((0.9123, 2 / 6, 0.0))
    assert scores.threshold(0.2) == approx((0.7, 5 / 6, 0.2))
    assert score(*graded([(0.9, False), (0.8, True)])).threshold(0.1) is None
    for rate in (5, -0.1, math.nan):
        with pytest.raises(JaxdstError, match="a share from 0 to 1"):
            scores.threshold(rate)


def test_the_roc_curve_has_a_point_for_each_threshold():
    wrong, right = score(*graded([(0.9, True), (0.8, True), (0.8, False), (0.6, False)])).roc_curve()
    assert (wrong.tolist(), right.tolist()) == ([0, 0, 0.5, 1], [0, 0.5, 1, 1])


def test_unknown_rows_are_refused_with_the_known_ones():
    scores = score(*graded(COIN[:2]))
    with pytest.raises(JaxdstError, match=r"no score for 'method'.*goal\.drink"):
        scores.get("method", "acc")
    with pytest.raises(JaxdstError, match=r"no stat 'f1'.*avgp"):
        scores.get("joint", "f1")


@pytest.mark.parametrize("name", ["=1+1", "@SUM(A1)", " -2", "a,=1", "a;+1", "a\t=1", 'a\n"=1'])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_names_never_become_formulas(name, delimiter, tmp_path):
    corpus = Corpus.of(one_dialog([label(**{name: "x"})]), name=name)
    score(corpus, [[Belief({})]]).write_csv(tmp_path / "scores.csv")
    with (tmp_path / "scores.csv").open(newline="") as file:
        rows = list(csv.reader(file, delimiter=delimiter))
    cells = {cell.strip() for row in rows for cell in row}
    assert [cell for cell in cells - {"-"} if cell.startswith(("=", "+", "-", "@"))] == []
    assert delimiter != "," or {len(row) for row in rows} == {6}


def test_the_score_file_escapes_control_characters(tmp_path):
    name = "a\x1b[2J\x00\x9b\u202e"
    corpus = Corpus.of(one_dialog([Label({name: "x"}, [name])]), name=name)
    score(corpus, [[Belief({})]]).write_csv(tmp_path / "scores.csv")
    text = (tmp_path / "scores.csv").read_text("utf-8")
    assert text.replace("\n", "").isprintable() and r"requested.a\x1b[2J\x00\x9b\u202e, acc" in text
