"""A track file says what the tracker said, and its threshold holds for a live bot."""

import json

import numpy as np
import pytest
from pytest import approx

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.belief import Belief, Goal
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.reports.tables import featured_table
from jaxdst.scoring.score import score
from jaxdst.scoring.trackfile import TrackFile, write_trackfile
from tests.scoring.examples import graded, verdict

SLOTS = ("route", "from.desc", "to.desc")
VALUES = tuple("abcdefgh")
ONTOLOGY = Ontology(dict.fromkeys(SLOTS, VALUES[:-1]))  # the last value is outside it
KINDS = [("plain", None), ("plain", ONTOLOGY), ("dstc2", ONTOLOGY), ("dstc1", None)]


def corpus_of(goals, kind, ontology):
    turn = Turn("", "inform(route=a)")
    labels = [verdict({slot: (value,) for slot, value in goal.items()}, SLOTS) for goal in goals]
    dialogs = [Dialog(f"d{index}", [turn], [label]) for index, label in enumerate(labels)]
    return Corpus("calls", kind, ontology, lambda labels, asr: iter(dialogs))


def calibrated(generator, ontology, with_partitions):
    """A belief that holds five values a slot, and a goal drawn from it."""
    slots, unheard, goal = {}, {}, {}
    for slot in SLOTS:
        other, *held = generator.permutation(VALUES)[:6].tolist()
        p = generator.dirichlet([0.08] * 7)
        slots[slot], unheard[slot] = dict(zip(held, p.tolist(), strict=False)), float(p[5])
        if value := [*held, other, None][generator.choice(7, p=p)]:
            goal[slot] = value
    partitions = tuple(Belief(slots).joint(6)) if with_partitions else None
    return Belief(slots, unheard=unheard, partitions=partitions, ontology=ontology), goal


@pytest.mark.parametrize("with_partitions", [False, True])
@pytest.mark.parametrize("open_slots", [False, True])
@pytest.mark.parametrize(("kind", "ontology"), KINDS)
def test_the_threshold_holds_for_the_live_belief(kind, ontology, open_slots, with_partitions, tmp_path):
    generator = np.random.default_rng(0)
    drawn = [calibrated(generator, None if open_slots else ontology, with_partitions) for _ in range(300)]
    corpus = corpus_of([goal for _, goal in drawn], kind, ontology)
    write_trackfile(tmp_path / "t.json", corpus, {f"d{index}": [belief] for index, (belief, _) in enumerate(drawn)})
    scores, trackfile = score(corpus, tmp_path / "t.json"), TrackFile(tmp_path / "t.json", corpus)

    def promise(threshold, answers):
        right = [is_right for is_right, p in answers if p >= threshold.confidence]
        return approx((threshold.confidence, len(right) / len(answers), 1 - np.mean(right)))

    found = scores.threshold(0.35)
    tops = [(belief.joint(1)[0], goal) for belief, goal in drawn]
    assert found == promise(found, [(top.slots == goal, top.probability) for top, goal in tops])
    found = scores.threshold(0.2, scores.slots["route"])
    answers = [(belief.top("route"), goal.get("route")) for belief, goal in drawn]
    assert found == promise(found, [(value == truth, p) for (value, p), truth in answers])
    for dialog, (top, _) in zip(corpus, tops, strict=True):
        assert trackfile.beliefs(dialog)[0].joint(1) == [Goal(top.slots, approx(top.probability))]


def written(belief, kind, ontology, path):
    write_trackfile(path, corpus_of([{}], kind, ontology), {"d0": [belief]})
    return json.loads(path.read_bytes())["sessions"][0]["turns"][0]


@pytest.mark.parametrize("ontology", [None, ONTOLOGY])
def test_no_value_gains_from_unheard_mass(ontology, tmp_path):
    refused = Belief({"route": {"a": 0.09}}, unheard={"route": 0.9}, ontology=ontology)
    assert written(refused, "plain", ontology, tmp_path / "t.json") == refused.to_dstc()
    assert refused.to_dstc()["goal-labels"] == {"route": {"a": 0.09}}


@pytest.mark.parametrize(("unheard", "share"), [(0.9, 0.05), (0.12, 0.02), (0.005, None)])
def test_in_the_challenge_the_values_not_held_get_small_shares(unheard, share, tmp_path):
    belief = Belief({"route": {"a": 0.09}}, unheard={"route": unheard})
    others = dict.fromkeys("bcdefg", share) if share else {}
    assert written(belief, "dstc2", ONTOLOGY, tmp_path / "t.json")["goal-labels"]["route"] == approx(
        {"a": 0.09} | others
    )


@pytest.mark.parametrize(("unheard", "official"), [(0.3, False), (0.005, True)])
def test_a_turn_with_shares_keeps_its_partitions_for_reading_back_alone(unheard, official, tmp_path):
    belief = Belief({"route": {"a": 0.6}}, unheard={"route": unheard}, partitions=(Goal({"route": "a"}, 0.6),))
    assert ("goal-labels-joint" in written(belief, "dstc2", ONTOLOGY, tmp_path / "t.json")) == official
    corpus = corpus_of([{}], "dstc2", ONTOLOGY)
    assert TrackFile(tmp_path / "t.json", corpus).beliefs(next(iter(corpus)))[0].partitions == belief.partitions


def test_a_threshold_that_next_to_nothing_reaches_is_not_offered():
    scores = score(*graded([(0.99, True)] + [(0.9, index % 2 == 0) for index in range(199)]))
    assert scores.threshold() is None and "No confidence threshold is usable" in featured_table(scores)


@pytest.mark.parametrize(("turns", "doubted"), [(19, True), (20, False)])
def test_a_threshold_from_few_turns_is_doubted(turns, doubted):
    assert ("too few to show" in featured_table(score(*graded([(0.9, True)] * turns)))) == doubted
