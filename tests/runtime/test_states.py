"""States in a live system: kept, saved, shared between threads, and changed by the application."""

import logging
from concurrent.futures import ThreadPoolExecutor

import jax
import pytest

from jaxdst.dialog.turns import Turn
from jaxdst.errors import JaxdstError
from jaxdst.runtime.model_file import TrainedModel
from jaxdst.runtime.tracker import LearnedTracker
from tests.runtime.trackers import (
    DIALOGS,
    LEARNED,
    MAX_SLOTS,
    RULES,
    TOLERANCE,
    WITHOUT_ONTOLOGY,
    after,
    bench_of,
    every_learned_tracker,
    every_tracker,
    gap,
    numbers_of,
    stepped,
    tracker_of,
)
from tests.samples import CAFE, distance, random_dialogs

TURNS = random_dialogs(1, 12)[0].turns
CERTAIN = 0.999


def beside(belief, slot):
    """What a belief holds about all but one slot, and not jointly."""
    return {key: p for key, p in numbers_of(belief).items() if isinstance(key, tuple) and key[0] != slot}


def displaced(tracker, belief):
    """Setting a slot adds a root to the partitions that take the value, so a full list loses its least likely."""
    partitions = isinstance(tracker, LearnedTracker) and belief.partitions
    return partitions[-1].probability if partitions and len(partitions) == tracker.model.settings.partitions else 0.0


@every_tracker
def test_nothing_changes_a_state(kind):
    tracker = tracker_of(kind)
    first = tracker.save_state(tracker.init())
    state, belief = after(tracker, TURNS)
    saved = tracker.save_state(state)
    tracker.step(state, Turn("", "inform(drink=kvass, cup=mug)|request(toilet)"))
    tracker.set(state, "size", "enormous")
    tracker.clear(state, "drink")
    for part in (*belief.slots.values(), belief.slots, belief.requested, belief.method, belief.unheard):
        part.clear()
    with pytest.raises(AttributeError):
        state.owner = "another"
    assert (tracker.save_state(state), tracker.save_state(tracker.init())) == (saved, first)


@every_tracker
def test_saving_and_restoring_at_every_turn_changes_nothing(kind):
    tracker = tracker_of(kind)
    state = tracker.init()
    for turn, expected in zip(TURNS, stepped(tracker, TURNS), strict=True):
        state, belief = tracker.step(tracker.restore_state(tracker.save_state(state).decode()), turn)
        assert belief == expected


def test_a_conversation_moves_to_a_tracker_loaded_from_the_model_file_and_compiles_nothing(tmp_path, caplog):
    tracker = tracker_of("dnn")
    tracker.model.save(tmp_path / "model")
    other = LearnedTracker(TrainedModel.load(tmp_path / "model"), max_slots=MAX_SLOTS)
    with jax.log_compiles(), caplog.at_level(logging.WARNING):
        other.init()
        assert "Compiling" in caplog.text
        caplog.clear()
        state = other.restore_state(tracker.save_state(after(tracker, TURNS[:6])[0]))
        assert stepped(other, TURNS[6:], state) == stepped(tracker, TURNS)[6:]
        other.clear(other.set(state, "cup", "mug")[0], "drink")
    assert not caplog.text


@every_learned_tracker
def test_no_turn_compiles(kind, caplog):
    tracker = tracker_of(kind)
    tracker.init()
    with jax.log_compiles(), caplog.at_level(logging.WARNING):
        state, _ = after(tracker, [*TURNS, Turn(), Turn("shrug()", "inform(cup=mug)|request(toilet)")])
        tracker.clear(tracker.set(state, "size", "enormous")[0], "drink")
    assert not caplog.text


def test_a_state_is_not_stepped_under_other_weights_other_slots_or_another_tracker():
    tracker = tracker_of("dnn")
    state, _ = after(tracker, TURNS)
    for other in (
        LearnedTracker(bench_of("dnn").trained(1), max_slots=MAX_SLOTS),
        LearnedTracker(tracker.model, max_slots=MAX_SLOTS + 1),
        LearnedTracker(tracker.model, CAFE),
        tracker_of("focus"),
    ):
        with pytest.raises(JaxdstError, match=r"another model.*restore_state"):
            other.step(state, TURNS[0])
        with pytest.raises(JaxdstError, match="another model"):
            other.set(state, "drink", "tea")


