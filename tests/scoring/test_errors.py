"""Errors by kind, on dialogs small enough to judge by eye."""

import pytest

import jaxdst
from jaxdst.dialog.belief import Belief, Goal
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Turn
from jaxdst.scoring.score import score
from tests.scoring.examples import DRINKS, dstc1_dialog, label, one_dialog, verdict


def believes(**goal):
    return Belief({slot: {value: 0.9} for slot, value in goal.items() if value})


def says(value, **options):
    return Turn("request(drink)", [("null()", 0.8), (f"inform(this={value})", 0.2)], **options)


@pytest.mark.parametrize(
    ("turns", "truths", "answer", "kind"),
    [
        ([says("milk")], ["tea"], "milk", "never_heard"),
        ([says("milk")], ["tea"], None, "never_heard"),
        ([says("milk"), says("milk")], ["milk", "tea"], "milk", "never_heard"),
        ([says("tea"), says("milk", restart=True)], ["tea", "tea"], None, "never_heard"),
        ([says("milk"), says("tea")], ["milk", "tea"], "Milk", "missed_change"),
        ([says("milk"), Turn()], ["milk", ()], "milk", "missed_change"),
        ([says("milk"), says("tea", restart=True)], ["milk", "tea"], "milk", "wrong_value"),
        ([says("dontcare")], ["dontcare"], None, "dontcare"),
        ([says("dontcare")], [()], "dontcare", "dontcare"),
        ([says("milk")], [()], "milk", "spurious"),
        ([says("chai")], [("tea", "chai")], None, "no_value"),
        ([Turn("expl-conf(drink=tea)", "affirm()")], ["tea"], None, "no_value"),
        ([says("TEA")], ["tea"], "milk", "wrong_value"),
        ([Turn(asr="Tea, please")], ["tea"], None, "no_value"),
        ([Turn(asr="tee please")], ["tea"], None, "never_heard"),
    ],
)
def test_each_kind(turns, truths, answer, kind):
    corpus = one_dialog([label(drink=truth) for truth in truths], turns)
    scores = score(corpus, [[*(believes(drink=truth) for truth in truths[:-1]), believes(drink=answer)]])
    assert [error[:4] for error in scores.errors()] == [("d1", len(turns) - 1, "drink", kind)]
    assert {name: count for name, count in scores.error_counts().items() if count} == {kind: 1}


def test_what_is_heard_or_labelled_later_does_not_count():
    corpus = one_dialog([label(drink="tea"), label(drink="milk")], [says("milk"), says("tea")])
    assert [error.kind for error in score(corpus, [[believes(drink="milk")] * 2]).errors()] == ["never_heard"]
    corpus = one_dialog([label(drink="tea"), label(drink="milk")], [says("tea"), says("milk")])
    assert [error.kind for error in score(corpus, [[believes(drink="milk")] * 2]).errors()] == ["wrong_value"]


def test_errors_are_those_of_the_joint_list_in_the_ontologys_spelling():
    belief = Belief({"drink": {"café": 1.0}}, partitions=(Goal({"size": "large"}, 0.9),))
    scores = score(one_dialog([label(drink="CAFÉ", crust="thin")], [says("café")], DRINKS), [[belief]])
    assert [error[2:] for error in scores.errors()] == [
        ("drink", "no_value", None, ("Café",)),
        ("size", "spurious", "large", ()),
    ]
    lines = [line.split() for line in jaxdst.featured_table(scores).splitlines()]
    assert ["a", "spurious", "value", "1", "50%"] in lines


def test_values_that_the_ontology_lists_apart_are_scored_apart():
    corpus = one_dialog([label(drink="1.10")] * 2, [says("1.1"), says("1.10")], Ontology({"drink": ["1.1", "1.10"]}))
    scores = score(corpus, [[believes(drink="1.1"), believes(drink="1.10")]])
    assert scores.errors() == [("d1", 0, "drink", "never_heard", "1.1", ("1.10",))]
    assert scores.get("joint", "acc") == 0.5


def test_dstc1_has_kinds():
    corpus = dstc1_dialog([verdict({"route": ("54",)})] * 3, [Turn("", "inform(route=54)")] * 3)
    beliefs = [believes(route="61a"), Belief({"route": {"54": 0.2}}), believes(route="54", date="day:today")]
    assert [error.kind for error in score(corpus, [beliefs]).errors()] == ["wrong_value", "no_value", "spurious"]


def test_every_wrong_joint_goal_has_an_error_and_no_right_one_has():
    corpus = jaxdst.Corpus.of(jaxdst.simulate(DRINKS, 60), DRINKS)
    scores = jaxdst.score(corpus, jaxdst.track(corpus, "baseline"))
    cases = scores.outcomes()
    wrong = zip(cases["dialog"][~cases["correct"]], cases["turn"][~cases["correct"]], strict=True)
    places = {error[:2] for error in scores.errors()}
    assert places == {(scores.dialog_ids[dialog], turn) for dialog, turn in wrong} and len(places) > 20
