"""What a turn and its label become, worked out by hand."""

import numpy as np
import pytest

from jaxdst.dialog.meaning import Context
from jaxdst.dialog.ontology import METHODS, Ontology
from jaxdst.dialog.turns import Dialog, Label, Turn
from jaxdst.errors import JaxdstError
from jaxdst.features.acts import (
    RequestFeature,
    SlotFeature,
    ValueFeature,
    ranked_hypotheses,
    system_features,
    user_features,
)
from jaxdst.features.dialogs import encode_dialogs
from jaxdst.features.labels import label_layout
from jaxdst.features.symbols import DONTCARE_ID, EMPTY
from jaxdst.features.turn import Capacity
from jaxdst.features.vocabulary import UNKNOWN
from jaxdst.trackers.lee_kim.patterns import patterns_of, system_shape, user_shape
from jaxdst.trackers.lee_kim.vocabulary import LeeKimVocabulary
from jaxdst.trackers.registry import make_settings, spec_of

CAFE = Ontology({"drink": ["Tea", "Chai"], "size": []}, ["price"])
CAPACITY = Capacity(2, 2)
VOCABULARY = LeeKimVocabulary(
    user_acts=("inform", "affirm"),
    system_acts=("request", "inform"),
    slots=("size",),
    values=(("drink", "chai"),),
    patterns=("inform/*", "inform/request*", "affirm/*", "negate/*", "(off-list)/*"),
    system_types=("request", "offer"),
)


def encode(*turns, labels=None, ontology=CAFE, tracker="dnn", **settings):
    """The last turn's arrays, its label's, and the dialog's names."""
    settings = make_settings(tracker, **{"candidates": 8, "mentions": 4, "names": True, **settings})
    encoder = spec_of(tracker).encoder(settings, VOCABULARY, ontology, CAPACITY)
    encoded = encode_dialogs([Dialog("call", turns, labels)], encoder, label_layout(CAPACITY, 2))
    last = len(turns) - 1
    return encoded.turns.view(np.recarray)[last], encoded.labels.view(np.recarray)[last], encoded.symbols[last]


def features(*turns, **options):
    """The last turn's value features that are not 0."""
    turn, _, names = encode(*turns, **options)
    return {
        (
            list(names.slot_rows)[row],
            names.values[turn.value_ids[row, mention]],
            ValueFeature(feature).name,
        ): pytest.approx(turn.value_features[row, mention, feature])
        for row, mention, feature in np.argwhere(turn.value_features)
    }


def test_user_acts_add_their_scores_to_the_values_that_they_are_about():
    heard = [
        *[("affirm()", 0.3), ("inform(drink=tea)", 0.05), ("negate()|inform(drink=chai)", 0.2)],
        *[("inform(drink=chai, size=Tall)", 0.1), ("inform(this=dontcare)", 0.15), ("deny(size=tall)", 0.04)],
        *[("confirm(size=tall)", 0.03), ("inform(cup=mug)", 0.02)],
    ]
    assert features(Turn("expl-conf(drink=tea)", heard)) == {
        ("drink", "Tea", "CONFIRMING"): 1.0,
        ("drink", "Tea", "AFFIRMED"): 0.3,
        ("drink", "Tea", "INFORMED"): 0.05,
        ("drink", "Tea", "NEGATED"): 0.2,
        ("drink", "Chai", "INFORMED"): 0.3,
        ("drink", "dontcare", "INFORMED"): 0.15,
        ("size", "Tall", "INFORMED"): 0.1,
        ("size", "Tall", "DENIED"): 0.04,
        ("size", "Tall", "CHECKED"): 0.03,
    }


@pytest.mark.parametrize(
    ("act", "flags"),
    [
        ("impl-conf", ["IMPLYING", "STATING"]),
        ("select", ["SELECTING"]),
        ("offer", ["STATING"]),
        ("canthelp.sold_out", ["REFUSING"]),
        ("example", []),
    ],
)
def test_system_acts_flag_their_values_once(act, flags):
    assert features(Turn(f"{act}(drink=tea)|{act}(drink=TEA)")) == {("drink", "Tea", flag): 1.0 for flag in flags}


