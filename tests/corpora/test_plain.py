import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxdst.corpora.corpus import read
from jaxdst.corpora.plain import write_plain
from jaxdst.dialog.acts import Act, format_acts
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog, Label, Turn
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_DIALOG_BYTES, MAX_HYPOTHESES, MAX_TURNS
from tests.corpora.samples import as_bytes, refusal

HEADER = '{"ontology": {"size": ["small", 12]}}\n'
FIRST = '{"turns": [{"system": "request(size)", "user": "inform(size=12)"}, {"user": [], "goal": {"size": 12}}]}\n'
SECOND = '{"id": 7, "turns": []}\n'
CLEAN = HEADER + FIRST + SECOND
DIALOGS = [
    Dialog("1", (Turn("request(size)", "inform(size=12)"), Turn()), (None, Label({"size": ("12",)}))),
    Dialog("7", (), ()),
]


@pytest.fixture
def corpus(tmp_path):
    def written(content):
        (tmp_path / "my calls.jsonl").write_bytes(as_bytes(content))
        return read(str(tmp_path / "my calls.jsonl"))

    return written


def line(*turns):
    return json.dumps({"id": "d1", "turns": turns})


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\n \n" + CLEAN.replace("\n", " \n\n"),
        CLEAN.rstrip(),
        CLEAN.replace('"inform(size=12)"', '[["inform(size=12)", "1.0"]]'),
        CLEAN.replace('{"user"', '{"time": {"at": [1]}, "asr": null, "user"').replace('"turns"', '"by": "x", "turns"'),
        CLEAN.replace('"size": 12', '"colour": null, "crust": "", "size": [12.0]'),
        HEADER + FIRST + "\ufeff" + HEADER + SECOND,
    ],
)
def test_files_as_people_save_them(corpus, text):
    found = corpus(text)
    assert (found.name, found.kind, found.ontology) == ("my calls", "plain", Ontology({"size": ["small", "12"]}))
    assert list(found) == list(found) == DIALOGS


def test_labels_and_words_are_read_on_request(corpus):
    label = {"goal": {"a": ["x", True]}, "requested": "b", "method": "byname", "acts": "bye()"}
    found = corpus(line({"user": [["bye()", 1]], "asr": "bye now", "restart": True, **label}))
    assert found.ontology is None
    assert list(found.dialogs()) == [Dialog("d1", (Turn("", "bye()", restart=True),))]
    assert list(found) == [
        Dialog("d1", (Turn("", "bye()", "bye now", True),), (Label({"a": ("x", "true")}, ("b",), "byname", "bye()"),))
    ]


def test_no_labels_and_no_dialogs(corpus):
    assert list(corpus(line({"system": "hello()"}))) == [Dialog("d1", (Turn("hello()"),))]
    assert list(corpus("")) == list(corpus(HEADER)) == []


def test_a_file_is_read_as_far_as_it_is_needed(corpus):
    dialogs = iter(corpus(FIRST + "{"))
    assert next(dialogs) == DIALOGS[0]
    assert "line 2: " in refusal(dialogs.__next__)


@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        ({"system": "hello()", "usr": "bye()"}, """'usr' but no "user\""""),
        ({"system": "hello()", "nbest": [["bye()", 1]]}, """'nbest' but no "user\""""),
        ({"sytem": "hello()", "user": []}, 'no "system"'),
        ({"sys": "hello()", "user": []}, 'no "system"'),
        ({"user": [], "goals": {}}, 'no "goal"'),
        ({"user": [], "goal-labels": {}}, 'no "goal"'),
        ({"user": [], "Restart": True}, 'no "restart"'),
        ({"user": [], "requested": ["phone"]}, 'no "goal"'),
        ({"user": "i want thai food"}, "cannot read the acts"),
        ({"user": [], "goal": {}, "acts": "inform("}, "cannot read the acts"),
        ({"user": ["bye()", 0.5]}, "got `float` - at `user[1]`"),
        ({"user": [["bye()", math.nan]]}, "NaN or infinite"),
        ({"user": [["bye()", math.inf]]}, "NaN or infinite"),
        ({"user": [["bye()", "NaN"]]}, "not finite"),
        ({"asr": [["bye", -1.2], ["buy", 0.3]]}, "another is negative"),
        ({"user": [["bye()", 85]]}, "over 1"),
        ({"user": [["bye()", 0]] * (MAX_HYPOTHESES + 1)}, "over the limit"),
        ("bye()", "Expected `object`"),
    ],
)
def test_a_bad_turn(corpus, turn, cause):
    message = refusal(lambda: list(corpus(HEADER + line({"user": []}, turn))))
    assert "my calls.jsonl, line 2: dialog d1, turn 1: " in message
    assert cause in message


BAD_FILES = {
    "truncated": (HEADER + FIRST[:-9], "line 2: not valid UTF-8 JSON"),
    "indented": (json.dumps(json.loads(FIRST), indent=2), "each line must be one whole JSON object"),
    "array": (f"[{FIRST.strip()}]", "each line must be one whole JSON object"),
    "utf-16": (CLEAN.encode("utf-16"), "UTF-8"),
    "no turns": ('{"id": "a", "turn": []}', '"turns"'),
    "misspelt header": ('{"ontolgy": {"a": []}}', '"ontology"'),
    "late header": (FIRST + HEADER, "line 2: a file has one ontology"),
    "bad header": ('{"ontology": {"a": "b"}}', "not an ontology"),
    "nested": ('{"x": ' + "[" * 100_000, "nested"),
    "many turns": (line(*[{}] * (MAX_TURNS + 1)), "turns are over the limit"),
    "id on two lines": ('{"id": "a\\nb\\u001b", "turns": [1]}', "dialog a\\nb\\x1b, turn 0"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_a_bad_file(corpus, case):
    content, cause = BAD_FILES[case]
    message = refusal(lambda: list(corpus(content)))
    assert "my calls.jsonl" in message
    assert cause in message


def test_an_oversized_line(tmp_path):
    with (tmp_path / "big.jsonl").open("wb") as file:
        file.truncate(MAX_DIALOG_BYTES + 1)
    assert "line 1: its size is over the limit" in refusal(lambda: read(tmp_path / "big.jsonl"))


names = st.text(min_size=1, max_size=6).filter(str.strip)
acts = st.builds(lambda *pair: format_acts([Act("inform", (pair,))]), names, names)
lists = st.lists(st.tuples(acts, st.floats(0, 1)), max_size=2)
slot_sets = st.none() | st.frozensets(names, max_size=2)
labels = st.builds(
    Label,
    st.dictionaries(names, st.lists(names, min_size=1, max_size=2).map(tuple), max_size=2),
    st.none() | st.lists(names, max_size=2).map(tuple),
    st.none() | names,
    st.none() | st.just("") | acts,
    slot_sets,
    slot_sets,
)


@given(st.text(max_size=6), st.builds(Turn, acts, lists, lists, st.booleans()), labels)
def test_what_is_written_is_read_back(tmp_path_factory, dialog_id, turn, label):
    path, dialogs = tmp_path_factory.getbasetemp() / "again.jsonl", [Dialog(dialog_id, (turn, turn), (None, label))]
    write_plain(path, dialogs, None)
    assert list(read(path)) == dialogs


def test_a_failed_conversion_leaves_no_file(corpus, tmp_path):
    with pytest.raises(JaxdstError):
        write_plain(tmp_path / "out.jsonl", corpus(FIRST + "{"), None)
    assert [path.name for path in tmp_path.iterdir()] == ["my calls.jsonl"]