@every_tracker
def test_threads_share_a_tracker_and_a_state(kind):
    tracker = tracker_of(kind)
    state, _ = after(tracker, TURNS)
    expected = [stepped(tracker, dialog.turns, state) for dialog in DIALOGS]
    batch = list(tracker.track(DIALOGS))
    with ThreadPoolExecutor(4) as threads:
        batches = [threads.submit(lambda: list(tracker.track(DIALOGS))) for _ in range(2)]
        assert list(threads.map(lambda dialog: stepped(tracker, dialog.turns, state), DIALOGS)) == expected
    assert all(gap(*pair) < TOLERANCE for future in batches for pair in zip(future.result(), batch, strict=True))


@every_tracker
@pytest.mark.parametrize("value", ["tea", "never heard", "dontcare"])
def test_set_makes_a_slot_certain_and_leaves_the_others(kind, value):
    tracker = tracker_of(kind)
    for dialog in random_dialogs(8, 8):
        state, before = after(tracker, dialog.turns)
        _, belief = tracker.set(state, "drink", value)
        assert belief.top("drink")[0] == value
        assert belief.top("drink")[1] > CERTAIN
        assert distance(beside(belief, "drink"), beside(before, "drink")) < 1 - CERTAIN + displaced(tracker, before)


@every_tracker
def test_clear_makes_a_slot_unsaid_and_leaves_the_others(kind):
    tracker = tracker_of(kind)
    for dialog in random_dialogs(8, 8):
        state, before = after(tracker, dialog.turns)
        _, belief = tracker.clear(state, "drink")
        assert belief.unsaid("drink") == pytest.approx(1.0, abs=1e-6)
        assert distance(beside(belief, "drink"), beside(before, "drink")) < TOLERANCE


@every_learned_tracker
def test_after_set_or_clear_the_past_of_that_slot_is_gone(kind):
    tracker = tracker_of(kind)
    state, _ = after(tracker, [Turn("request(drink)", [("inform(drink=kvass)", 0.9)])] * 2)
    cleared, told = tracker.clear(state, "drink")[0], tracker.set(state, "drink", "lassi")[0]
    assert "kvass" not in tracker.step(cleared, Turn())[1].slots["drink"]
    assert set(tracker.step(told, Turn())[1].slots["drink"]) - {"dontcare"} == {"lassi"}


@every_tracker
def test_set_takes_any_text_or_number_and_respells_the_slot(kind):
    tracker = tracker_of(kind)
    state, _ = after(tracker, [Turn("", "inform(drink=tea)")])
    for value, text in [('a "b", (c)=|d', 'a "b", (c)=|d'), (0, "0"), (2.5, "2.5"), ("抹茶", "抹茶")]:
        assert tracker.set(state, " DRINK ", value)[1].top("drink")[0] == text


@pytest.mark.parametrize("kind", [*RULES, *WITHOUT_ONTOLOGY])
def test_set_opens_a_slot_that_no_turn_has_named(kind):
    tracker = tracker_of(kind)
    assert tracker.set(tracker.init(), "Cup", "Mug")[1].top("Cup") == ("Mug", pytest.approx(1.0, abs=1 - CERTAIN))


@pytest.mark.parametrize("kind", ["dnn", "sc, ontology"])
def test_the_pronoun_this_is_not_a_slot_to_set(kind):
    tracker = tracker_of(kind)
    with pytest.raises(JaxdstError, match="'this'"):
        tracker.set(tracker.init(), "this", "tea")


def test_a_full_conversation_can_clear_a_slot_that_it_never_had():
    tracker = tracker_of("dynamic, no names")
    state, before = after(tracker, [Turn("", f"inform(extra {index}=1)") for index in range(MAX_SLOTS)])
    assert numbers_of(tracker.clear(state, "cup")[1]) == numbers_of(before)


@pytest.mark.parametrize("kind", LEARNED)
def test_a_state_does_not_grow_over_a_long_conversation_of_new_values(kind):
    tracker = tracker_of(kind)
    state, sizes = tracker.init(), []
    for index in range(10_000, 10_300):
        heard = [(f"inform(drink=a{index}, size=b{index})", 0.6), (f"inform(drink=c{index})", 0.3)]
        state, belief = tracker.step(state, Turn(f"expl-conf(seat=d{index})", heard, [(f"word{index}", 1.0)]))
        sizes.append(len(tracker.save_state(state)))
    assert max(sizes[200:]) < 1.03 * max(sizes[:100])
    assert all(0.0 <= p <= 1.0 for p in numbers_of(belief).values())
