import math

import botocore.session
import msgspec
import pytest
from botocore.validate import ParamValidator

from jaxdst.corpora import converters
from jaxdst.corpora.converters import from_lex, from_rasa
from jaxdst.dialog.turns import Turn
from tests.corpora.samples import refusal

INTENTS = {"Order": "inform", "Yes": "affirm|inform", "Price": "request(price)"}


@pytest.fixture(scope="module")
def lex_shape():
    model = botocore.session.get_session().get_service_model("lexv2-runtime")
    return model.operation_model("RecognizeText").output_shape


@pytest.fixture
def lex(lex_shape):
    """Builds a response that botocore's service model accepts."""

    def response(*interpretations):
        built = {"sessionId": "s1", "interpretations": list(interpretations)}
        report = ParamValidator().validate(built, lex_shape)
        assert not report.has_errors(), report.generate_report()
        return built

    return response


def heard(name, score=None, confirmation="None", **slots):
    intent = {"name": name, "slots": slots, "confirmationState": confirmation}
    return {"intent": intent} | ({} if score is None else {"nluConfidence": {"score": score}})


def value(text):
    return {"value": {"originalValue": "uh " + text, "interpretedValue": text, "resolvedValues": [text]}}


def rounded(turn):
    return [(acts, round(probability, 6)) for acts, probability in turn.user]


def test_every_lex_field_that_is_read_is_in_the_service_model(lex_shape):
    seen = set()

    def compare(kind, shape):
        if isinstance(kind, msgspec.inspect.UnionType):
            kind = kind.types[0]
        names = {"ListType": "list", "DictType": "map", "StructType": "structure", "StrType": "string"}
        assert shape.type_name == (names | {"FloatType": "double"})[type(kind).__name__]
        if shape.type_name == "list":
            compare(kind.item_type, shape.member)
        elif shape.type_name == "map":
            compare(kind.value_type, shape.value)
        elif shape.type_name == "structure" and kind.cls not in seen:
            seen.add(kind.cls)
            for field in kind.fields:
                compare(field.type, shape.members[field.encode_name])

    compare(msgspec.inspect.type_info(converters._LexResponse), lex_shape)
    assert len(seen) == 6
    states = lex_shape.members["interpretations"].member.members["intent"].members["confirmationState"].enum
    assert set(converters._CONFIRMATIONS) < set(states)


def test_lex_scores_over_one_are_scaled_and_unmapped_intents_keep_their_share(lex):
    response = lex(
        heard("Order", 0.9, Size=value("large, thin")), heard("Help", 0.5), heard("Price", 0.6), heard("Other")
    )
    turn = from_lex(response, "request(size)", INTENTS, slots={"Size": "size"})
    assert turn.system == "request(size)"
    assert rounded(turn) == [('inform(size="large, thin")', 0.45), ("request(price)", 0.3)]


def test_an_unscored_lex_intent_gets_what_is_left(lex):
    response = lex(heard("FallbackIntent"), heard("Price", 0.25))
    assert from_lex(response, "", INTENTS | {"FallbackIntent": "null"}).user == (
        ("null()", 0.75),
        ("request(price)", 0.25),
    )


def test_lex_list_composite_and_unfilled_slots(lex):
    toppings = {"shape": "List", **value("ham and egg"), "values": [value("ham"), value("egg")]}
    address = {"shape": "Composite", "subSlots": {"town": {"value": {"interpretedValue": "Leeds"}}}}
    response = lex(heard("Order", 1.0, top=toppings, to=address))
    response["interpretations"][0]["intent"]["slots"]["size"] = None  # The service sends null; its model cannot say so.
    assert from_lex(response, "", INTENTS) == Turn("", "inform(top=ham, top=egg, to.town=Leeds)")


def test_what_lex_repeats_from_the_turn_before_is_left_out(lex):
    first = lex(heard("Order", 1.0, size=value("large")))
    second = lex(heard("Order", 1.0, "Confirmed", size=value("large")))
    third = lex(heard("Order", 1.0, "Confirmed", size=value("large"), top=value("ham")))
    assert from_lex(second, "", INTENTS) == Turn("", "affirm()|inform(size=large)")
    assert from_lex(second, "", INTENTS, previous=first) == Turn("", "affirm()")
    assert from_lex(third, "", INTENTS, previous=second) == Turn("", "inform(top=ham)")


def test_lex_does_not_inform_what_the_user_has_just_denied(lex):
    slots = {"Size": value("Large"), "Top": value("ham")}
    for response, intents in [
        (lex(heard("Order", 1.0, "Denied", **slots)), INTENTS),
        (lex(heard("No", 1.0, **slots)), {"No": "negate|inform"}),
    ]:
        turn = from_lex(response, "confirm(crust=large)", intents, {"size": "crust"})
        assert turn == Turn("expl-conf(crust=large)", "negate()|inform(Top=ham)")
    other = lex(heard("Order", 1.0, "Denied", size=value("small")))
    assert from_lex(other, "expl-conf(size=large)", INTENTS).user == (("negate()|inform(size=small)", 1.0),)


def test_maps_match_names_in_any_case_and_an_exact_name_first(lex):
    response = lex(heard("ORDER", 1.0, Size=value("large")))
    assert from_lex(response, "", INTENTS, {"size": "crust"}) == Turn("", "inform(crust=large)")
    assert from_lex(response, "", INTENTS | {"ORDER": "bye"}) == Turn("", "bye()")
    result = parse([("order", 1.0)], {"entity": "Size", "value": "large"})
    assert from_rasa(result, "", INTENTS, {"SIZE": "crust"}).user == (("inform(crust=large)", 1.0),)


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
    assert from_rasa({"text": "", "intent": {"name": None, "confidence": 0.0}, "entities": []}, "", INTENTS) == Turn()


def test_many_uncertain_entities_give_a_short_list():
    entities = [{"entity": f"slot{index}", "value": "a", "confidence_entity": 0.9} for index in range(40)]
    user = from_rasa(parse([("Order", 1.0)], *entities), "", INTENTS).user
    assert (len(user), user[0][0].count("=a"), user[0][1]) == (8, 40, pytest.approx(0.9**40))


def test_bad_results():
    assert "not a Lex V2 response" in refusal(lambda: from_lex({"interpretations": "H4sI"}, "", INTENTS))
    assert "not a Rasa parse result" in refusal(lambda: from_rasa({"text": "hi"}, "", INTENTS))
    assert "not a probability" in refusal(lambda: from_rasa(parse([("Order", -0.2)]), "", INTENTS))
    assert "not a probability" in refusal(lambda: from_lex({"interpretations": [heard("A", math.nan)]}, "", INTENTS))
