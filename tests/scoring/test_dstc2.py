"""The DSTC2 scorer on cases small enough to work out on paper."""

import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.belief import Belief, Goal
from jaxdst.dialog.turns import Dialog, Label, Turn
from jaxdst.errors import JaxdstError
from jaxdst.scoring.score import score
from tests.scoring.examples import DRINKS, graded, label, one_dialog


def figures(scores, component, *stats, **row):
    return [scores.get(component, stat, **row) for stat in stats]


def test_stats_of_one_slot():
    scores = score(one_dialog([label(drink="tea")]), [[Belief({"drink": {"milk": 0.5, "tea": 0.3}})]])
    stats = figures(scores, "goal.drink", "acc", "l2", "l2.binary", "avgp", "neglogp", "mrr")
    assert stats == approx([0, 0.49 + 0.25 + 0.04, 0.98, 0.3, -math.log(0.3), 0.5])


def test_a_value_beats_unsaid_in_a_tie():
    assert score(one_dialog([label(drink="tea")]), [[Belief({"drink": {"tea": 0.5}})]]).get("joint", "acc") == 1


def test_acceptable_values_count_as_one():
    corpus = one_dialog([label(drink=("tea", "chai"), size="small")] * 2)
    first = Belief({"drink": {"milk": 0.4, "tea": 0.3, "chai": 0.2}, "size": {"small": 1.0}})
    second = Belief({"drink": {"chai": 0.9, "tea": 0.1}, "size": {"small": 1.0}})
    scores = score(corpus, [[first, second]])
    for component in ("goal.drink", "goal.joint"):
        assert figures(scores, component, "acc", "avgp", "mrr", "l2") == approx([0.5, 0.75, 0.75, 0.42 / 2])


def test_moving_between_acceptable_values_is_no_update():
    beliefs = [Belief({"drink": {value: 1.0}}) for value in ("tea", "chai", "milk")]
    scores = score(one_dialog([label(drink=("tea", "chai"))] * 3), [beliefs])
    assert figures(scores, "goal.drink", "update.acc", "update.prec") == [1.0, 0.5]


shares = st.lists(st.integers(0, 20), min_size=3, max_size=3).filter(any).map(lambda xs: [x / sum(xs) for x in xs])


@given(
    shares,
    shares,
    st.sampled_from([{}, {"drink": "a"}, {"drink": ("a", "b"), "size": "b"}, {"drink": ("a", "b")}, {"size": "c"}]),
)
def test_the_product_of_slots_scores_as_its_full_list(drink, size, goal):
    slots = {"drink": dict(zip("ab", drink, strict=False)), "size": dict(zip("ab", size, strict=False))}
    options = [zip(["a", "b", None], scores, strict=True) for scores in (drink, size)]
    listed = [
        Goal({slot: value for slot, value in (("drink", d), ("size", s)) if value}, p * q)
        for (d, p), (s, q) in itertools.product(*options)
    ]
    scores = score(one_dialog([label(**goal)]), [[Belief(slots, partitions=tuple(listed))]])
    stats = ("l2", "avgp", "neglogp")
    assert figures(scores, "goal.joint", *stats) == approx(figures(scores, "goal.joint_independent", *stats))


def test_a_joint_list_counts_at_the_turns_that_have_one():
    slots = {"drink": {"tea": 1.0}}
    scores = score(one_dialog([label(drink="tea")] * 2), [[Belief(slots, partitions=()), Belief(slots)]])
    assert (scores.get("goal.joint", "acc"), scores.get("goal.joint_independent", "acc")) == (0.5, 1.0)


def test_names_compare_after_folding():
    corpus = one_dialog([label(Drink="CAFE\u0301  latte")])
    assert score(corpus, [[Belief({"DRINK ": {"café latte": 1.0}})]]).get("goal.Drink", "acc") == 1


def test_a_slot_that_only_the_track_names_makes_the_joint_goal_wrong():
    scores = score(one_dialog([label(drink="tea")]), [[Belief({"drink": {"tea": 1.0}, "size": {"small": 0.9}})]])
    assert [scores.get(name, "acc") for name in ("goal.drink", "goal.size", "goal.joint")] == [1, 0, 0]


