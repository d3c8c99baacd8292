import pytest

from jaxdst.dialog.belief import Belief, Goal
from jaxdst.dialog.ontology import Ontology

SLOTS = {"food": {"greek": 0.125, "thai": 0.75}, "area": {"north": 0.25}}
ONTOLOGY = Ontology({"food": ["thai", "greek", "irish"], "area": ["south"]})


def test_ranking_counts_the_unsaid():
    belief = Belief(SLOTS)
    assert [belief.top(slot) for slot in ("food", "area", "other")] == [("thai", 0.75), (None, 0.75), (None, 1.0)]
    assert Belief(SLOTS, unheard={"area": 0.5}).unsaid("area") == 0.25


def test_joint_goals_are_the_product_unless_there_are_partitions():
    assert Belief(SLOTS).joint(2) == [Goal({"food": "thai"}, 0.5625), Goal({"food": "thai", "area": "north"}, 0.1875)]
    assert sum(goal.probability for goal in Belief(SLOTS).joint(99)) == pytest.approx(1)
    assert Belief(SLOTS, partitions=(Goal({}, 0.25), Goal({"food": "thai"}, 0.75))).joint(1) == [
        ({"food": "thai"}, 0.75)
    ]


def test_a_track_file_turn_holds_only_the_ontologys_values():
    partitions = (Goal({}, 0.25), Goal({"food": "thai"}, 0.5), Goal({"area": "north"}, 0.25))
    turn = Belief(SLOTS, {"phone": 0.5}, {"none": 1.0}, {"food": 0.0625}, partitions, ONTOLOGY).to_dstc()
    assert turn == {
        "goal-labels": {"food": {"greek": 0.125, "thai": 0.75, "irish": 0.0625}},
        "goal-labels-joint": [{"slots": {"food": "thai"}, "score": 0.5}],
        "method-label": {"none": 1.0},
        "requested-slots": {"phone": 0.5},
    }


def test_printing():
    assert str(Belief({"area": SLOTS["area"]}, {"phone": 1.0})).splitlines() == [
        "area         (not said) 0.75, north 0.25",
        "(requested)  phone 1.00",
    ]
    assert str(Belief({})) == "(nothing said)"
