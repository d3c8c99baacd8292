"""Plain files that would otherwise be read as something that was not meant."""

import json

import pytest

from jaxdst.corpora import plain
from jaxdst.corpora.corpus import read
from tests.corpora.samples import refusal

TURNS = {"turns": [{"user": "affirm()"}]}


@pytest.fixture
def ids_of(tmp_path):
    def ids_of(*lines):
        (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, lines)))
        return [dialog.id for dialog in read(tmp_path / "a.jsonl").dialogs()]

    return ids_of


@pytest.mark.parametrize("key", ["goal", "goal-labels", "requested", "method", "acts"])
def test_a_label_on_the_dialog_is_refused(key, ids_of):
    assert f'line 1: dialog 1: "{key}" is on the dialog; move it into' in refusal(lambda: ids_of(TURNS | {key: {}}))
    assert ids_of(TURNS | {key: None, "channel": "phone"}) == ["1"]


@pytest.mark.parametrize(("first", "second"), [({"id": "a"}, {"id": "a"}), ({"id": 7}, {"id": "7"}), ({}, {"id": 1})])
def test_a_repeated_id_is_refused_with_both_lines(first, second, ids_of):
    message = refusal(lambda: ids_of({"ontology": {"a": []}}, TURNS | first, TURNS, TURNS | second))
    assert "line 4: dialog" in message
    assert "line 2 has the same id" in message


def test_ids_that_only_share_a_hash_are_not_repeats(ids_of, monkeypatch):
    monkeypatch.setattr(plain, "hash", lambda _: 0, raising=False)
    assert ids_of(TURNS, TURNS, TURNS) == ["1", "2", "3"]


def test_words_do_not_excuse_an_n_best_list_under_another_key(ids_of):
    turn = {"nbest": [["affirm()", 1.0]], "asr": "yes"}
    assert "the key 'nbest' but no \"user\"" in refusal(lambda: ids_of({"turns": [turn]}))
    assert ids_of({"turns": [{"asr": "yes"}, turn | {"user": []}]}) == ["1"]
