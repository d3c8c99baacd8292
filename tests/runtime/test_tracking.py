"""What a tracker's beliefs may and may not depend on, over random dialogs and with random weights."""

import re
import unicodedata
from random import Random

import pytest
from msgspec.structs import replace

from jaxdst.dialog.acts import Act, fold, format_acts, parse_acts
from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.errors import JaxdstError
from jaxdst.runtime import batch
from jaxdst.runtime.tracker import LearnedTracker
from tests.runtime.trackers import (
    DIALOGS,
    LEARNED,
    MAX_SLOTS,
    TOLERANCE,
    WITHOUT_ONTOLOGY,
    after,
    bench_of,
    every_learned_tracker,
    every_tracker,
    gap,
    goals_of,
    numbers_of,
    stepped,
    tracker_of,
)
from tests.samples import CAFE, distance, random_dialogs, slot_beliefs


def rewritten(turn, name=lambda text: text, act_type=lambda text: text):
    """The turn with its slots and values, and its act types, put through these functions."""

    def acts(text):
        return format_acts(
            Act(act_type(act.type), tuple((name(slot), value and name(value)) for slot, value in act.pairs))
            for act in parse_acts(text)
        )

    return replace(turn, system=acts(turn.system), user=[(acts(text), score) for text, score in turn.user])


def test_the_dialogs_hold_the_cases_that_these_tests_are_about():
    turns = [turn for dialog in DIALOGS for turn in dialog.turns]
    assert any(turn.restart for turn in turns)
    assert any(not turn.user for turn in turns)
    assert any(sum(score for _, score in turn.user) > 1 for turn in turns)
    assert any(len({text for text, _ in turn.user}) < len(turn.user) for turn in turns)
    drinks = [set(re.findall(r"inform\(drink=([^,)]+)", str(dialog.turns))) for dialog in DIALOGS]
    assert max(map(len, drinks)) > tracker_of("dnn").model.settings.candidates


@every_tracker
def test_beliefs_are_probabilities(kind):
    for beliefs in tracker_of(kind).track(DIALOGS):
        for belief in beliefs:
            assert all(0.0 <= p <= 1.0 + 1e-12 for p in numbers_of(belief).values())
            for slot, values in belief.slots.items():
                total = sum(values.values()) + belief.unheard.get(slot, 0.0) + belief.unsaid(slot)
                assert total == pytest.approx(1.0, abs=1e-6)
            assert sum(belief.method.values()) <= 1.0 + 1e-6
            assert sum(goal.probability for goal in belief.joint(30)) <= 1.0 + 1e-6


@pytest.mark.parametrize("kind", ["lsc, no names", "sc, ontology"])
def test_the_joint_list_sums_to_one_and_to_each_slot(kind):
    for beliefs in tracker_of(kind).track(DIALOGS):
        for belief in beliefs:
            assert sum(p for _, p in belief.partitions) == pytest.approx(1.0, abs=TOLERANCE)
            for slot in belief.slots:
                for value, p in belief.ranked(slot):
                    total = sum(each for slots, each in belief.partitions if slots.get(slot) == value)
                    if value is None:
                        total -= belief.unheard.get(slot, 0.0)
                    assert total == pytest.approx(p, abs=TOLERANCE)


@every_tracker
def test_stepping_equals_batch_tracking(kind):
    """Without an ontology a live tracker has spare rows, and a batch has none."""
    tracker = tracker_of(kind)
    dialogs = [Dialog("silent", []), *DIALOGS, Dialog("silent too", [])]
    for dialog, beliefs in zip(dialogs, tracker.track(dialogs), strict=True):
        live = stepped(tracker, dialog.turns)
        assert gap(live, beliefs) < TOLERANCE
        assert [list(belief.slots) for belief in live] == [list(belief.slots) for belief in beliefs]


