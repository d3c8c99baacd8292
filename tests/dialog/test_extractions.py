import dataclasses
import datetime
import enum
import json
import math

import numpy as np
import pytest
from pydantic import BaseModel, Field

import jaxdst
from jaxdst import Dialog, JaxdstError, Turn
from jaxdst.commands.conversations import Conversations


class Size(enum.Enum):
    large = "large"


class Place(BaseModel):
    city: str


class Order(BaseModel):
    size: Size
    crust: str = "thin"
    day: datetime.date | None = None
    place: Place | None = Field(None, alias="to")


@dataclasses.dataclass
class Count:
    count: int


ORDER = Order(size="large", day="2027-03-01", to={"city": "St. Ives, Cornwall"})
ACTS = 'inform(size=large, day=2027-03-01, to.city="St. Ives, Cornwall")'


@pytest.mark.parametrize(
    ("given", "acts"),
    [
        ({"count": 2.0, "cut": False, "tip": 0.5}, "inform(count=2, cut=false, tip=0.5)"),
        ({"count": 1}, "inform(count=1)"),
        ({"a": None, "b": " ", "c": [], "d": {}, "e": math.nan}, ""),
        ({"toppings": ["ham", None, "olive", "ham"]}, "inform(toppings=ham, toppings=olive)"),
        ({"size": Size.large, "day": datetime.date(2027, 3, 1), "to": ORDER.place}, ACTS),
        ({"count": np.int64(2), "size": np.str_("large")}, "inform(count=2, size=large)"),
        (ORDER, ACTS),
        (' {"count": 2}', "inform(count=2)"),
        (Count(2), "inform(count=2)"),
    ],
)
def test_slots_and_values_are_an_inform(given, acts):
    tracker = jaxdst.load("focus")
    for user in (given, [given], [(given, 1.0)], [[given, -3.0]]):
        assert Turn(user=user).user == ((acts, 1.0),)
        assert tracker.step(tracker.init(), {"user": user}) == tracker.step(tracker.init(), Turn(user=acts))


def test_in_a_file_and_a_stream(tmp_path):
    turn = {"user": [[{"size": "large", "to": {"city": "Leeds"}}, 0.7], ["negate()", 0.1]]}
    (path := tmp_path / "calls.jsonl").write_text(json.dumps({"turns": [turn, {"user": {"count": 2}}]}))
    [dialog] = jaxdst.read(path)
    assert [each.user[0] for each in dialog.turns] == [
        ("inform(size=large, to.city=Leeds)", 0.7),
        ("inform(count=2)", 1),
    ]
    answer = Conversations(jaxdst.load("focus"), 1).answer(json.dumps({"id": 1, **turn}).encode())
    assert answer["slots"] == {"size": {"large": 0.7}, "to.city": {"Leeds": 0.7}}


def test_acts_with_scores_are_not_slots():
    assert Turn(user={"inform(a=b)": 1, "affirm": 0}).user == (("inform(a=b)", 1.0), ("affirm", 0.0))
    assert Turn(user={"affirm": 0.9}).user == (("affirm", 0.9),)
    assert Turn(user=[{"tip": 0.5}]).user == (("inform(tip=0.5)", 1.0),)


@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        ({"user": {"large": 0.7, "lodge": 0.2}}, "may be hypotheses with scores"),
        ({"user": [{"acts": "inform(a=b)", "score": 0.7}]}, "give the pair"),
        ({"user": {"pizzas": [{"size": "large"}]}}, "'pizzas' must hold texts or numbers"),
        ({"user": {"size": object()}}, "of type object"),
        ({"user": '{"size": "lar'}, "not a JSON object"),
        ({"user": {"size": "x" * 10_001}}, "over the limit"),
        ({"asr": [{"text": "large", "lang": "en"}]}, "ASR list must hold"),
    ],
)
def test_a_refusal(turn, cause):
    with pytest.raises(JaxdstError, match=cause):
        Turn(**turn)


def test_samples_add_up():
    samples = iter([{"count": 3}, {"a": "x", "b": 1}, {"B": 1.0, "a": "X"}, None, {}])
    turn = jaxdst.from_extractor(samples, "request(a)")
    assert turn == Turn("request(a)", [("inform(a=x, b=1)", 0.4), ("inform(count=3)", 0.2), ("", 0.2)])
    assert jaxdst.from_extractor(ORDER).user == ((ACTS, 1.0),)
    assert jaxdst.from_extractor([]).user == ()


@pytest.mark.parametrize("asr", [["one", "two"], {"one": 0.8, "two": 0.2}, [("one", -1.0), ("two", -1 - math.log(4))]])
def test_results_take_the_recognisers_probabilities(asr):
    turn = jaxdst.from_extractor([[{"n": 1}, {"n": 2}], {"n": 2}], asr=asr)
    assert [text for text, _ in turn.user] == ["inform(n=2)", "inform(n=1)"]
    assert dict(turn.user) == pytest.approx({"inform(n=2)": 0.6, "inform(n=1)": 0.4})
    assert dict(turn.asr) == pytest.approx({"one": 0.8, "two": 0.2})
    with pytest.raises(JaxdstError, match="3 results for 2 ASR hypotheses"):
        jaxdst.from_extractor([{}, {}, {}], asr=asr)


def test_several_values_in_one_act_are_alternatives():
    tracker = jaxdst.load("focus")
    turn = Turn(user=[({"day": ["mon", "tue"], "count": 2}, 0.8)])
    [[tracked]] = tracker.track([Dialog("a", [turn])])
    assert tracked == tracker.step(tracker.init(), turn)[1]
    assert tracked.slots == {"day": {"mon": 0.4, "tue": 0.4}, "count": {"2": 0.8}}
    assert tracked.top("day") == ("tue", 0.4)
    repaired = tracker.step(tracker.init(), Turn(user="inform(day=mon)|inform(day=tue, day=Tue)"))[1]
    assert list(repaired.slots["day"].values()) == [1.0] and repaired.top("day")[0].lower() == "tue"


@pytest.mark.parametrize("result", ["Sorry, I cannot", "Sorry", '```json\n{"day": "mon"}\n```'])
def test_a_result_that_is_prose_is_named(result):
    with pytest.raises(jaxdst.JaxdstError, match="result 1 is not a JSON object or an act string"):
        jaxdst.from_extractor([{"day": "mon"}, result])


def test_slots_and_values_in_the_wrong_place_are_pointed_to_the_right_one():
    tracker = jaxdst.load("focus")
    with pytest.raises(jaxdst.JaxdstError, match='slots and values go in "user"'):
        tracker.step(tracker.init(), {"day": "mon"})
    with pytest.raises(jaxdst.JaxdstError, match="the slot holds one value"):
        tracker.set(tracker.init(), "day", ["mon", "tue"])
    with pytest.raises(jaxdst.JaxdstError, match="ontology="):
        jaxdst.load({"day": ["mon"]})