def test_act_types_slots_requests_and_methods():
    heard = [("inform(this=chai)|inform(size=tall)", 0.5), ("request(price)|request(size)", 0.25), ("hum()", 0.125)]
    turn, _, _ = encode(Turn("inform(price=3)|inform(wifi=no)|shrug()|request(drink)", heard))
    assert (turn.user_acts.tolist(), turn.system_acts.tolist()) == ([0.5, 0.0], [1.0, 2.0])
    assert turn.slot_features[:, SlotFeature.ASKED].tolist() == [1.0, 0.0]
    assert turn.slot_features[:, SlotFeature.INFORMED_BY_THIS].tolist() == [0.5, 0.0]
    assert turn.slot_features[:, SlotFeature.REQUESTED].tolist() == [0.0, 0.25]
    assert turn.request_features[0, [RequestFeature.REQUESTED, RequestFeature.ANSWERED]].tolist() == [0.25, 1.0]
    assert {name: p for name, p in zip(METHODS, turn.methods, strict=True) if p} == {
        "byconstraints": 0.5,
        "none": 0.375,
    }
    assert (turn.slot_vocab_ids.tolist(), turn.request_vocab_ids.tolist()) == ([UNKNOWN, UNKNOWN + 1], [UNKNOWN, EMPTY])
    assert turn.value_vocab_ids[:, 0].tolist() == [1, EMPTY]


def test_hypotheses_are_merged_sorted_and_scaled_to_at_most_one():
    heard = [("bye()", 0.5), ("inform(a=1, b=2)", 0.5), ("hum()", 0.0), ("INFORM(B=2)|inform(a=1)", 1.0)]
    ranked = ranked_hypotheses(heard, Context())
    assert [(score, marks.types) for score, _, marks in ranked] == [(0.75, ("inform",)), (0.25, ("bye",))]


def test_a_crowded_turn_keeps_the_likeliest_values_and_half_its_room_for_the_system():
    offers = "|".join(f"select(size=s{index})" for index in range(4))
    found = features(Turn(offers, [(f"inform(size=u{index})", index / 20) for index in range(1, 6)]))
    assert {value for _, value, _ in found} == {"s0", "s1", "u5", "u4"}


def test_a_value_keeps_its_number_until_a_restart():
    first, again = Turn("", "inform(size=tall)"), Turn("", [("inform(size=short)", 0.6), ("inform(size=TALL)", 0.3)])
    tall = encode(first)[0].value_ids[1, 0]
    later, _, names = encode(first, again)
    assert (later.value_ids[1, 1], later.restart) == (tall, 0)
    assert later.value_ids[1, 0] not in (tall, DONTCARE_ID, EMPTY)
    restarted, _, names = encode(first, Turn("", "inform(size=short)", restart=True))
    assert (restarted.restart, set(names.values.values())) == (1, {"dontcare", "short"})


def test_forgotten_numbers_are_reused_and_held_ones_never():
    names = encode(Turn("", [(f"inform(size={index})", 0.1) for index in range(4)]))[2]
    held = {4, 5}
    names.forget_values_but(held)
    new = [names.add_value(("size", value), value) for value in "abc"]
    assert len({*new, *held, DONTCARE_ID}) == len(names.values) == 6


def test_without_an_ontology_slots_get_rows_when_they_show_themselves_to_be_goals():
    turns = [Turn("offer(name=x)|inform(price=3)", "request(wifi)"), Turn("request(Size)", "deny(drink=tea)")]
    turn, _, names = encode(*turns, ontology=None)
    assert (names.slot_rows, names.request_rows, names.spellings["size"]) == (
        {"size": 0, "drink": 1},
        {"wifi": 0},
        "Size",
    )
    assert turn.slot_vocab_ids.tolist() == [UNKNOWN + 1, UNKNOWN]
    with pytest.raises(JaxdstError, match=r"dialog call, turn 2: .*'cup'"):
        encode(*turns, Turn("expl-conf(cup=mug)"), ontology=None)


