"""Everyday conversations. Each line of a `.jsonl` file here has turns, and what the bundled model must then believe."""

import json
from functools import cache
from pathlib import Path

import pytest

import jaxdst
from jaxdst import Turn
from tests.runtime.trackers import after, stepped, tracker_of

CASES = [
    json.loads(line) for path in sorted(Path(__file__).parent.glob("*.jsonl")) for line in path.read_text().splitlines()
]
RANDOM_WEIGHTS = "dynamic, no names"


@cache
def bundled(ontology):
    return jaxdst.load(ontology=json.loads(ontology))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_bundled_model(case):
    _, belief = after(bundled(json.dumps(case["ontology"])), case["turns"])
    for expected in case["expect"]:
        if "top" in expected:
            assert belief.top(expected["slot"])[0] == expected["top"]
        else:
            p = belief.slots.get(expected["slot"], {}).get(expected["value"], 0.0)
            assert expected.get("at_least", 0) <= p <= expected.get("at_most", 1)


@pytest.mark.parametrize("user", [[], "", "silence()", "confirm(drink=cola)", "request(wifi)"])
def test_silence_and_questions_move_no_value_whatever_the_weights(user):
    heard = Turn("request(drink)", [("inform(drink=tea)", 0.6), ("inform(drink=chai)", 0.3)])
    before, now = stepped(tracker_of(RANDOM_WEIGHTS), [heard, Turn("expl-conf(drink=tea)", user)])
    assert now.slots["drink"] == pytest.approx(before.slots["drink"], abs=1e-6)


def test_an_offer_that_only_describes_an_item_is_not_taken():
    def name_after(binding):
        turn = {"system": "offer(name=Roma)", "user": "affirm()", "binding_offers": binding}
        return after(bundled('{"name": []}'), [turn])[1].top("name")[0]

    assert (name_after(True), name_after(False)) == ("Roma", None)


def test_a_dstc2_log_has_such_offers():
    log = {
        "output": {"dialog-acts": [{"act": "offer", "slots": [["name", "Roma"]]}]},
        "input": {"live": {"slu-hyps": [{"slu-hyp": [{"act": "affirm", "slots": []}], "score": 1.0}]}},
    }
    assert after(bundled('{"name": []}'), [log])[1].top("name")[0] is None


def test_the_application_can_set_a_value_that_the_list_rules_out():
    tracker = bundled('{"size": ["small", "large"]}')
    state, belief = tracker.step(tracker.init(), Turn("request(size)", "inform(size=Giant)"))
    assert belief.top("size")[0] is None
    assert tracker.set(state, "size", "Giant")[1].top("size") == ("Giant", 1.0)


@pytest.mark.parametrize(
    ("system", "user"),
    [
        ("reqmore()", "inform(size=giant)"),
        ("expl-conf(size=small)", "affirm()|inform(size=giant)"),
        ("expl-conf(size=small, crust=thin)", "affirm()|inform(size=giant)"),
        ("expl-conf(size=small, crust=thin)", "negate()|inform(size=giant)"),
    ],
)
def test_a_change_to_a_value_that_the_list_lacks_gives_up_the_old_one(system, user):
    turns = [Turn("hello()", [("inform(size=small, crust=thin)", 0.9)]), Turn(system, user)]
    _, belief = after(bundled('{"size": ["small", "large"], "crust": []}'), turns)
    assert belief.unheard["size"] > 0.9
    assert belief.slots["crust"]["thin"] > 0.85
    assert jaxdst.decide(belief, turns).act == "request(size)"
