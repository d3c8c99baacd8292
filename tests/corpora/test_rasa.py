import math

import pytest

from jaxdst.corpora.converters import from_rasa
from jaxdst.dialog.turns import Turn
from tests.corpora.bot_samples import INTENTS, rounded
from tests.corpora.samples import refusal


def test_a_denial_without_entities_is_a_plain_no():
    assert from_rasa(parse([("deny", 0.9)]), "", {"deny": "deny"}).user == (("negate()", 0.9),)


def parse(ranking, *entities):
    intents = [{"name": name, "confidence": confidence} for name, confidence in ranking]
    return {"text": "a large one", "intent": intents[0], "intent_ranking": intents, "entities": list(entities)}


def test_rasa_entities_join_each_intent_with_their_own_confidence():
    entity = {"entity": "size", "value": "large", "start": 2, "end": 7, "confidence_entity": 0.9}
    result = parse([("Order", 0.6), ("Yes", 0.2), ("Price", 0.1), ("chitchat", 0.1)], entity)
    turn = from_rasa(result, "request(size)", INTENTS)
    assert rounded(turn) == [
        ("inform(size=large)", 0.54),
        ("affirm()|inform(size=large)", 0.18),
        ("request(price)", 0.1),
        ("", 0.06),
        ("affirm()", 0.02),
    ]
    assert (turn.system, turn.asr) == ("request(size)", (("a large one", 1.0),))


def test_rasa_roles_numbers_repeats_and_fallback():
    entities = [
        {"entity": "city", "role": "to", "value": "York", "confidence_entity": 0.5},
        {"entity": "city", "role": "to", "value": "York"},
        {"entity": "seats", "value": 2, "confidence": 1.0},
        {"entity": "time", "value": {"to": 2, "from": 1}},
    ]
    turn = from_rasa(parse([("nlu_fallback", 0.7), ("Order", 0.4)], *entities), "", INTENTS, {"city.to": "to"})
    assert turn.user == (('inform(to=York, seats=2, time="{\\"from\\":1,\\"to\\":2}")', 0.4),)


def test_rasa_without_a_ranking_or_an_intent():
    assert from_rasa({"intent": {"name": "Price", "confidence": 0.8}}, "", INTENTS).user == (("request(price)", 0.8),)
    assert from_rasa({"text": "", "intent": {"name": None, "confidence": 0.0}, "entities": []}, "", INTENTS) == Turn(
        "", []
    )


def test_many_uncertain_entities_give_a_short_list():
    entities = [{"entity": f"slot{index}", "value": "a", "confidence_entity": 0.9} for index in range(40)]
    user = from_rasa(parse([("Order", 1.0)], *entities), "", INTENTS).user
    assert (len(user), user[0][0].count("=a"), user[0][1]) == (8, 40, pytest.approx(0.9**40))


def said(text, *entities, intent="Order"):
    """A sure intent with entities given as (name, their words in the text, other fields)."""
    found = []
    for name, words, *more in entities:
        start = text.index(words)
        found.append({"entity": name, "value": words, "start": start, "end": start + len(words), **dict(*more)})
    return parse([(intent, 1.0)], *found) | {"text": text}


def sure(confidence):
    return {"confidence_entity": confidence}


def test_maps_match_names_in_any_case():
    result = parse([("order", 1.0)], {"entity": "Size", "value": "large"})
    assert from_rasa(result, "", INTENTS, {"SIZE": "crust"}).user == (("inform(crust=large)", 1.0),)


def test_negative_confidences_count_as_zero_and_similarities_as_comparative():
    result = parse([("Price", 0.9), ("Order", 0.5), ("Yes", -0.2)], {"entity": "a", "value": "b", "confidence": -0.1})
    assert rounded(from_rasa(result, "", INTENTS)) == [("request(price)", 0.9), ("", 0.1)]
    assert from_rasa(parse([("Price", 7.5), ("Yes", 2.0)]), "", INTENTS).user == (("request(price)", 1.0),)


def test_a_role_has_its_own_confidence_and_covers_the_same_entity_without_one():
    result = said("to York", ("city", "York", sure(0.9) | {"role": "to", "confidence_role": 0.5}), ("city", "York"))
    assert rounded(from_rasa(result, "", INTENTS)) == [("", 0.55), ("inform(city.to=York)", 0.45)]


