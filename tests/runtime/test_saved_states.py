"""A saved state under its own tracker, under other models and ontologies, and damaged."""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest

import jaxdst
from jaxdst import JaxdstError, Ontology, Turn
from tests.runtime.trackers import RULES, TOLERANCE, after, bench_of, every_tracker, numbers_of, stepped, tracker_of
from tests.samples import CAFE, distance, random_dialogs

STORED = Path(__file__).parents[1] / "stored"
TURNS = random_dialogs(1, 12, pool=2)[0].turns
SHORT = [
    Turn("request(drink)", [("inform(drink=tea)", 0.6), ("inform(drink=kvass)", 0.3)]),
    Turn("request(size)", [("inform(size=large)|request(wifi)", 0.9)]),
]
GROWN = Ontology(
    {"cup": [], "SEAT": ["inside"], "Size": ["Large"], "drink": ["Kvass", "tea"]},
    ["tip", "wifi", "price"],
    CAFE.methods,
)
# The tracker, its changed settings and its members' seeds.
MODELS = {
    "dynamic": ("dynamic", {"names": False, "use_asr": False}, (0,)),
    "other dynamic": ("dynamic", {"candidates": 6, "units": 2}, (1, 2)),
    "dnn": ("dnn", {}, (0,)),
    "other dnn": ("dnn", {"window": 3, "candidates": 6}, (1, 2)),
    "lsc": ("lsc", {"names": False}, (0,)),
    "sc": ("sc", {"partitions": 8, "candidates": 6}, (1,)),
}


@cache
def loaded(name, ontology=None):
    if name in RULES:
        return RULES[name](ontology)
    tracker, changes, seeds = MODELS[name]
    return jaxdst.load(bench_of(tracker, **changes).trained(*seeds), ontology, max_slots=5)


def believed(tracker, state):
    """The goal's probabilities by folded names, and the requests'."""
    saved = json.loads(tracker.save_state(state))["belief"]
    found = {(slot["name"].lower(), value.lower()): p for slot in saved["slots"] for value, p in slot["values"]}
    found |= {(slot["name"].lower(), None): slot.get("unheard", 0) for slot in saved["slots"]}
    return found | dict(saved["requested"])


def with_keys(order, document):
    if isinstance(document, dict):
        return {key: with_keys(order, document[key]) for key in order(document)}
    return [with_keys(order, each) for each in document] if isinstance(document, list) else document


@every_tracker
@pytest.mark.parametrize("order", [sorted, reversed])
def test_it_goes_on_exactly_whatever_a_store_does_to_the_keys(kind, order):
    tracker = tracker_of(kind)
    saved = json.loads(tracker.save_state(after(tracker, TURNS[:6])[0]))
    state = tracker.restore_state(json.dumps(with_keys(order, saved), indent=1))
    assert stepped(tracker, TURNS[6:], state) == stepped(tracker, TURNS)[6:]


@pytest.mark.parametrize(
    ("old", "new"),
    [("dynamic", "other dynamic"), ("dnn", "other dnn"), ("lsc", "sc"), *[(name, name) for name in RULES]],
)
def test_beliefs_pass_to_another_model_with_more_slots_in_another_order_and_back(old, new):
    old, new = loaded(old), loaded(new, GROWN)
    state, _ = after(old, SHORT)
    moved = new.restore_state(old.save_state(state))
    assert distance(believed(new, moved), believed(old, state)) < TOLERANCE
    assert new.clear(moved, "cup")[1].slots.keys() == GROWN.informable.keys()
    back = old.restore_state(new.save_state(moved))
    assert distance(believed(old, back), believed(old, state)) < TOLERANCE


def test_the_memory_starts_afresh_under_another_model():
    old, new = loaded("dynamic"), loaded("other dynamic", GROWN)
    saved = json.loads(old.save_state(after(old, SHORT)[0]))
    assert new.restore_state(json.dumps(saved)) == new.restore_state(json.dumps(saved | {"memory": None}))


def test_a_trained_model_goes_on_sensibly_from_another_models_belief():
    old, new = jaxdst.load(STORED / "format1/bundled.safetensors", CAFE), jaxdst.load(ontology=GROWN)
    state = new.restore_state(old.save_state(after(old, SHORT)[0]))
    state, belief = new.step(state, Turn("request(seat)", [("inform(seat=inside)", 0.9)]))
    assert belief.joint(1)[0].slots == {"drink": "tea", "Size": "Large", "SEAT": "inside"}
    assert new.step(state, Turn("expl-conf(drink=tea)", "affirm()"))[1].top("drink")[1] > belief.top("drink")[1]
    assert new.step(state, Turn("expl-conf(drink=tea)", "negate()|inform(drink=kvass)"))[1].top("drink")[0] == "Kvass"


@pytest.mark.parametrize("name", [*RULES, "dnn"])
def test_a_slot_can_be_dropped_only_if_it_has_no_value(name):
    old, new = loaded(name), loaded(name, Ontology({"drink": []}))
    state, _ = old.set(after(old, SHORT)[0], "size", "large")
    with pytest.raises(JaxdstError, match="has a value for 'size', which is not one of these slots"):
        new.restore_state(old.save_state(state))
    kept = new.restore_state(old.save_state(old.clear(state, "size")[0]))
    assert believed(new, kept)["drink", "tea"] == pytest.approx(believed(old, state)["drink", "tea"])


def test_slots_with_no_value_make_way_where_there_is_little_room():
    old = loaded("focus", GROWN)
    saved = old.save_state(after(old, SHORT)[0])
    two = jaxdst.load("focus", max_slots=2)
    assert two.step(two.restore_state(saved), Turn())[1].slots.keys() == {"Size", "drink"}
    with pytest.raises(JaxdstError, match="values for 2 slots"):
        jaxdst.load("focus", max_slots=1).restore_state(saved)


