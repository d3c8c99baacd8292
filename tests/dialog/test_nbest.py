"""Lists as recognisers give them, through each way in."""

import json
import math

import numpy as np
import pytest

from jaxdst.commands.conversations import Conversations
from jaxdst.corpora.corpus import read
from jaxdst.corpora.plain import turn_from_plain
from jaxdst.dialog.turns import Turn
from jaxdst.rules import Focus

A, B = "inform(x=a)", "inform(x=b)"
LISTS = [
    ([[A, 0.6], [B, 0.1]], [0.6, 0.1]),
    ([[A, math.log(0.15)], [B, math.log(0.05)]], [0.75, 0.25]),
    ([[A, -5000.0], [B, -5000.0 + math.log(3)]], [0.25, 0.75]),
    ([[A, 0], [B, -math.log(3)]], [0.75, 0.25]),
    ([[A, 1e-9], [B, -math.log(3)]], [0.75, 0.25]),
    ([[A, 0.6], [B, -1e-9]], [0.6, 0.0]),
    ([[A, -2], [B, -math.inf]], [1.0, 0.0]),
    ([[A, -math.inf], [B, -math.inf]], [0.0, 0.0]),
    ([[A, -7.0]], [1.0]),
    ([[A, 0.0]], [0.0]),
    ([A, B], [0.8, 0.2]),
    ([[A, None], [B, None]], [0.8, 0.2]),
    ([A], [1.0]),
]


@pytest.mark.parametrize(("given", "probabilities"), LISTS)
def test_every_way_in_gives_the_same_probabilities(given, probabilities, tmp_path):
    written = {"user": given, "asr": given}
    (tmp_path / "a.jsonl").write_text(json.dumps({"turns": [written]}))
    [dialog] = read(tmp_path / "a.jsonl")
    expected = pytest.approx(dict(zip((A, B), probabilities, strict=False)))
    for turn in (Turn(**written), turn_from_plain(written, True), dialog.turns[0]):
        assert dict(turn.user) == dict(turn.asr) == expected
    answer = Conversations(Focus(), 1).answer(json.dumps({"id": 1, **written}).encode())
    assert list(answer["slots"]["x"].values()) == pytest.approx(probabilities)


@pytest.mark.parametrize(
    "make",
    [
        lambda: zip(np.array([A, B]), np.log(np.array([0.4, 0.1], np.float32)), strict=True),
        lambda: [(A, np.float64(0.8)), (B, np.float16(0.2))],
        lambda: np.array([A, B]),
        lambda: (text for text in (A, B)),
    ],
)
def test_numpy_and_generators(make):
    for turn in (Turn("", make(), make()), turn_from_plain({"user": make(), "asr": make()}, True)):
        assert dict(turn.user) == dict(turn.asr) == pytest.approx({A: 0.8, B: 0.2}, abs=1e-3)


def test_neither_a_two_letter_word_nor_a_dict_is_misread():
    assert Turn(asr=["no", "so"]).asr == (("no", 0.8), ("so", 0.2))
    assert Turn(asr={"no": 0.1, "so": 0.5}).asr == (("no", 0.1), ("so", 0.5))
