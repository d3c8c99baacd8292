"""What the converters share, and the beliefs that their turns lead to."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jaxdst
from jaxdst.corpora.converters.hypotheses import probabilities

CASES = [json.loads(line) for line in Path(__file__).with_name("bots.jsonl").read_text("utf-8").splitlines()]


@pytest.fixture(scope="module")
def tracker():
    return jaxdst.load()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_scripted_conversations(tracker, case):
    state = tracker.init()
    for turn in case["turns"]:
        convert, result = (jaxdst.from_lex, turn["lex"]) if "lex" in turn else (jaxdst.from_rasa, turn["rasa"])
        state, belief = tracker.step(state, convert(result, turn["system"], case["intents"]))
    for expected in case["expect"]:
        if "top" in expected:
            assert belief.top(expected["slot"])[0] == expected["top"]
        else:
            probability = belief.slots.get(expected["slot"], {}).get(expected["value"], 0.0)
            assert expected.get("at_least", 0.0) <= probability <= expected.get("at_most", 1.0)


def test_a_change_of_value_beside_other_intents_wins(tracker):
    state = tracker.init()
    for system, size, score in [("request(size)", "large", 1.0), ("request(top)", "small", 0.88)]:
        order = {"name": "Order", "slots": {"size": {"value": {"interpretedValue": size}}}}
        ranking = [(order, score), ({"name": "A"}, 0.61), ({"name": "B"}, 0.55), ({"name": "C"}, 0.4)]
        response = {"interpretations": [{"intent": intent, "nluConfidence": p} for intent, p in ranking]}
        state, belief = tracker.step(state, jaxdst.from_lex(response, system, {"Order": "inform"}))
    assert belief.top("size")[0] == "small"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 100).map(lambda percent: percent / 100), max_size=6))
def test_comparative_scores_become_probabilities_in_the_same_order(scores):
    scores.sort(reverse=True)
    shares = probabilities(scores)
    assert sum(shares) <= 1.0 + 1e-9
    assert all(0.0 <= share <= score for share, score in zip(shares, scores, strict=True))
    assert shares == pytest.approx(sorted(shares, reverse=True))
    if sum(scores) <= 1.0:
        assert shares == scores
