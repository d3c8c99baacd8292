"""The DSTC1 scorer and track format on cases small enough to work out on paper."""

import json
import math

import pytest
from pytest import approx

from jaxdst.dialog.belief import Belief, Goal
from jaxdst.dialog.turns import Turn
from jaxdst.errors import JaxdstError
from jaxdst.scoring.score import score
from jaxdst.scoring.trackfile import TrackFile, write_trackfile
from tests.scoring.examples import dstc1_dialog, verdict


@pytest.fixture
def scored(tmp_path):
    """Scores one turn, given as lists of (slots, score)."""

    def run(goal, **lists):
        turn = {name: {"hyps": [{"slots": slots, "score": p} for slots, p in hyps]} for name, hyps in lists.items()}
        (tmp_path / "t.json").write_text(json.dumps({"sessions": [{"session-id": "d1", "turns": [turn]}]}))
        return score(dstc1_dialog([verdict(goal)]), tmp_path / "t.json")

    return run


def written(belief, path):
    write_trackfile(path, dstc1_dialog([verdict({})]), [("d1", [belief])])
    return json.loads(path.read_text())["sessions"][0]["turns"][0]


def test_stats_with_two_right_values(scored):
    hyps = [({"route": "61a"}, 0.2), ({"route": "54"}, 0.4), ({"route": "61"}, 0.3), ({"route": "9"}, -0.1)]
    scores = scored({"route": ("61", "61a")}, route=hyps)
    stats = [scores.get("route", stat) for stat in ("accuracy", "avgp", "mrr", "l2", "hypcount", "nonempty")]
    assert stats == approx([0, 0.3, 0.5, math.sqrt(2) * 0.5, 4, 1])


@pytest.mark.parametrize(
    ("slots", "p", "right"),
    [
        ({"route": "61a"}, 0.6, 1),
        ({"route": "61a"}, 0.5, 0),  # REST wins ties
        ({"route": "61A"}, 0.6, 0),
        ({"to.desc": "61a"}, 0.6, 0),
        ({"route": "61a", "colour": "red"}, 0.6, 0),
    ],
)
def test_a_group_hypothesis(scored, slots, p, right):
    assert scored({"route": ("61a",)}, route=[(slots, p)]).get("route", "accuracy") == right


@pytest.mark.parametrize(
    ("slots", "right"),
    [
        ({"time.ampm": "pm", "route": 54, "time.hour": "7"}, 1),
        ({"route": "54", "time.hour": 7}, 0),
        ({"route": "54"}, 0),
        ({"route": "54", "time.hour": 7, "time.ampm": "pm", "date.day": "today"}, 0),
        ({}, 0),
    ],
)
def test_a_joint_hypothesis_names_exactly_the_true_groups(scored, slots, right):
    goal = {"route": ("54",), "time": ("hour:7 ampm:pm",)}
    assert scored(goal, joint=[(slots, 0.9)]).get("joint", "accuracy") == right


def test_log_scores_are_refused(scored):
    with pytest.raises(JaxdstError, match=r"t.json: dialog d1, turn 0: .*log scores"):
        scored({"route": ("54",)}, route=[({"route": "54"}, -0.2)])


def test_schedules():
    labels = [verdict({"route": ("54",)}), verdict({"route": ("54",)}, mentioned=()), verdict({}), verdict({})]
    scores = score(dstc1_dialog(labels, [Turn(), Turn(), Turn(restart=True), Turn()]), [[Belief({})] * 4])
    assert [scores.count("route", schedule) for schedule in (1, 2, 3)] == [4, 1, 1]
    assert (scores.count("all", 1), scores.get("all", "acc", 1)) == (36, 34 / 36)


def test_rocbins_set_the_thresholds():
    corpus = dstc1_dialog([verdict({"route": (route,)}) for route in ("1", "54", "54")])
    beliefs = [[Belief({"route": {"54": p}}) for p in (0.6, 0.7, 1.0)]]
    assert [score(corpus, beliefs, bins).get("route", "roc.v2_ca05") for bins in (2, 3, 100)] == [0.0, 0.5, 1.0]
    with pytest.raises(JaxdstError, match="rocbins must be from 2"):
        score(corpus, beliefs, 1)


def test_an_empty_call_scores():
    rows = list(score(dstc1_dialog([]), [[]]).rows())
    assert len(rows) == 429 and all(math.isnan(row.value) for row in rows)


def test_a_turn_lists_each_group_in_its_own_slots(tmp_path):
    belief = Belief({"time": {"hour:7 ampm:pm": 0.6}, "act": {"x": 1.0}}, unheard={"time": 0.3})
    turn = written(belief, tmp_path / "t.json")
    assert turn["time"] == turn["joint"] == {"hyps": [{"slots": {"time.hour": 7, "time.ampm": "pm"}, "score": 0.6}]}
    assert turn["route"] == {"hyps": []} and "act" not in turn
    corpus = dstc1_dialog([verdict({})])
    [read_back] = TrackFile(tmp_path / "t.json", corpus).beliefs(next(iter(corpus)))
    assert read_back.slots == {"time": {"hour:7 ampm:pm": 0.6}}


def test_partitions_are_the_joint_list(tmp_path):
    belief = Belief({"route": {"54": 0.7}}, partitions=(Goal({}, 0.3), Goal({"route": "54", "to.desc": "zoo"}, 0.7)))
    assert written(belief, tmp_path / "t.json")["joint"]["hyps"] == [
        {"slots": {"route": "54", "to.desc": "zoo"}, "score": 0.7}
    ]


def test_a_product_keeps_its_probabilities_and_is_long_enough_that_rest_does_not_lead(tmp_path):
    values = {"best": 0.4, **{f"v{i}": 0.1 for i in range(5)}}
    hyps = written(Belief(dict.fromkeys(["route", "to.desc"], values)), tmp_path / "t.json")["joint"]["hyps"]
    assert hyps[0] == {"slots": {"route": "best", "to.desc": "best"}, "score": approx(0.16)}
    assert len(hyps) > 10 and 1 - sum(hyp["score"] for hyp in hyps) < 0.16


def test_a_dstc2_track_file_is_refused(tmp_path):
    (tmp_path / "t.json").write_text('{"sessions": [{"session-id": "d1", "turns": [{"goal-labels": {}}]}]}')
    with pytest.raises(JaxdstError, match="turn 0: this is a DSTC2 track file"):
        score(dstc1_dialog([verdict({})]), tmp_path / "t.json")