def test_unlabelled_turns_are_no_cases_but_still_start_schedule_2():
    corpus = one_dialog([None, label(drink="tea")], [Turn("request(drink)", "inform(this=tea)"), Turn()])
    scores = score(corpus, [[Belief({}), Belief({"drink": {"tea": 1.0}})]])
    assert (scores.count("joint", schedule=1), scores.count("joint", 2), scores.get("joint", "acc")) == (1, 1, 1)
    assert list(scores.featured) == ["joint_accuracy", "joint_l2", "joint_roc", "joint_ece"]


def test_a_request_counts_until_the_system_answers_it():
    turns = [Turn(), Turn("", "request(price)"), Turn("reqmore()"), Turn("inform(price=3)")]
    labels = [Label({}, requested) for requested in ((), ("price",), ("price",), ())]
    beliefs = [Belief({}, {"price": p}) for p in (0.0, 0.5, 0.2, 0.0)]
    scores = score(one_dialog(labels, turns), [beliefs], schedule=2)
    assert scores.count("requested.price") == 2
    assert figures(scores, "requested.all", "acc", "l2") == approx([0.5, (0.5 + 1.28) / 2])


def test_scheme_b_carries_back_the_goal_that_was_not_refused():
    turns = [Turn(), Turn(), Turn("canthelp(drink=milk)"), Turn()]
    labels = [label(), label(size="small"), label(drink="milk", size="small"), label(drink="tea", size="small")]
    scores = score(one_dialog(labels, turns), [[Belief({"drink": {"tea": 1.0}, "size": {"small": 1.0}})] * 4])
    assert [scores.get("joint", "acc", 1, scheme) for scheme in "ab"] == [0.25, 1.0]


def test_a_restart_begins_schedule_2_scheme_b_and_updates_anew():
    turns = [Turn("", "inform(size=small)"), Turn(restart=True), Turn("", "inform(drink=tea)")]
    corpus = one_dialog([label(size="small"), label(), label(drink="tea")], turns)
    small = Belief({"size": {"small": 1.0}})
    scores = score(corpus, [[small, Belief({}), Belief({"drink": {"tea": 1.0}})]], schedule=2)
    assert (scores.count("goal.size"), scores.count("joint")) == (1, 2)
    assert scores.get("joint", "acc", 1, "b") == approx(2 / 3)
    stale = score(corpus, [[small, small, small]])
    assert stale.get("goal.size", "update.prec", 1) == 0.5


def test_roc_points_end_at_the_first_case_of_a_tie():
    scores = score(*graded([(0.9, True), (0.9, True), (0.8, False), (0.7, True), (0.6, False)]))
    assert figures(scores, "joint", "roc.v2_ca05", "roc.v1_ca20", "roc.v1_eer") == approx([1 / 3, 0.6, 0.4])


def test_slots_named_like_pooled_rows_keep_their_own():
    scores = score(one_dialog([label(joint="x", all="y")]), [[Belief({"joint": {"x": 1.0}})]])
    assert [scores.get(name, "acc", 1) for name in ("goal.[joint]", "goal.[all]", "goal.all", "joint")] == [
        1,
        0,
        0.5,
        0,
    ]


@pytest.mark.parametrize("ontology", [None, DRINKS])
@pytest.mark.parametrize("lengths", [[], [0], [1], [2], [0, 1, 0]])
def test_tiny_sets_score(lengths, ontology, tmp_path):
    dialogs = [Dialog(str(i), [Turn()] * n, [Label({}, (), "none")] * n) for i, n in enumerate(lengths)]
    scores = score(Corpus.of(dialogs, ontology), [[Belief({}, partitions=())] * n for n in lengths], schedule=2)
    scores.write_csv(tmp_path / "scores.csv")
    accuracy = "1.0000000" if sum(lengths) else "-"
    assert f"goal.joint, acc, 1, a, {sum(lengths)}, {accuracy}\n" in (tmp_path / "scores.csv").read_text()
    assert all(map(math.isnan, [*scores.featured.values(), *scores.interval("joint", "acc")]))
    assert scores.threshold() is None


def test_a_corpus_without_labels_is_refused():
    with pytest.raises(JaxdstError, match="no turn has a label"):
        score(Corpus.of([Dialog("d1", [Turn()])]), [[Belief({})]])
