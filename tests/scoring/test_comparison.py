"""Comparisons of groups of runs."""

import math

import numpy as np
import pytest
from pytest import approx

import jaxdst
from jaxdst import Belief, Comparison, JaxdstError
from jaxdst.scoring.bootstrap import resampled_mean, resamplings
from jaxdst.scoring.scores import Scores
from tests.scoring.examples import DRINKS, graded

DIALOGS, TURNS = 100, 8
DRAWS = next(resamplings(DIALOGS, DIALOGS, 0))[:400]


class Run:
    """As much of `Scores` as a comparison reads, from each dialog's number of right turns."""

    dataset, dialog_ids, schedule = "synthetic", (), 1

    def __init__(self, right):
        self.right = right

    def get(self, component, stat):
        return self.right.mean() / TURNS

    def resamples(self, component, stat, seed):
        return resampled_mean(self.right.astype(float), np.full(DIALOGS, float(TURNS)), DRAWS)


def share_significant(sizes, seed_spread, gain=0.0, trials=300):
    """Dialogs differ in difficulty for all runs alike, and each run has a skill of its own."""
    generator, found = np.random.default_rng(0), 0
    for trial in range(trials):
        ease = generator.uniform(0.3, 0.7, DIALOGS)
        groups = {
            name: [
                Run(generator.binomial(TURNS, np.clip(ease + generator.normal(mean, seed_spread), 0, 1)))
                for _ in range(size)
            ]
            for name, size, mean in zip("ab", sizes, (0.0, gain), strict=True)
        }
        difference = Comparison(groups).difference("b", "a", seed=trial)
        found += difference.low > 0 or difference.high < 0
    return found / trials


@pytest.mark.parametrize("sizes", [(2, 2), (3, 3), (2, 8), (8, 8)])
def test_two_groups_of_one_model_seldom_differ(sizes):
    assert share_significant(sizes, seed_spread=0.08) <= 0.06


def test_single_runs_of_one_model_often_do_and_a_real_gain_is_found():
    assert share_significant((1, 1), seed_spread=0.08) > 0.5
    assert share_significant((5, 5), seed_spread=0.02, gain=0.1, trials=100) > 0.9


CORPUS, _ = graded([(0.9, True)] * 40)


def right_on(count, **options):
    beliefs = [[Belief({"drink": {"tea" if index < count else "milk": 1.0}})] for index in range(40)]
    return jaxdst.score(CORPUS, beliefs, **options)


def test_means_spreads_and_differences():
    comparison = jaxdst.compare(
        CORPUS, {"a": map(right_on, (8, 10, 12)), "b": [right_on(32), right_on(30), right_on(28)]}
    )
    mean, spread, low, high = comparison.summary("a")
    assert (mean, spread) == approx((0.25, 0.05)) and low < right_on(10).interval("joint", "acc").low < mean < high
    assert comparison.difference("b", "a", "joint", "l2").value == approx(-1.0)
    assert comparison.difference("b", "a") == approx([-x for x in np.take(comparison.difference("a", "b"), [0, 2, 1])])
    assert comparison.typical("b") == 1
    rows = [line.split() for line in jaxdst.comparison_table(comparison).splitlines() if line.startswith("b ")]
    assert [(*row[:4], row[7], row[-1]) for row in rows] == [
        ("b", "3", "0.7500", "0.0500", "+0.5000", "better"),
        ("b", "3", "0.5000", "0.1000", "-1.0000", "better"),
    ]


def test_single_runs_say_that_seeds_are_not_counted():
    a, b = right_on(10), right_on(30)
    comparison = jaxdst.compare(CORPUS, {"a": a, "b": [b]})
    assert comparison.difference("b", "a") == b.difference(a, "joint", "acc")
    assert math.isnan(comparison.summary("a").spread)
    assert "do not count seeds" in jaxdst.comparison_table(comparison)
    table = jaxdst.comparison_table(jaxdst.compare(CORPUS, {"a\x1b": a, "b": [a, b]}))
    assert table.endswith("the seed of a single run: a\\x1b.") and "\x1b" not in table


def test_a_run_is_a_track_file_scores_or_a_tracker(tmp_path):
    corpus = jaxdst.Corpus.of(jaxdst.simulate(DRINKS, 10), DRINKS)
    jaxdst.write_trackfile(path := tmp_path / "t.json.gz", corpus, jaxdst.track(corpus, "focus"))
    runs = [path, jaxdst.score(corpus, path), "focus", jaxdst.load("focus", DRINKS)]
    comparison = jaxdst.compare(corpus, {"focus": runs})
    assert all(isinstance(run, Scores) for run in comparison.runs)
    assert comparison.summary("focus", stat="l2")[:2] == approx((runs[1].get("joint", "l2"), 0))
    assert list(jaxdst.compare(corpus, [path, "baseline"]).groups) == ["t", "baseline"]


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ({}, "at least one"),
        ({"a": []}, "'a' has no runs"),
        ({"a": ["x.json", "./x.json"]}, "the same run twice"),
        ({"a": [3]}, "a model is"),
        ([right_on(1)], "need names"),
        ({"a": right_on(1), "b": jaxdst.score(*graded([(0.9, True)]))}, "the same dialogs"),
        ({"a": right_on(1), "b": right_on(1, schedule=2)}, "one schedule"),
    ],
)
def test_refusals(groups, message):
    with pytest.raises(JaxdstError, match=message):
        jaxdst.compare(CORPUS, groups)
