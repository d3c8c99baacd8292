"""What all three rule trackers promise as a `Tracker`."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxdst.dialog.ontology import METHODS, Ontology
from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.errors import JaxdstError
from jaxdst.rules import Baseline, Dstc1Baseline, Focus

PIZZA = Ontology({"Size": ["Large", "Small"], "Topping": []}, ["Price"], METHODS)
every_tracker = pytest.mark.parametrize("kind", [Focus, Baseline, Dstc1Baseline])

USER_ACTS = [
    *("inform(size=large)", "inform(SIZE=Small)", "inform(topping=ham)", "inform(Topping=HAM)", "inform(drink=tea)"),
    *("inform(this=dontcare)", "deny(size=large)", "request(price)", "affirm()", "negate()", "reqalts()", "bye()"),
]
SYSTEM_ACTS = ["", "request(size)", "expl-conf(topping=Olive)", "offer(name=x)|inform(price=9)"]
hypotheses = st.tuples(st.lists(st.sampled_from(USER_ACTS), max_size=3).map("|".join), st.floats(0, 1))
turn_lists = st.lists(st.builds(Turn, st.sampled_from(SYSTEM_ACTS), st.lists(hypotheses, max_size=4)), max_size=6)


def after(tracker, *turns):
    state, belief = tracker.init(), None
    for turn in turns:
        state, belief = tracker.step(state, turn)
    return state, belief


@every_tracker
@given(turns=turn_lists, ontology=st.sampled_from([None, PIZZA]))
def test_beliefs_are_probabilities_and_survive_saving_at_every_turn(kind, turns, ontology):
    tracker = kind(ontology)
    state = tracker.init()
    for turn, expected in zip(turns, next(tracker.track([Dialog("call", turns)])), strict=True):
        state, belief = tracker.step(kind(ontology).restore_state(tracker.save_state(state)), turn)
        assert belief == expected
        joint = {index: goal.probability for index, goal in enumerate(belief.partitions or ())}
        for scores in (*belief.slots.values(), belief.method, joint, *[{0: p} for p in belief.requested.values()]):
            assert all(p >= 0.0 for p in scores.values())
            assert sum(scores.values()) <= 1.0 + 1e-12


@every_tracker
def test_neither_a_later_turn_nor_editing_a_belief_changes_a_state(kind):
    tracker = kind()
    state, belief = after(tracker, Turn("", [("inform(size=large)|request(price)", 0.6)]))
    saved = tracker.save_state(state)
    tracker.step(state, Turn("inform(price=9)", "inform(size=small)|request(phone)|bye()"))
    tracker.set(state, "size", "small")
    tracker.clear(state, "size")
    joint = [goal.slots for goal in belief.partitions or ()]
    for part in (belief.slots["size"], belief.slots, belief.requested, belief.method, *joint):
        part.clear()
    assert tracker.save_state(state) == saved


@every_tracker
@pytest.mark.parametrize("ontology", [None, PIZZA])
def test_set_holds_until_a_later_turn_or_clear(kind, ontology):
    tracker = kind(ontology)
    state, _ = after(tracker, Turn("", [("inform(Size=Small)", 0.9)]))
    state, belief = tracker.set(state, " size", "Large")
    assert belief.slots["Size"] == {"Large": 1.0}
    assert belief.joint(1) == [({"Size": "Large"}, 1.0)]
    assert tracker.step(state, Turn("", [("inform(size=Small)", 0.1)]))[1].top("Size")[0] == "Large"
    assert tracker.step(state, Turn("", [("inform(size=Small)", 0.8)]))[1].top("Size")[0] == "Small"
    cleared = tracker.clear(state, "SIZE")[1]
    assert cleared.top("Size") == (None, 1.0)
    assert not cleared.partitions


@every_tracker
def test_an_ontology_fixes_the_slots_and_their_spelling(kind):
    _, belief = after(kind(PIZZA), Turn("", "inform(size=LARGE, drink=tea)|inform(TOPPING=Goat Cheese)"))
    assert belief.slots == {"Size": {"Large": 1.0}, "Topping": {"Goat Cheese": 1.0}}


@pytest.mark.parametrize("kind", [Focus, Baseline])
@pytest.mark.parametrize("first", ["Café  Noir", "café noir"])
def test_other_names_compare_folded_and_stay_as_first_written(kind, first):
    tracker = kind()
    opening = Turn("", [(f"inform(Shop={first})|request(Price)", 0.25), ("inform(shop=CAFÉ NOIR)", 0.25)])
    state, belief = after(tracker, opening, Turn("", "inform(SHOP=CAFE\u0301 noir)|request(price)"))
    expected = {"Shop": {" ".join(first.split()): 1.0}}
    assert (belief.slots, belief.requested) == (expected, {"Price": 1.0})
    assert tracker.set(state, "shop", "Café NOIR")[1].slots == expected


@every_tracker
def test_one_slot_too_many_is_refused_until_another_is_cleared(kind):
    tracker = kind(max_slots=2)
    state, _ = after(tracker, Turn("", "inform(a=1, b=2)"))
    third = Turn("", "inform(A=3, c=3)")
    for attempt in (lambda: tracker.step(state, third), lambda: tracker.set(state, "c", "3")):
        with pytest.raises(JaxdstError, match=r"goal slot 'c'.* has 2; raise max_slots"):
            attempt()
    assert list(tracker.step(tracker.clear(state, "b")[0], third)[1].slots) == ["a", "c"]


def test_requested_slots_have_the_same_limit_and_an_ontology_lifts_it():
    turn = Turn("", "inform(size=large, topping=ham)|request(price)")
    assert len(after(Focus(PIZZA, max_slots=1), turn)[1].slots) == 2
    with pytest.raises(JaxdstError, match="dialog call, turn 1: no room for the requested slot 'b'"):
        list(Focus(max_slots=1).track([Dialog("call", [Turn("", "request(a)"), Turn("", "request(b)")])]))


def test_a_state_is_refused_by_another_rule_tracker():
    with pytest.raises(JaxdstError, match="another tracker"):
        Dstc1Baseline().restore_state(Baseline().save_state(Baseline().init()))


def test_rules_and_simulation_import_no_heavy_library():
    code = "import sys, jaxdst.rules, jaxdst.simulation; print({'jax', 'numpy', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
