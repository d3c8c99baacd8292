import json
import math

import pytest

from jaxdst.corpora.corpus import read
from jaxdst.corpora.dstc2 import turn_from_log
from jaxdst.dialog.turns import Dialog, Label, Turn
from jaxdst.limits import MAX_ACT_CHARACTERS, MAX_DIALOG_BYTES, MAX_HYPOTHESES, MAX_TURNS
from tests.corpora.samples import act, as_bytes, dstc2_files, dstc2_label, dstc2_log, logged, refusal, unpacked

LOG, LABEL = "data/day1/call-b/log.json", "data/day1/call-b/label.json"
TURNS = (
    Turn("request(food)", [("", 0.2), ("inform(food=thai)", 0.5), ("inform(food=thai)", 0.3)]),
    Turn("inform(count=3)", "affirm()|request(phone)"),
)
LABELS = (
    Label({"food": ("thai",)}, (), "byconstraints", "inform(food=thai)"),
    Label({"food": ("thai",)}, ("phone",), "byconstraints"),
)


@pytest.fixture
def first(tmp_path):
    def first_dialog(changes, labels=True, asr=False):
        return next(read("dstc2_dev", unpacked(tmp_path, dstc2_files() | changes)).dialogs(labels, asr))

    return first_dialog


def with_second_turn(turn):
    log = dstc2_log()
    log["turns"][1] = turn
    return log


def test_turns_keep_their_order_and_repeats(first):
    assert first({}) == Dialog("call-b", TURNS, LABELS)


def test_asr_log_scores_become_probabilities(first):
    turns = first({}, asr=True).turns
    assert turns[0].asr == (("tie", pytest.approx(math.e / (1 + math.e))), ("", pytest.approx(1 / (1 + math.e))))
    assert turns[1].asr == ()
    assert turn_from_log(logged([], asr=[("a", -9000.0), ("b", -9000.0)]), asr=True).asr == (("a", 0.5), ("b", 0.5))


def test_only_what_a_live_system_has_is_read(first):
    log = dstc2_log()
    for turn in log["turns"]:
        turn["input"]["batch"] = turn["system-specific"] = {"slu-hyps": [{"score": math.nan}], "note": "NaN"}
        turn["input"]["live"]["asr-hyps"] = "not asked for"
    assert first({LOG: log, LABEL: "not asked for"}, labels=False) == Dialog("call-b", TURNS)
    assert tuple(turn_from_log(turn, asr=False) for turn in log["turns"]) == TURNS


def test_a_call_without_a_label_file_has_no_labels(tmp_path):
    (unpacked(tmp_path, dstc2_files()) / LABEL).unlink()
    assert [dialog.labels for dialog in read("dstc2_dev", tmp_path)] == [None, LABELS]


@pytest.mark.parametrize(
    "save",
    [
        lambda document: b"\xef\xbb\xbf" + as_bytes(document),
        lambda document: as_bytes(document).replace(b"\n", b"\r\n\r\n") + b"\r\n",
        lambda document: json.dumps(document, sort_keys=True, separators=(",", ":")),
        lambda document: json.dumps(document).replace('{"act"', '{"new": [{}], "act"').replace(" 3]", " 3.0]"),
        lambda document: json.dumps(document).replace("0.5", '"5e-1"').replace('index": 1', 'index": 1.0'),
        lambda document: json.dumps(document).replace('"request"', '" Request "'),
    ],
)
def test_files_as_people_save_them(first, save):
    assert first({LOG: save(dstc2_log()), LABEL: save(dstc2_label())}) == Dialog("call-b", TURNS, LABELS)


def test_empty_calls_lists_and_outputs(first):
    empty = {"session-id": "call-b", "turns": []}
    assert first({LOG: empty, LABEL: empty}) == Dialog("call-b", (), ())
    for output in ({}, {"output": {}}, {"output": {"dialog-acts": None}}):
        turn = {"input": {"live": {"slu-hyps": []}}, **output}
        assert first({LOG: with_second_turn(turn)}, asr=True).turns[1] == turn_from_log(turn, asr=True) == Turn()


def test_values_of_any_json_type_become_text():
    turn = logged([act("inform", ("tv", True)), act("inform", ("name", 'a, "b"'), ("stars", 4.5))])
    assert turn_from_log(turn, asr=False).system == 'inform(tv=true)|inform(name="a, \\"b\\"", stars=4.5)'


@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        (logged([], ([], math.nan)), "finite"),
        (logged([], ([], math.inf)), "finite"),
        (logged([], ([], -0.7), ([], 0.7)), "another is negative"),
        (logged([], ([], 70)), "over 1"),
        (logged([], ([], "high")), "Expected `float`"),
        (logged([], asr=[("a", math.nan)]), "finite"),
        (logged([{"act": "inform", "slots": [["food"]]}]), "length 2"),
        (logged([act("in form")]), "not an act type"),
        ({"input": {"live": {"slu_hyps": []}}}, "`slu-hyps`"),
        (logged([], *[([], 0.0)] * (MAX_HYPOTHESES + 1)), "1000"),
        (logged([act("inform", ("food", "a" * MAX_ACT_CHARACTERS))]), "over the limit"),
    ],
)
def test_a_bad_turn(first, turn, cause):
    message = refusal(lambda: first({LOG: with_second_turn(turn)}, asr=True))
    assert f"{LOG}: dialog call-b, turn 1: " in message
    assert cause in message
    assert cause in refusal(lambda: turn_from_log(turn, asr=True))


@pytest.mark.parametrize("turn", ["inform(food=thai)", None, {"system": "hello()"}, logged([object()])])
def test_something_other_than_a_log_turn(turn):
    assert "expected a Turn, or a turn of a DSTC2 log" in refusal(lambda: turn_from_log(turn, asr=False))


BAD_FILES = {
    "truncated": (LOG, as_bytes(dstc2_log())[:-30], "truncated"),
    "empty": (LABEL, b"", "truncated"),
    "utf-16": (LOG, json.dumps(dstc2_log()).encode("utf-16"), "UTF-8"),
    "latin-1": (LOG, as_bytes(dstc2_log()).replace(b"thai", b"cr\xeape"), "UTF-8"),
    "nested": (LOG, '{"unknown": ' + "[" * 100_000, "nested"),
    "long": (LOG, json.dumps({"session-id": "call-b", "turns": [logged([])] * (MAX_TURNS + 1)}), "turns are over"),
    "other labels": (LABEL, dstc2_label("call-z"), "another dialog, 'call-z'"),
    "few labels": (LABEL, dstc2_label() | {"turns": []}, "2 turns but the labels have 0"),
    "shuffled labels": (LABEL, dstc2_label() | {"turns": dstc2_label()["turns"][::-1]}, "turn 0: its turn-index is 1"),
    "no goal": (LABEL, dstc2_label() | {"turns": [{}, {}]}, "turn 0: Object missing required field `goal-labels`"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_a_bad_file(first, case):
    name, content, cause = BAD_FILES[case]
    message = refusal(lambda: first({name: content}))
    assert f"{name}: dialog call-b" in message
    assert cause in message


def test_an_oversized_file(tmp_path):
    with (unpacked(tmp_path, dstc2_files()) / LOG).open("ab") as file:
        file.truncate(MAX_DIALOG_BYTES + 1)
    assert "over the limit" in refusal(lambda: list(read("dstc2_dev", tmp_path)))
