import math
from fractions import Fraction

import numpy as np
import pytest

from jaxdst.dialog.turns import Dialog, Label, Turn
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_ACT_CHARACTERS, MAX_HYPOTHESES


@pytest.mark.parametrize("user", ["bye()", [["bye()", 1]], [("bye()", np.float32(1))], iter([("bye()", Fraction(1))])])
def test_any_list_becomes_pairs_of_text_and_float(user):
    turn = Turn("hello()", user)
    assert turn.user == (("bye()", 1.0),)
    assert type(turn.user[0][1]) is float


def test_a_turn_cannot_be_changed():
    user = [("bye()", 0.5)]
    turn = Turn("", user)
    user.clear()
    assert turn.user == (("bye()", 0.5),)
    with pytest.raises(AttributeError):
        turn.system = "hello()"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"system": ["hello()"]}, "one act string"),
        ({"system": "hello("}, "cannot read"),
        ({"user": ("bye()", 0.5)}, "pairs"),
        ({"user": [(0.5, "bye()")]}, "pairs"),
        ({"user": [("bye()", "0.5")]}, "not a number"),
        ({"user": [("bye()", True)]}, "not a number"),
        ({"user": [("bye()", -0.5), ("", 0.5)]}, "positive, and another is negative"),
        ({"user": [("bye()", 0.5), "ack()"]}, "has no score"),
        ({"asr": {"tea", "sea"}}, "not a set"),
        ({"asr": 3}, "pairs"),
        ({"user": "a large one"}, 'go in "asr"'),
        ({"user": [("bye()", math.nan)]}, "not finite"),
        ({"user": [("bye()", 10**400)]}, "over 1"),
        ({"asr": [("bye", math.inf)]}, "not finite"),
        ({"user": [("bye()", 0.0)] * (MAX_HYPOTHESES + 1)}, "over the limit"),
        ({"asr": "a" * (MAX_ACT_CHARACTERS + 1)}, "over the limit"),
    ],
)
def test_a_bad_turn(fields, cause):
    with pytest.raises(JaxdstError, match=cause):
        Turn(**fields)


def test_labels_run_parallel_to_turns():
    with pytest.raises(JaxdstError, match="dialog a has 1 turns but 2 labels"):
        Dialog("a", [Turn()], [None, None])


def test_a_dialog_from_generators():
    turns, goals = [Turn("", "inform(a=b)"), Turn()], [{"a": iter(["b"])}, None]
    dialog = Dialog("a", iter(turns), iter(goals))
    assert (dialog.turns, dialog.labels) == (turns, [Label({"a": "b"}), None])