@pytest.mark.parametrize("name", ["focus", "dnn"])
def test_lookalikes_stay_apart_or_add_up_where_an_ontology_lacks_them(name):
    old = loaded(name, Ontology({"drink": ["1.1", "1.10"]}))
    state, belief = after(old, [Turn("", [("inform(drink=1.10)", 0.6), ("inform(drink=1.1)", 0.3)])])
    scores, again = belief.slots["drink"], Turn("", [("inform(drink=1.10)", 0.5)])
    assert old.step(old.restore_state(old.save_state(state)), again)[1] == old.step(state, again)[1]
    for new in (loaded(name), loaded(name, Ontology({"drink": []}))):
        found = {key: p for key, p in believed(new, new.restore_state(old.save_state(state))).items() if p}
        assert found == {("drink", max(scores, key=scores.get)): pytest.approx(sum(scores.values()))}


def test_a_models_own_ontology_tells_lookalikes_apart():
    ontology = Ontology({**CAFE.informable, "size": ["1.1", "1.10", "2", "3"]}, CAFE.requestable)
    bench = bench_of("dnn")
    tracker = jaxdst.load(type(bench)(bench.settings, ontology).trained(0), max_slots=3)
    assert tracker.set(tracker.init(), "size", "1.10")[1].top("size")[0] == "1.10"
    assert after(tracker, [Turn("", "inform(size=1.10)")])[1].slots["size"].keys() == {"1.10"}


@pytest.mark.parametrize(("old", "new"), [("focus", "baseline"), ("focus", "dnn"), ("dnn", "lsc"), ("lsc", "focus")])
def test_another_trackers_state_is_refused(old, new):
    with pytest.raises(JaxdstError, match=f"another tracker: '{old}', not '{new}'"):
        loaded(new).restore_state(loaded(old).save_state(loaded(old).init()))


@pytest.mark.parametrize(
    ("saved", "cause"),
    [('{"format": 99}', "format 99; upgrade"), ("", "damaged"), (b"\xff", "damaged"), ({}, "not dict")],
)
def test_what_is_no_state_of_ours_is_refused(saved, cause):
    with pytest.raises(JaxdstError, match=cause):
        loaded("focus").restore_state(saved)


def mutations(document):
    """Every copy that has one part missing, repeated, or replaced."""
    yield from (None, "", "x", -1, 0, 7, 0.99, [], {})
    if isinstance(document, str) and len(document) > 3:
        middle = len(document) // 8 * 4
        yield from (document[:middle], document[:middle] + "/" * 8 + document[middle + 8 :], "////" + document[4:])
    elif isinstance(document, dict):
        for key, part in document.items():
            yield {other: each for other, each in document.items() if other != key}
            yield from (document | {key: changed} for changed in mutations(part))
    elif isinstance(document, list):
        for index, part in enumerate(document):
            for changed in ([], [part, part], *([each] for each in mutations(part))):
                yield document[:index] + changed + document[index + 1 :]


def accepted(tracker, documents):
    """The belief one turn after each document that is not refused."""
    for document in documents:
        try:
            state = tracker.restore_state(json.dumps(document))
        except JaxdstError as error:
            assert "\n" not in str(error)
            continue
        with suppress(JaxdstError):  # A slot that was renamed may take the last row.
            belief = tracker.step(state, SHORT[0])[1]
            assert all(0 <= p <= 1.001 for p in numbers_of(belief).values()), document
            assert all(sum(values.values()) <= 1.001 for values in belief.slots.values()), document
            tracker.restore_state(tracker.save_state(state))
            yield belief


@pytest.mark.parametrize(
    ("old", "new"), [*[(name, name) for name in (*RULES, "dynamic", "dnn", "lsc")], ("lsc", "sc"), ("dnn", "other dnn")]
)
def test_a_damaged_state_is_refused_in_one_line_or_still_a_belief(old, new):
    old, new = loaded(old), loaded(new, None if old == new else GROWN)
    saved = json.loads(old.save_state(after(old, SHORT, old.init({"seat": "inside"}))[0]))
    documents = list(mutations(saved))
    assert 0 < len(list(accepted(new, documents))) < len(documents)


@pytest.mark.parametrize("name", ["dynamic", "dnn", "lsc"])
def test_no_damage_to_the_memory_changes_a_belief(name):
    tracker = loaded(name)
    state, _ = after(tracker, SHORT)
    saved = json.loads(tracker.save_state(state))
    for belief in accepted(tracker, [saved, *(saved | {"memory": each} for each in mutations(saved["memory"]))]):
        assert belief == tracker.step(state, SHORT[0])[1]


@pytest.mark.parametrize("name", ["focus", "baseline", "dynamic", "dnn", "lsc"])
def test_a_damaged_state_of_format_1_is_refused_in_one_line_or_still_a_belief(name):
    tracker = jaxdst.load(name if name in RULES else STORED / f"format1/{name}.safetensors", max_slots=3)
    documents = list(mutations(json.loads((STORED / f"format1/{name}.state.json").read_bytes())))
    assert 0 < len(list(accepted(tracker, documents))) < len(documents) / 2


def test_a_format_1_state_of_sc_passes_to_lsc():
    call = json.loads((STORED / "format1/sc-literal.calls.json").read_bytes())["calls"][0]
    tracker = loaded("lsc")
    found = believed(tracker, tracker.restore_state(json.dumps(call["state"])))
    best = max((key for key in call["saved_belief"] if key.startswith("drink=")), key=call["saved_belief"].get)
    assert found[tuple(best.split("="))] == pytest.approx(call["saved_belief"][best], abs=0.02)
