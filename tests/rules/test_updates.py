"""Each rule, on turns small enough to work out by hand."""

import pytest
from pytest import approx

from jaxdst.dialog.belief import Goal
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.rules import Baseline, Dstc1Baseline, Focus
from jaxdst.rules.focus import MAX_VALUES
from jaxdst.rules.requests import RequestState, update_requests


def last_belief(tracker, *turns):
    return next(tracker.track([Dialog("call", turns)]))[-1]


def heard(*hypotheses, system=""):
    return Turn(system, hypotheses)


def test_focus_updates_a_slot_it_has_met_twice():
    first, second = heard(("inform(size=large)", 0.6)), heard(("inform(size=small)", 0.5))
    assert last_belief(Focus(), first).slots == {"size": {"large": 0.6}}
    assert last_belief(Focus(), first, second).slots["size"] == approx({"large": 0.15, "small": 0.75})


def test_focus_rescales_evidence_that_totals_over_one():
    belief = last_belief(Focus(), heard(("inform(size=large)", 0.9), ("inform(size=small)", 0.6)))
    assert belief.slots["size"] == approx({"large": 0.6, "small": 0.4})


@pytest.mark.parametrize("kind", [Focus, Baseline])
@pytest.mark.parametrize(
    ("system", "user", "slots"),
    [
        ("request(size)", "inform(this=dontcare)", {"size": {"dontcare": 1.0}}),
        ("request(size)|expl-conf(crust=thin)", "inform(this=dontcare)", {"size": {"dontcare": 1.0}}),
        ("select(size=large)|select(size=small)", "inform(this=dontcare)", {}),
        ("expl-conf(size=large)", "inform(this=dontcare)", {}),
        ("expl-conf(size=large)", "affirm()", {"size": {"large": 1.0}}),
        ("expl-conf(size=large)", "affirm()|inform(size=small)", {"size": {"small": 1.0}}),
        ("impl-conf(size=large)", "affirm()", {}),
        ("", "deny(size=large)|confirm(crust=thin)", {}),
    ],
)
def test_what_counts_as_evidence(kind, system, user, slots):
    assert last_belief(kind(), Turn(system, user)).slots == slots


def test_focus_forgets_the_least_likely_values_and_follows_the_latest():
    tracker = Focus()
    state, sizes = tracker.init(), []
    for index in range(10_000):
        state, belief = tracker.step(state, heard((f"inform(code=v{index:05})", 0.8), ("request(code)", 0.1)))
        if index in (1_999, 9_999):
            sizes.append(len(tracker.save_state(state)))
    assert list(belief.slots["code"]) == [f"v{index:05}" for index in range(10_000 - MAX_VALUES, 10_000)]
    assert belief.top("code") == ("v09999", approx(0.96))
    assert sizes[0] == sizes[1]


def test_a_request_adds_up_twice_until_the_system_answers():
    asks = heard(("request(price)|request(price)", 0.2))
    assert last_belief(Focus(), asks).requested == {"price": 0.2}
    assert last_belief(Focus(), asks, asks).requested == approx({"price": 0.6})
    assert last_belief(Focus(), asks, asks, asks, asks).requested == {"price": 1.0}
    assert last_belief(Focus(), asks, heard(system="inform(Price=9)")).requested == {"price": 0.0}
    assert last_belief(Focus(), asks, heard(*asks.user, system="inform(price=9)")).requested == {"price": 0.2}


def test_method_none_comes_first_and_keeps_its_first_score():
    first = heard(("inform(size=large)", 0.5), ("", 0.5))
    assert list(last_belief(Focus(), first).method.items()) == [("none", 0.5), ("byconstraints", 0.5)]
    belief = last_belief(Focus(), first, heard(("reqalts()", 0.6), ("", 0.4)))
    assert belief.method == approx({"none": 0.5 / 1.3, "byconstraints": 0.2 / 1.3, "byalternatives": 0.6 / 1.3})


def test_requests_and_methods_are_those_of_the_ontology():
    turn = heard(("request(price)|request(fax)|bye()", 0.7), ("reqalts()", 0.3))
    before = RequestState()
    listed = update_requests(before, turn, Ontology({"size": []}, ["Price"], ["Finished"]))
    assert (listed.requested, listed.method) == ({"Price": 0.7}, {"Finished": 0.7})
    assert update_requests(before, turn, Ontology({"size": []})) == RequestState() == before


def test_baseline_keeps_the_best_single_turn_and_gives_ties_to_the_newer():
    large = heard(("inform(size=large)", 0.25), ("hello()|inform(size=large)", 0.25))
    assert last_belief(Baseline(), large, heard(("inform(size=small)", 0.4))).slots == {"size": {"large": 0.5}}
    assert last_belief(Baseline(), large, heard(("inform(size=small)", 0.5))).slots == {"size": {"small": 0.5}}


def test_baseline_joint_is_the_geometric_mean_of_the_likely_slots():
    turns = [heard(("inform(drink=tea)", 0.4)), heard(("inform(size=large)", 0.64)), Turn("", "inform(crust=thin)")]
    assert last_belief(Baseline(), turns[0]).partitions == ()
    assert last_belief(Baseline(), *turns).partitions == (Goal({"size": "large", "crust": "thin"}, approx(0.8)),)


def test_dstc1_baseline_reads_any_act_of_the_first_hypothesis_verbatim():
    belief = last_belief(
        Dstc1Baseline(),
        heard(("inform(route=61C)", 0.2), ("inform(route=28x)", 0.7)),
        heard(("inform(route=54)", 0.2)),
        heard(),
        heard(("deny(to.desc=The  Zoo)|inform(this=dontcare)|request(slot=date)", 0.6)),
    )
    assert belief.slots == {"route": {"61C": 0.2}, "to.desc": {"The  Zoo": 0.6}}
    assert belief.partitions == (Goal({"route": "61C", "to.desc": "The  Zoo"}, approx(0.4)),)