@pytest.mark.parametrize("kind", ["dynamic, no names", "dynamic, no names, ensemble"])
def test_stepping_equals_batch_tracking_while_value_numbers_are_reused(kind):
    tracker, dialogs = tracker_of(kind), []
    for rng in map(Random, range(8)):
        lists = [[(f"inform(drink={rng.randrange(150)})", rng.random() ** 4 / 3) for _ in range(3)] for _ in range(500)]
        dialogs.append(Dialog("long", [Turn("", heard) for heard in lists]))
    for dialog, beliefs in zip(dialogs, tracker.track(dialogs), strict=True):
        assert gap(stepped(tracker, dialog.turns), beliefs) < TOLERANCE


@every_tracker
def test_a_batch_of_no_dialogs_or_no_turns_has_no_beliefs(kind):
    assert list(tracker_of(kind).track([])) == []
    assert [list(beliefs) for beliefs in tracker_of(kind).track([Dialog("silent", [])])] == [[]]


@every_tracker
def test_other_dialogs_their_order_and_later_turns_change_nothing(kind, monkeypatch):
    tracker = tracker_of(kind)
    whole = list(tracker.track(DIALOGS))
    monkeypatch.setattr(batch, "CHUNK_TURNS", 12)
    halves = [Dialog(dialog.id, dialog.turns[: len(dialog.turns) // 2]) for dialog in DIALOGS]
    for expected, beliefs in zip(reversed(whole), tracker.track(reversed(halves)), strict=True):
        assert gap(expected[: len(expected) // 2], beliefs) < TOLERANCE


@every_tracker
def test_a_restart_forgets_everything(kind):
    tracker, (before, turns) = tracker_of(kind), [dialog.turns for dialog in random_dialogs(2, 6)]
    restarted = [*before, replace(turns[0], restart=True), *turns[1:]]
    assert stepped(tracker, restarted)[len(before) :] == stepped(tracker, turns)


@every_learned_tracker
def test_the_order_and_repetition_of_hypotheses_change_nothing(kind):
    rng, tracker = Random(0), tracker_of(kind)

    def reordered(hypotheses):
        parts = [(text, score * share) for text, score in hypotheses for share in rng.choice([(1,), (0.25, 0.75)])]
        return rng.sample(parts, len(parts))

    tied = [Turn("", [(f"inform(drink={drink})", 0.1) for drink in CAFE.informable["drink"]])] * 3
    for turns in [tied, *(dialog.turns for dialog in DIALOGS)]:
        changed = [replace(turn, user=reordered(turn.user), asr=reordered(turn.asr)) for turn in turns]
        assert gap(stepped(tracker, turns), stepped(tracker, changed)) < TOLERANCE


@pytest.mark.parametrize("kind", ["focus", "baseline", *LEARNED])
def test_case_spacing_and_unicode_form_change_nothing(kind):
    rng, tracker = Random(0), tracker_of(kind)

    def respelled(name):
        cased = rng.choice([str.upper, str.title, str])(name)
        return unicodedata.normalize(rng.choice(["NFC", "NFD"]), cased.replace(" ", "  ") + rng.choice(["", " "]))

    for dialog in DIALOGS[:6]:
        changed = stepped(tracker, [rewritten(turn, respelled, str.upper) for turn in dialog.turns])
        assert gap(stepped(tracker, dialog.turns), changed, lambda belief: numbers_of(belief, fold)) < 1e-12


@pytest.mark.parametrize(
    ("kind", "slot", "value"),
    [("dynamic, words, ontology", "drink", "café crème"), ("lsc, no names", "Drink", "CAFÉ Crème")],
)
def test_names_are_spelled_as_in_the_ontology_or_else_as_first_heard(kind, slot, value):
    turns = [Turn("", "inform(Drink=CAFE\u0301  Crème)"), Turn("", "inform(DRINK=Café crème)")]
    assert value in after(tracker_of(kind), turns)[1].slots[slot]


@pytest.mark.parametrize("kind", [kind for kind in LEARNED if "no names" in kind])
def test_renaming_changes_no_goal_probability_of_a_model_without_names(kind):
    tracker = tracker_of(kind)

    def renamed(name):
        """Also turns the alphabetical order round."""
        return name if name in ("this", "dontcare") else "".join(f"{999 - ord(letter)}" for letter in name)

    for dialog in DIALOGS:
        turns = dialog.turns
        if "lsc" in kind:  # The two halves of one hypothesis tie exactly as partitions, and only names can part them.
            turns = [replace(turn, user=[heard for heard in turn.user if "," not in heard[0]]) for turn in turns]
        changed = stepped(tracker, [rewritten(turn, renamed) for turn in turns])
        for belief, other in zip(stepped(tracker, turns), changed, strict=True):
            assert distance(goals_of(belief, renamed), goals_of(other)) < TOLERANCE


@every_tracker
def test_unseen_act_types_slots_and_values_are_taken_in(kind):
    tracker = tracker_of(kind)
    turn = Turn("shrug()|canthelp.offline(mood=low)", [("inform(drink=kvass, cup=mug)", 0.8), ("hum(tune=x)", 0.1)])
    belief = after(tracker, [turn])[1]
    is_ruled_out = kind in ("dynamic, words, ontology", "sc, ontology")
    assert ("kvass" not in belief.slots.get("drink", {})) == is_ruled_out
    assert set(belief.slots) - set(CAFE.slots) == (set() if tracker.ontology else {"cup"})
    assert tracker.ontology or belief.slots["cup"]["mug"] > 0


@every_learned_tracker
def test_one_unseen_name_is_treated_as_any_other(kind):
    def belief(act, slot, value):
        turns = [Turn(f"{act}()", [(f"inform(drink={value}, {slot}=1)", 0.6), (f"{act}()", 0.3)])] * 2
        return goals_of(after(tracker_of(kind), turns)[1], lambda name: {slot: "slot", value: "value"}.get(name, name))

    assert distance(belief("shrug", "eggs", "kvass"), belief("wink", "fork", "lassi")) < 1e-6


@pytest.mark.parametrize("kind", WITHOUT_ONTOLOGY)
@pytest.mark.parametrize("act", ["inform(extra {}=1)", "request(extra {})"])
def test_one_slot_too_many_is_refused_with_its_name_and_place(kind, act):
    tracker = tracker_of(kind)
    known = CAFE.slots if act.startswith("inform") else CAFE.requests
    room = MAX_SLOTS - (len(known) if tracker.model.settings.names else 0)
    turns = [Turn("", act.format(index)) for index in range(room + 1)]
    state, _ = after(tracker, turns[:-1])
    with pytest.raises(JaxdstError, match=f"'extra {room}'.*max_slots"):
        tracker.step(state, turns[-1])
    with pytest.raises(JaxdstError, match=f"dialog call, turn {room}: .*'extra {room}'.*max_slots"):
        list(LearnedTracker(tracker.model, max_slots=MAX_SLOTS).track([Dialog("call", turns)]))
    tracker.step(state, turns[0])


@pytest.mark.parametrize("tracker", ["dynamic", "dnn"])
def test_an_ensemble_believes_the_mean_of_its_members(tracker):
    """Until a slot is full, after which members may hold different values."""
    bench = bench_of(tracker, names=False, use_asr=False) if tracker == "dynamic" else bench_of(tracker)
    dialogs = random_dialogs(8, 4, pool=1)
    runs = [bench.reports(bench.params(seed), dialogs) for seed in (0, 1)]
    assert distance(*(slot_beliefs(*run[0][-1]) for run in runs)) > 10 * TOLERANCE
    ensemble = LearnedTracker(bench.trained(0, 1), CAFE).track(dialogs)
    for beliefs, *members in zip(ensemble, *runs, strict=True):
        for belief, (first, names), (second, _) in zip(beliefs, *members, strict=True):
            for (slot, value), p in slot_beliefs(first, names).items():
                mean = (p + slot_beliefs(second, names)[slot, value]) / 2
                scores = {**belief.slots[slot], None: belief.unsaid(slot) + belief.unheard.get(slot, 0.0)}
                assert scores.get(value, 0.0) == pytest.approx(mean, abs=TOLERANCE)
            if first.requested is None:
                continue
            for slot, p in zip(CAFE.requestable, (first.requested + second.requested) / 2, strict=False):
                assert belief.requested.get(slot, 0.0) == pytest.approx(p, abs=TOLERANCE)