def test_a_label_is_written_in_the_numbers_of_the_values_heard_so_far():
    truth = Label({"Drink": ("TEA", "dontcare"), "size": ("tall",), "cup": ("mug",)}, ("Price",), "byname")
    turn, label, _ = encode(Turn("", "inform(drink=tea)"), labels=[truth])
    assert label.value_ids.tolist() == [[turn.value_ids[0, 0], DONTCARE_ID], [EMPTY, EMPTY]]
    assert (label.has_goal, label.open_world, label.has_requests) == (1, 0, 1)
    assert (label.said.tolist(), label.requested.tolist()) == ([1, 1], [1, 0])
    assert label.method.tolist() == [name == "byname" for name in METHODS]


def test_what_is_not_labelled_stays_zero():
    _, label, _ = encode(Turn(), labels=[Label({"drink": ()}, judged=frozenset())])
    assert (label.has_goal, label.open_world) == (1, 1)
    assert not any(array.any() for array in (label.said, label.has_requests, label.method))
    assert not any(array.any() for array in encode(Turn(), Turn(), labels=[Label({}), None])[1])


def test_the_n_best_list_points_at_its_values_and_leaves_the_rest_off_list():
    heard = [("negate()|inform(drink=chai)", 0.5), ("affirm()|inform(size=tall)", 0.25), ("inform(size=short)", 0.125)]
    turn, _, _ = encode(Turn("expl-conf(drink=tea)", heard), tracker="sc", hypotheses=2)
    assert turn.scores.tolist() == [0.5, 0.25, 0.25]
    assert turn.about.tolist() == [[2, 1, 0], [0, 1, 0]]
    assert [(row, mention) for row, mention in turn.splits if mention] == [(0, 2), (0, 1), (1, 1)]


def test_a_hypothesis_without_room_joins_the_off_list_act_or_borrows_its_inputs():
    heard = [("inform(size=a)", 0.5), ("inform(size=b)", 0.25), ("affirm()", 0.125)]
    turn, _, _ = encode(Turn("", heard), tracker="sc", hypotheses=3, mentions=1)
    assert turn.scores.tolist() == [0.5, 0.125, 0.0, 0.375]
    heard = [("inform(size=a)", 0.5), ("affirm()", 0.25), ("inform(size=b)", 0.125)]
    turn, _, _ = encode(Turn("offer(drink=tea)", heard), tracker="lsc", hypotheses=3, inputs=6)
    assert turn.scores.tolist() == [0.5, 0.25, 0.125, 0.125]
    assert turn.input_of[0].tolist() == turn.input_of[2].tolist() == [2, 3, 4, 5]
    assert turn.input_of[1].tolist() == turn.input_of[-1].tolist()


def test_an_unseen_pair_of_act_types_falls_back_on_the_user_act_alone():
    def patterns(system, user):
        ids = encode(Turn(system, user), tracker="sc")[0].pattern_ids[0].astype(int)
        return [VOCABULARY.patterns[each - 1] if each else None for each in ids]

    assert patterns("request(size)", "inform(size=a)") == ["inform/*", "inform/request*"]
    assert patterns("shrug()", "inform(size=a)") == ["inform/*", None]
    assert patterns("request(size)", "hum()") == [None, None]


def test_feature_names_hold_no_value_and_without_names_no_slot():
    prompt = system_features("impl-conf(size=tall)|request(drink)")
    shapes = user_shape(user_features("inform(drink=tea)", prompt.context)), system_shape(prompt, None)

    def text(names):
        patterns = patterns_of(*shapes, names)
        assert set(patterns.slots) == {"drink", "size"}
        return str([patterns.types, patterns.acts, *patterns.slots.values()])

    assert [word for word in ("drink", "size", "tea", "tall") if word in text(True)] == ["drink", "size"]
    assert not any(word in text(False) for word in ("drink", "size", "tea", "tall"))
