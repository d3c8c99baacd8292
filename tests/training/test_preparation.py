"""From corpora to a vocabulary and examples, and the corpora that are refused."""

import json

import numpy as np
import pytest
from msgspec.structs import replace

from jaxdst.api.training_data import made_up
from jaxdst.corpora.corpus import Corpus, read
from jaxdst.dialog.turns import Dialog, Label, Turn
from jaxdst.errors import JaxdstError
from jaxdst.training.preparation import hold_out, prepare
from tests.samples import CAFE, random_dialogs, tiny_settings
from tests.training.toy import DEV, SETTINGS, TRAIN


def test_a_dev_set_that_overlaps_the_training_set_is_refused():
    shared = list(TRAIN)[3]
    with pytest.raises(JaxdstError, match=f"dev set mixed shares 1 .* {shared.id}"):
        prepare(SETTINGS, [TRAIN], [DEV, Corpus.of([*DEV, shared], CAFE, "mixed")])


def test_files_without_ids_are_not_taken_to_overlap(tmp_path):
    for drink in ("tea", "chai"):
        turn = {"system": "request(drink)", "user": [[f"inform(drink={drink})", 0.9]], "goal": {"drink": drink}}
        (tmp_path / f"{drink}.jsonl").write_text(json.dumps({"turns": [turn]}))
    assert prepare(SETTINGS, [read(tmp_path / "tea.jsonl")], [read(tmp_path / "chai.jsonl")]).dev.labelled == 1
    with pytest.raises(JaxdstError, match="shares 1"):
        prepare(SETTINGS, [read(tmp_path / "tea.jsonl")], [read(tmp_path / "tea.jsonl")])


@pytest.mark.parametrize(
    ("dialogs", "lack"),
    [
        ([], "dialogs"),
        ([Dialog("a", [], [])], "labelled turns"),
        ([Dialog("a", [Turn()]), Dialog("b", [Turn()], [None])], "labelled turns"),
    ],
)
def test_an_empty_or_unlabelled_set_is_refused_by_name(dialogs, lack):
    logs = Corpus.of(dialogs, CAFE, "logs")
    for corpora, dev in (([logs], []), ([TRAIN, logs], []), ([TRAIN], [logs])):
        with pytest.raises(JaxdstError, match=f"logs has no {lack}"):
            prepare(SETTINGS, corpora, dev)


def test_every_turn_of_a_labelled_dialog_is_in_each_pass_once():
    dialogs = random_dialogs(30, 50, untidy=True)
    last_only = [replace(d, labels=[*[None] * (len(d.turns) - 1), d.labels[-1]]) for d in dialogs if d.turns]
    examples = prepare(SETTINGS, [Corpus.of([*last_only, Dialog("unlabelled", [Turn()])], CAFE)]).training
    assert examples.labelled == len(last_only)
    orders = []
    for plan in (
        examples.plan,
        *(examples.shuffled_plan([seed], index) for seed, index in [(0, 0), (0, 1), (0, 0), (1, 0)]),
    ):
        orders.append([index for batch in plan for index in batch.ravel() if index >= 0])
        assert sorted(orders[-1]) == list(range(sum(len(dialog.turns) for dialog in last_only)))
        assert sum(examples.unpack(batch)[1].has_goal.sum() for batch in examples.batches(plan)) == len(last_only)
    assert orders[2] != orders[1] == orders[3] != orders[4]
    beside_another = [index for batch in examples.shuffled_plan([0, 1], 0) for index in batch[1].ravel() if index >= 0]
    assert beside_another == orders[4]


@pytest.mark.parametrize("tracker", ["dynamic", "dnn", "lsc"])
def test_the_dev_set_adds_room_but_no_names(tracker):
    turn = Turn("shrug()", "inform(a=1, b=2, c=3, d=4, drink=kvass)|hum()")
    dev = Corpus.of([Dialog(str(index), [turn], [Label({"a": ("1", "one", "un")})]) for index in range(50)])
    prepared = prepare(tiny_settings(tracker), [TRAIN], [dev])
    assert prepared.vocabulary == prepare(tiny_settings(tracker), [TRAIN]).vocabulary
    _, labels = prepared.dev.unpack(next(prepared.dev.batches(prepared.dev.plan)))
    assert labels.value_ids.shape[-2:] == (5, 3)


@pytest.mark.parametrize("tracker", ["dynamic", "dnn", "lsc"])
def test_a_model_without_names_holds_none(tracker):
    held = repr(prepare(tiny_settings(tracker, names=False), [TRAIN]).vocabulary)
    assert "inform" in held
    assert not [name for name in ("drink", "cocoa", "wifi", "terrace") if name in held]


def test_equation_7_counts_the_turns_that_have_each_goal():
    turns = [Turn("", "inform(drink=tea)"), Turn("", "inform(drink=chai)")] * 2
    labels = [Label({}), *[Label({"drink": ("Tea",)})] * 2, Label({"drink": ("chai",)})]
    corpus = Corpus.of([Dialog(str(index), turns, labels) for index in range(50)], CAFE)
    vocabulary = prepare(tiny_settings("sc", prior="counts"), [corpus]).vocabulary
    assert dict(zip(vocabulary.values, vocabulary.value_shares, strict=True)) == {
        ("drink", "tea"): 0.5,
        ("drink", "chai"): 0.25,
    }
    # A slot can also be unsaid or dontcare.
    assert dict(zip(vocabulary.slots, vocabulary.slot_sizes, strict=True)) == {"drink": 11, "size": 6, "seat": 5}


def test_the_part_held_out_is_fixed_whatever_else_the_corpus_holds():
    dialogs = [Dialog(f"call {index}", []) for index in range(500)]
    rest, held = ({dialog.id for dialog in part} for part in hold_out(Corpus.of(dialogs)))
    assert (len(rest | held), rest & held) == (500, set())
    assert np.isclose(len(held), 100, atol=25)
    some = dialogs[::-3]
    assert {dialog.id for dialog in hold_out(Corpus.of(some))[1]} == held & {dialog.id for dialog in some}


def test_made_up_dialogs_bring_no_names_and_leave_the_ontology():
    real = Corpus.of(random_dialogs(10, 6), CAFE)
    vocabulary = prepare(tiny_settings("dynamic"), [real, made_up(10)]).vocabulary
    assert set(vocabulary.slots) == set(CAFE.slots)
    assert vocabulary.ontology == CAFE.to_dict()


def test_a_dev_dialog_is_recognised_under_another_id():
    dialogs = random_dialogs(10, 6)
    with pytest.raises(JaxdstError, match="shares 1 dialogs"):
        prepare(tiny_settings("dynamic"), [Corpus.of(dialogs, CAFE)], [Corpus.of([replace(dialogs[3], id="1")], CAFE)])
