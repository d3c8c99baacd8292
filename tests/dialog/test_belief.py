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


@pytest.mark.parametrize(
    ("values", "unheard", "top"),
    [
        ({"thai": 0.125}, 0.875, (None, 0.875)),  # refused
        ({"thai": 0.375}, 0.3125, (None, 0.625)),  # likelier than unsaid, and than unheard, but not than both
        ({"thai": 0.5}, 0.25, ("thai", 0.5)),
        ({"thai": 0.375, "greek": 0.375}, 0.25, ("thai", 0.375)),
    ],
)
def test_there_is_no_value_when_none_of_these_is_likelier(values, unheard, top):
    belief = Belief({"food": values, "area": {"north": 1.0}}, unheard={"food": unheard})
    assert belief.top("food") == top
    assert belief.joint(1) == [({"area": "north"} | ({"food": top[0]} if top[0] else {}), top[1])]
    assert sum(goal.probability for goal in belief.joint(9)) == 1
    assert belief.ranked("food")[0] == ("thai", values["thai"])


def test_what_partitions_leave_goes_to_the_goal_without_values():
    thai = Goal({"food": "thai"}, 0.375)
    assert Belief(SLOTS, partitions=(thai, Goal({}, 0.25))).joint() == [({}, 0.625), thai]
    assert Belief(SLOTS, partitions=()).joint() == [({}, 1.0)]


def test_partitions_with_the_same_values_are_one_goal():
    north, both = Goal({"area": "north"}, 0.3125), Goal({"area": "north", "food": "thai"}, 0.375)
    belief = Belief(SLOTS, unheard={"food": 0.3125}, partitions=(both, north, north))
    assert belief.joint() == [(north.slots, 0.625), both]
    assert [goal["score"] for goal in belief.to_dstc()["goal-labels-joint"]] == [0.375, 0.625]


def test_a_track_file_turn_holds_only_the_ontologys_values():
    partitions = (Goal({}, 0.25), Goal({"food": "thai"}, 0.5), Goal({"area": "north"}, 0.25))
    turn = Belief(SLOTS, {"phone": 0.5}, {"none": 1.0}, {"food": 0.0625}, partitions, ONTOLOGY).to_dstc()
    assert turn == {
        "goal-labels": {"food": {"greek": 0.125, "thai": 0.75}},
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


def test_printing_escapes_control_characters():
    name = "a\x1b[2J\n\u202e"
    lines = str(Belief({name: {name: 1.0}}, {name: 1.0}, {name: 1.0})).split("\n")
    assert len(lines) == 3 and all(line.isprintable() and line.endswith(r"a\x1b[2J\n\u202e 1.00") for line in lines)
