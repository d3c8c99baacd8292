"""Data from outside the challenges: which turns count, and labels that write a placeholder for an unsaid slot."""

import pytest

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.belief import Belief, Goal
from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.errors import JaxdstError
from jaxdst.reports.tables import featured_table
from jaxdst.scoring.placeholders import WithoutPlaceholders
from jaxdst.scoring.score import score
from tests.scoring.examples import DRINKS, dstc1_dialog, label, one_dialog, verdict

TEA = Belief({"drink": {"tea": 1.0}})


def test_words_without_slu_are_scored_on_every_labelled_turn():
    turns = [Turn(asr="tea please"), Turn(asr="yes"), Turn(), Turn("expl-conf(drink=tea)", asr="milk")]
    corpus = one_dialog([label(drink="tea"), label(drink="tea"), None, label(drink="milk")], turns)
    scores, scheduled = score(corpus, [[TEA] * 4]), score(corpus, [[TEA] * 4], schedule=2)
    assert (scores.featured["joint_accuracy"], scheduled.featured["joint_accuracy"]) == (2 / 3, 0)
    assert scores.get("joint", "acc", 2) == 0 and scores.difference(scheduled, "joint", "acc").value == 0
    assert "DSTC2's rules. Schedule 1 counts 3 of 3 labelled turns" in featured_table(scores)
    assert "Schedule 2 counts 1 of 3 labelled turns" in featured_table(scheduled)


def test_the_challenges_feature_schedule_2_and_each_has_its_own_schedules():
    plain, buses = one_dialog([label(drink="tea")]), dstc1_dialog([verdict({})])
    restaurants = Corpus("calls", "dstc2", DRINKS, plain.dialogs)
    assert [score(corpus, [[TEA]]).schedule for corpus in (plain, restaurants, buses)] == [1, 2, 2]
    assert "DSTC1's rules. Schedule 3" in featured_table(score(buses, [[TEA]], schedule=3))
    for schedule in (0, 3):
        with pytest.raises(JaxdstError, match=f"DSTC2's rules have no schedule {schedule}"):
            score(plain, [[TEA]], schedule=schedule)


@pytest.mark.parametrize("ontology", [None, DRINKS])
@pytest.mark.parametrize("written", ["none", "None", "not mentioned", "NOT_MENTIONED", "n/a"])
def test_a_placeholder_is_unsaid_in_labels_and_in_a_track_that_copies_them(written, ontology):
    corpus = one_dialog([label(drink="tea", size=written)], [Turn("", "inform(drink=tea)")], ontology)
    copied = Belief({"drink": {"tea": 1.0}, "size": {written: 1.0}})
    listed = Belief(copied.slots, partitions=(Goal({"drink": "tea", "size": written}, 1.0),))
    for belief in (TEA, copied) if ontology else (TEA, copied, listed):
        scores = score(corpus, [[belief]])
        assert (scores.get("joint", "acc"), scores.get("joint", "l2"), scores.stray_labels) == (1, 0, None)
    assert f"labels of {written.lower()!r} are read as unsaid" in featured_table(scores)


@pytest.mark.parametrize(
    "giving",
    [
        Turn("", [("inform(milk=oat)", 0.9), ("inform(milk=None)", 0.1)]),
        Turn("expl-conf(milk=none)", "affirm()"),
        Turn("request(milk)", asr="None."),
    ],
)
def test_a_placeholder_that_some_hypothesis_gives_is_a_value_of_that_slot(giving):
    corpus = WithoutPlaceholders(
        Corpus.of([Dialog("a", [Turn()], [label(milk="none", size="none")]), Dialog("b", [giving])])
    )
    assert next(iter(corpus)).labels == [label(milk="none")]
    assert list(corpus.unsaid) == [("size", "none")]


def test_a_corpus_without_placeholders_is_read_once_and_left_alone():
    dialogs, passes = list(one_dialog([label(drink="tea"), None])), []
    corpus = Corpus("drinks", "plain", None, lambda labels, asr: passes.append(labels) or iter(dialogs))
    assert next(iter(WithoutPlaceholders(corpus))) is dialogs[0] and passes == [True]
