"""Files that earlier releases wrote keep opening, and keep giving the same beliefs. Never regenerate them."""

import json
from functools import cache
from pathlib import Path

import pytest

import jaxdst
from jaxdst.runtime.model_file import MODEL_FORMAT
from jaxdst.saved_state import STATE_FORMAT

HERE = Path(__file__).parent
TURNS = [
    jaxdst.Turn("request(drink)", [("inform(drink=tea)", 0.6), ("inform(drink=chai)", 0.3)], [("tea please", 0.8)]),
    jaxdst.Turn("expl-conf(drink=tea)", [("negate()|inform(drink=cocoa, size=large)", 0.7), ("affirm()", 0.2)]),
    jaxdst.Turn("impl-conf(size=large)|request(seat)", [("inform(this=dontcare)", 0.5), ("request(wifi)", 0.4)]),
]
"""Each `.state.json` is from after the first two turns, and each `.belief.json` from after the third."""
CALLS = jaxdst.read(HERE / "calls.jsonl")
SAVED_AFTER = 8
"""A `.calls.json` has each call's state and belief after this many turns. Then a slot was set, and the call went on."""


def files(pattern):
    return pytest.mark.parametrize("path", sorted(HERE.glob(pattern)), ids=lambda path: str(path.relative_to(HERE)))


def model_beside(path):
    return path.with_name(f"{path.name.partition('.')[0]}.safetensors")


def probabilities(belief):
    found = {f"{slot}={value}": p for slot, values in belief.slots.items() for value, p in values.items()}
    return found | {f"requested {slot}": p for slot, p in belief.requested.items()} | dict(belief.method)


def everything(belief):
    found = probabilities(belief) | {f"unheard {slot}": p for slot, p in belief.unheard.items()}
    for slots, p in belief.partitions or ():
        key = "goal " + ", ".join(f"{slot}={value}" for slot, value in sorted(slots.items()))
        found[key] = found.get(key, 0.0) + p
    return found


def assert_close(found, expected):
    """Beliefs leave out what is under 1e-5."""
    keys = found.keys() | expected.keys()
    assert {key: found.get(key, 0) for key in keys} == pytest.approx(
        {key: expected.get(key, 0) for key in keys}, abs=1e-4
    )


def believed(tracker, state):
    """Clearing a slot that the call lacks changes nothing."""
    return tracker.clear(state, "cup")[1]


@files("format*/*.state.json")
@pytest.mark.parametrize("sort_keys", [False, True])
def test_a_stored_model_and_state_give_the_stored_beliefs(path, sort_keys):
    name = path.name.partition(".")[0]
    tracker = tracker_for(name if name in ("focus", "baseline") else model_beside(path))
    expected = pytest.approx(json.loads(path.with_name(f"{name}.belief.json").read_text()), abs=1e-4)
    state = tracker.restore_state(json.dumps(json.loads(path.read_bytes()), sort_keys=sort_keys))
    assert probabilities(tracker.step(state, TURNS[-1])[1]) == expected

    fresh = tracker.init()
    for turn in TURNS:
        fresh, belief = tracker.step(fresh, turn)
    assert probabilities(belief) == expected


@cache
def tracker_for(model):
    return jaxdst.load(model, max_slots=3)


@files("format*/*.calls.json")
def test_long_calls_go_as_they_did_from_the_start_and_from_a_stored_state(path, tmp_path):
    """The model is saved again first, in today's format, and so is the state."""
    stored = json.loads(path.read_text("utf-8"))
    jaxdst.TrainedModel.load(model_beside(path)).save(tmp_path / "again")
    tracker = jaxdst.load(tmp_path / "again", CALLS.ontology if stored["ontology"] else None, max_slots=5)
    for dialog, call in zip(CALLS, stored["calls"], strict=True):
        state = tracker.init()
        for turn in dialog.turns[:SAVED_AFTER]:
            state, belief = tracker.step(state, turn)
        assert_close(everything(belief), call["saved_belief"])
        restored = tracker.restore_state(json.dumps(call["state"], sort_keys=True))
        for each in (state, restored, tracker.restore_state(tracker.save_state(restored))):
            each, _ = tracker.set(each, "seat", "terrace")
            for turn in dialog.turns[SAVED_AFTER:]:
                each, belief = tracker.step(each, turn)
            assert_close(everything(belief), call["last_belief"])


@pytest.mark.parametrize(
    ("saved_under", "restored_under"),
    [
        ("bundled", "dynamic-ensemble"),
        ("dynamic-words-ensemble", "dynamic-no-matches"),
        ("lsc-ontology", "lc-nameless"),
    ],
)
def test_a_format_1_state_keeps_its_beliefs_under_another_model_and_more_slots(saved_under, restored_under):
    grown = jaxdst.Ontology(
        {"cup": [], **CALLS.ontology.informable}, ["toilet", "wifi", "price"], CALLS.ontology.methods
    )
    tracker = jaxdst.load(HERE / f"format1/{restored_under}.safetensors", grown)
    for call in json.loads((HERE / f"format1/{saved_under}.calls.json").read_text("utf-8"))["calls"]:
        belief = believed(tracker, tracker.restore_state(json.dumps(call["state"], sort_keys=True)))
        found, expected = everything(belief), call["saved_belief"]
        for slot in CALLS.ontology.informable:
            # The bundled model has more candidates, so its least likely values become unheard.
            lost = [key for key in expected if key.startswith(f"{slot}=") and key not in found]
            assert all(
                expected[key] <= min(p for v, p in belief.slots[slot].items() if v != "dontcare") for key in lost
            )
            expected[f"unheard {slot}"] = expected.get(f"unheard {slot}", 0) + sum(map(expected.pop, lost))
        assert_close(found, expected)


@pytest.mark.parametrize(("state", "model"), [("focus", "dnn"), ("lsc", "dynamic"), ("dnn", "lsc")])
def test_a_format_1_state_of_another_tracker_is_refused(state, model):
    with pytest.raises(jaxdst.JaxdstError, match="another tracker"):
        tracker_for(HERE / f"format1/{model}.safetensors").restore_state(
            (HERE / f"format1/{state}.state.json").read_bytes()
        )


def test_every_format_has_its_files():
    for version in range(1, max(MODEL_FORMAT, STATE_FORMAT) + 1):
        assert len(list(HERE.glob(f"format{version}/*.state.json"))) >= 5
