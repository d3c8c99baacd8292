"""A prior for one call."""

from functools import cache

import pytest

import jaxdst
from jaxdst import JaxdstError, Turn

SHOP = {"branch": ["North", "South", "East"], "size": ["small", "large"], "day": ["monday", "friday", "sunday"]}
every_tracker = pytest.mark.parametrize("name", ["focus", "baseline", "bundled", "dnn", "sc"])
DOUBTFUL = Turn("request(branch)", [("inform(branch=south)", 0.36), ("inform(branch=north)", 0.33)])
CLEAR = Turn("request(branch)", [("inform(branch=east)", 0.95)])
OTHER_SLOT = Turn("request(size)", [("inform(size=large)", 0.9)])


@cache
def loaded(name):
    if name in ("dnn", "sc"):
        passes = {"shared_epochs": 15} if name == "dnn" else {}
        name = jaxdst.train(jaxdst.simulate(SHOP, 300), name, names=False, **passes).model
    return jaxdst.load(name, SHOP)


def branches(tracker, state, *turns):
    for turn in turns:
        state, belief = tracker.step(state, turn)
    return belief.slots["branch"]


def best(scores):
    return max(scores, key=scores.get)


@every_tracker
@pytest.mark.parametrize("before", [(), (OTHER_SLOT, OTHER_SLOT)])
def test_it_tips_a_doubtful_answer_and_yields_to_a_clear_one(name, before):
    tracker = loaded(name)
    primed = tracker.init(prior={"branch": "north"})
    assert best(branches(tracker, tracker.init({"branch": "south"}), *before, DOUBTFUL)) == "South"
    assert best(branches(tracker, primed, *before, DOUBTFUL)) == "North"
    assert best(branches(tracker, primed, *before, CLEAR)) == "East"


@every_tracker
def test_it_is_the_first_belief(name):
    tracker = loaded(name)
    _, belief = tracker.clear(tracker.init({" BRANCH": {"north": 0.7, "east": 0.1}, "size": "large"}), "day")
    assert belief.top("branch") == ("North", pytest.approx(0.7, abs=1e-3))
    assert belief.top("size") == ("large", pytest.approx(0.6, abs=1e-3))


@every_tracker
def test_even_a_certain_prior_can_be_overturned(name):
    tracker = loaded(name)
    assert best(branches(tracker, tracker.init({"branch": {"north": 1}}), CLEAR, CLEAR, CLEAR)) == "East"


@every_tracker
def test_a_restart_goes_back_to_it_after_set_clear_and_saving(name):
    tracker = loaded(name)
    primed = tracker.init({"branch": "north"})
    state, _ = tracker.clear(tracker.set(tracker.step(primed, CLEAR)[0], "size", "small")[0], "branch")
    state = tracker.restore_state(tracker.save_state(state))
    again = Turn(DOUBTFUL.system, DOUBTFUL.user, restart=True)
    assert tracker.step(state, again)[1] == tracker.step(primed, DOUBTFUL)[1]


def test_an_empty_prior_is_none():
    tracker = loaded("focus")
    assert tracker.init({}) == tracker.init({"branch": {}}) == tracker.init({"branch": {"north": 0}}) == tracker.init()


@pytest.mark.parametrize(
    ("prior", "cause"),
    [
        ("north", "a prior is a dict"),
        ({"shop": "north"}, "'shop' is not one of the tracker's slots"),
        ({3: "north"}, "not a slot name"),
        ({"branch": "north", "Branch": "east"}, "differ only in case"),
        ({"branch": None}, "a value is a text"),
        ({"branch": ["north"]}, "the slot holds one value"),
        ({"branch": "west"}, "'west' is not one of the values of 'branch'"),
        ({"branch": {"north": 0.5, "west": 0.2}}, "'west' is not one of the values of 'branch'"),
        ({"branch": {" ": 0.5}}, "a value is a text"),
        *[({"branch": {"north": p}}, "from 0 to 1") for p in (70, -0.1, "0.7", True, float("nan"))],
        ({"branch": {"north": 0.7, "east": 0.6}}, "totals 1.3"),
    ],
)
def test_a_bad_prior_is_named(prior, cause):
    with pytest.raises(JaxdstError, match=cause):
        loaded("focus").init(prior)


def test_it_takes_dontcare_lookalikes_and_any_value_of_an_open_slot():
    tracker = jaxdst.load("focus", {"day": ["monday"], "name": [], "grade": ["A", "a"], "size": ["small"]})
    _, belief = tracker.clear(tracker.init({"day": "dontcare", "name": "ann", "grade": "A"}), "size")
    assert [belief.top(slot)[0] for slot in ("day", "name", "grade")] == ["dontcare", "ann", "A"]