def test_entities_come_in_the_order_of_the_text():
    result = said("Monday, sorry, Friday", ("day", "Friday"), ("day", "Monday"))
    assert from_rasa(result, "", INTENTS).user == (("inform(day=Monday, day=Friday)", 1.0),)


@pytest.mark.parametrize(
    ("entities", "expected"),
    [
        ([("a", "two day", sure(0.9)), ("a", "day", sure(0.95))], {"a=two day": 0.9, "a=day": 0.095}),
        ([("a", "two day", sure(0.5)), ("a", "day", sure(0.9))], {"a=day": 0.9, "a=two day": 0.05}),
        ([("a", "day", sure(0.99)), ("a", "two day")], {"a=two day": 1.0}),
        ([("a", "two day", sure(0.9)), ("number", "two")], {"a=two day": 0.9, "number=two": 0.1}),
        ([("a", "two", sure(0.8)), ("b", "two", sure(0.5))], {"a=two": 0.8, "b=two": 0.1}),
        ([("a", "two", sure(0.8)), ("a", "two", sure(0.7))], {"a=two": 0.8}),
        ([("a", "two", sure(0.9)), ("number", "two", {"value": 2})], {"a=two, number=2": 0.9, "number=2": 0.1}),
        ([("guests", "two", sure(0.9)), ("count", "two", {"value": 2})], {"guests=2": 1.0}),
        ([("duration", "two day"), ("number", "two")], {"duration=two day": 1.0}),
    ],
)
def test_overlapping_entities(entities, expected):
    turn = from_rasa(said("a two day pass", *entities), "", INTENTS, {"count": "guests"})
    informs = {acts: probability for acts, probability in turn.user if acts}
    assert informs == pytest.approx({f"inform({pairs})": probability for pairs, probability in expected.items()})


@pytest.mark.parametrize(
    ("value", "details", "expected"),
    [
        (3, {"value": 3, "unit": "hour", "normalized": {"value": 10800, "unit": "second"}}, "3 hour"),
        (20.0, {"unit": "EUR"}, "20 EUR"),
        (20, {"unit": "unknown"}, "20"),
        (2, {"type": "value"}, "2"),
        ({"to": 9, "from": None}, {"to": {"value": 9, "unit": "$"}}, r'"{\"from\":null,\"to\":9} $"'),
    ],
)
def test_units(value, details, expected):
    result = parse([("Order", 1.0)], {"entity": "x", "value": value, "additional_info": details})
    assert from_rasa(result, "", INTENTS).user == ((f"inform(x={expected})", 1.0),)


def acts_of(text, template, system):
    words = [("c", "green"), ("c", "blue"), ("size", "large")]
    result = said(text, *[entity for entity in words if entity[1] in text])
    ((acts, _),) = from_rasa(result, system, {"Order": template}).user
    return acts


@pytest.mark.parametrize("template", ["inform", "negate|inform", "deny", "deny|inform"])
@pytest.mark.parametrize("system", ["expl-conf(c=green)", "impl-conf(c=green)|request(size)", "request(size)"])
@pytest.mark.parametrize(
    "text",
    [
        "no, blue, not green",
        "not green, blue",
        "no not green blue",
        "I don't want the green one but the blue",
        "blue instead of green",
        "blue, green is wrong",
        "blue, nicht green",
    ],
)
def test_a_correction_denies_the_old_value_and_informs_the_new(text, system, template):
    assert acts_of(text, template, system).removeprefix("negate()|") == "deny(c=green)|inform(c=blue)"


@pytest.mark.parametrize(
    ("text", "template", "system", "expected"),
    [
        ("nie, blue, żaden green", "negate|inform", "confirm(c=green)", "deny(c=green)|inform(c=blue)"),
        ("nie, blue, żaden green", "deny", "confirm(c=green)", "deny(c=green)|inform(c=blue)"),
        ("no blue", "deny", "confirm(c=green)", "negate()|inform(c=blue)"),
        ("no, make it blue", "deny", "", "negate()|inform(c=blue)"),
        ("no blue", "deny", "", "deny(c=blue)"),
        ("no blue", "inform", "", "deny(c=blue)"),
        ("No blue please", "inform", "request(c)", "deny(c=blue)"),
        ("no green or blue", "inform", "reqmore()", "deny(c=green, c=blue)"),
        ("green, no blue", "inform", "", "deny(c=blue)|inform(c=green)"),
        ("large with no blue", "inform", "confirm(c=green)", "deny(c=blue)|inform(size=large)"),
        ("no blue", "inform", "confirm(size=large)", "deny(c=blue)"),
        ("no blue", "inform", "confirm(c=blue)", "deny(c=blue)"),
        ("no blue", "inform", "confirm(c=green, c=red)", "deny(c=blue)"),
        ("no blue", "inform", "confirm(c=green)", "inform(c=blue)"),
        ("oh, no no blue", "inform", "offer(c=green)", "inform(c=blue)"),
        ("no large blue", "deny", "confirm(c=green, size=large)", "negate()|inform(size=large, c=blue)"),
        ("piano blue", "inform", "", "inform(c=blue)"),
        ("no, blue is awful", "deny", "", "deny(c=blue)"),
        ("no, green", "negate|inform", "confirm(c=green)", "deny(c=green)"),
        ("no, not blue", "negate|inform", "confirm(c=green)", "negate()|deny(c=blue)"),
        ("no, large and blue", "deny", "confirm(c=green, size=large)", "negate()|inform(size=large, c=blue)"),
        ("large but not green", "deny", "confirm(c=green, size=large)", "deny(c=green)|inform(size=large)"),
        ("not green or blue", "inform", "", "deny(c=green, c=blue)"),
        ("not the large green one", "inform", "", "deny(size=large, c=green)"),
        ("I don't know maybe blue", "inform", "", "inform(c=blue)"),
        ("I don't mind blue", "inform", "", "inform(c=blue)"),
        ("why not blue", "inform", "", "inform(c=blue)"),
        ("wouldn't blue be nicer", "inform", "", "inform(c=blue)"),
        ("is it not blue", "confirm", "", "confirm(c=blue)"),
        ("no, blue", "negate", "confirm(c=green)", "negate()"),
    ],
)
def test_which_values_are_turned_down(text, template, system, expected):
    assert acts_of(text, template, system) == expected


def test_no_before_digits_refuses_nothing():
    assert from_rasa(said("bus no 5", ("bus", "5")), "", {"Order": "inform"}).user == (("inform(bus=5)", 1.0),)


def test_a_doubtful_old_value_does_not_turn_the_new_one_into_a_denial():
    result = said("not green, blue", ("c", "green", sure(0.75)), ("c", "blue"))
    assert dict(from_rasa(result, "", {"Order": "deny"}).user) == {
        "deny(c=green)|inform(c=blue)": 0.75,
        "negate()|inform(c=blue)": 0.25,
    }


def set_slot(name, value):
    return {"command": "set slot", "name": name, "value": value}


def test_calm_commands():
    commands = [
        {"command": "start flow", "flow": "order"},
        set_slot("route_session_to_calm", True),
        set_slot("Size", "small"),
        set_slot("crust", None),
        set_slot("top", ["ham", "egg"]),
        {"command": "correct slot", "corrected_slots": [{"name": "paid", "value": False}]},
    ]
    turn = from_rasa({"commands": commands}, "", {}, {"size": "base"})
    assert turn.user == (("inform(base=small, top=ham, top=egg, paid=false)", 1.0),)
    assert from_rasa({"text": "hi", "commands": [{"command": "chitchat"}]}, "", {}) == Turn("", [], "hi")


def test_a_command_joins_every_intent_and_settles_its_slot():
    result = said("navy, not green", ("c", "navy"), ("c", "green")) | {"commands": [set_slot("c", "blue")]}
    result["intent_ranking"] = [{"name": "Order", "confidence": 0.75}, {"name": "chat", "confidence": 0.25}]
    assert from_rasa(result, "", INTENTS).user == (("deny(c=green)|inform(c=blue)", 0.75), ("inform(c=blue)", 0.25))


def test_bad_results():
    assert "not a Rasa parse result" in refusal(lambda: from_rasa({"text": "hi"}, "", INTENTS))
    assert "not JSON" in refusal(lambda: from_rasa({"commands": [set_slot("a", object())]}, "", INTENTS))
    assert "not a probability" in refusal(lambda: from_rasa(parse([("Order", math.nan)]), "", INTENTS))
