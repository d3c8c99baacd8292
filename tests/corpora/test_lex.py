import base64
import gzip
import json
import math

import botocore.session
import msgspec
import pytest
from botocore.validate import ParamValidator

from jaxdst.corpora.converters import from_lex, lex_format
from jaxdst.corpora.converters.lex import _CONFIRMATIONS
from jaxdst.dialog.turns import Turn
from tests.corpora.bot_samples import INTENTS, rounded
from tests.corpora.samples import refusal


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


def test_every_lex_field_that_is_read_is_in_the_service_model(lex_shape):
    seen = set()

    def compare(kind, shape):
        if isinstance(kind, msgspec.inspect.UnionType):
            kind = next((one for one in kind.types if isinstance(one, msgspec.inspect.StructType)), kind.types[0])
        names = {"ListType": "list", "DictType": "map", "StructType": "structure", "StrType": "string"}
        assert shape.type_name == (names | {"FloatType": "double"})[type(kind).__name__]
        if shape.type_name == "list":
            compare(kind.item_type, shape.member)
        elif shape.type_name == "map":
            compare(kind.value_type, shape.value)
        elif shape.type_name == "structure" and kind.cls not in seen:
            seen.add(kind.cls)
            for field in kind.fields:
                if field.name not in ("input_transcript", "transcriptions"):  # These are in events and logs.
                    compare(field.type, shape.members[field.encode_name])

    compare(msgspec.inspect.type_info(lex_format.Result), lex_shape)
    assert len(seen) == 8
    states = lex_shape.members["interpretations"].member.members["intent"].members["confirmationState"].enum
    assert set(_CONFIRMATIONS) < set(states)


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


def slot(original, resolved, interpreted=None):
    found = {"originalValue": original, "resolvedValues": resolved}
    return {"value": found | ({"interpretedValue": interpreted} if interpreted else {})}


def spoken(words, score, intent="Order", **slots):
    context = {"intent": intent} if intent else {}
    return {
        "transcription": words,
        "transcriptionConfidence": score,
        "resolvedContext": context,
        "resolvedSlots": slots,
    }


def event(interpretation, *transcriptions):
    return {"interpretations": [interpretation, heard("FallbackIntent")], "transcriptions": list(transcriptions)}


def test_a_clear_lead_keeps_its_score_and_unmapped_intents_keep_their_share(lex):
    response = lex(
        heard("Order", 0.9, Size=value("large, thin")), heard("Other"), heard("Price", 0.6), heard("Help", 0.4)
    )
    turn = from_lex(response, "request(size)", INTENTS, slots={"Size": "size"})
    assert turn.system == "request(size)"
    assert rounded(turn) == [('inform(size="large, thin")', 0.9), ("request(price)", 0.06)]


def test_a_near_tie_stays_open(lex):
    turn = from_lex(lex(heard("Yes", 0.75), heard("Price", 0.72)), "", INTENTS)
    assert dict(turn.user) == pytest.approx({"affirm()": 0.576, "request(price)": 0.424}, abs=0.001)


@pytest.mark.parametrize("lead", [heard("FallbackIntent"), heard("AMAZON.FallbackIntent", 0.4), heard("Search")])
def test_a_leading_fallback_or_unscored_intent_rejects_the_rest(lex, lead):
    response = lex(lead, heard("Price", 0.65))
    assert from_lex(response, "", INTENTS).user == ()
    assert from_lex(response, "", INTENTS | {lead["intent"]["name"]: "null"}).user == (("null()", 1.0),)


def test_a_later_fallback_gets_what_is_left(lex):
    turn = from_lex(lex(heard("Price", 0.75), heard("FallbackIntent")), "", INTENTS | {"FallbackIntent": "null"})
    assert turn.user == (("request(price)", 0.75), ("null()", 0.25))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (slot("big", ["large"], "large"), {"large": 1.0}),
        (slot("big", ["large"], "big"), {"large": 1.0}),
        (slot("big", ["large"]), {"large": 1.0}),
        (slot("big", ["large"], "L"), {"L": 1.0}),
        (slot("seven", ["07:00", "19:00"]), {"07:00": 0.5, "19:00": 0.5}),
        (slot("seven", ["07:00", "19:00"], "07:00"), {"07:00": 0.6, "19:00": 0.4}),
        (slot("10:30", ["10:30", "22:30"]), {"10:30": 0.5, "22:30": 0.5}),
        (slot("ham", ["Ham", "ham and egg"], "ham"), {"Ham": 1.0}),
        (slot("leave it by the door", [], "leave it by the door"), {"leave it by the door": 1.0}),
        (slot("hang on a moment", []), {}),
        (slot("{x}", [], "{x}"), {}),
    ],
)
def test_resolved_values(given, expected):
    user = dict(from_lex({"interpretations": [heard("Order", 1.0, x=given)]}, "", INTENTS).user)
    assert user == pytest.approx({f"inform(x={text})": share for text, share in expected.items()} or {"": 1.0})


def test_many_ambiguous_slots_give_a_short_list():
    slots = {f"time{index}": slot("one", ["01:00", "13:00"]) for index in range(30)}
    assert len(from_lex({"interpretations": [heard("Order", 1.0, **slots)]}, "", INTENTS).user) == 8


@pytest.mark.parametrize(("state", "act"), [("Denied", "negate()"), ("Confirmed", "affirm()")])
def test_a_second_answer_counts_only_if_the_bot_asked_again(lex, state, act):
    response = lex(heard("Order", 1.0, state, size=value("large")))
    asking = response | {"sessionState": {"dialogAction": {"type": "ConfirmIntent"}}}
    assert from_lex(response, "confirm(size=large)", INTENTS, previous=response).user == ((act, 1.0),)
    assert from_lex(response, "", INTENTS, previous=asking).user == ((act, 1.0),)
    assert from_lex(response, "impl-conf(size=large)|request(top)", INTENTS, previous=response).user == (("", 1.0),)


def test_a_value_is_new_again_once_the_session_has_dropped_it_or_asked_for_it(lex):
    response = lex(heard("Order", 1.0, size=value("large")))
    for session in [
        {"intent": {"name": "Order", "slots": {"size": None}}},
        {"dialogAction": {"type": "ElicitSlot", "slotToElicit": "size"}},
    ]:
        turn = from_lex(response, "", INTENTS, previous=response | {"sessionState": session})
        assert turn.user == (("inform(size=large)", 1.0),)


def test_a_denial_with_a_new_value_informs_it(lex):
    turn = from_lex(lex(heard("No", 1.0, size=value("small"))), "expl-conf(size=large)", {"No": "deny"})
    assert turn.user == (("negate()|inform(size=small)", 1.0),)


def test_a_value_that_the_words_reject_is_denied():
    response = {"interpretations": [heard("Order", 1.0, top=slot("ham", ["ham"], "ham"))], "inputTranscript": "not ham"}
    assert from_lex(response, "", INTENTS) == Turn("", "deny(top=ham)", "not ham")


@pytest.mark.parametrize("score", [0.5, "0.50", {"score": 0.5}, {"score": "0.5"}])
def test_scores_as_responses_events_and_logs_write_them(score):
    response = event(heard("Price") | {"nluConfidence": score}, spoken("how much", score, "Price"))
    assert from_lex(response, "", INTENTS) == Turn("", [("request(price)", 0.25)], [("how much", 0.5)])


def test_transcriptions_give_hypotheses_and_words():
    response = event(
        heard("Order", 1.0, to=slot("austin", ["Austin"], "Austin"), day=slot("monday", ["Mon"], "Mon")),
        spoken("austin", 0.5, to=slot("austin", ["Austin"])),
        spoken("boston", 0.3, None, to=slot("boston", ["Boston"])),
        spoken("costing", 0.1, "Price"),
        spoken("lost in", 0.06, to=slot("lost in", [])),
        spoken("lost", 0.04, None),
    )
    turn = from_lex(response, "request(to)", INTENTS)
    assert rounded(turn) == [
        ("inform(to=Austin)", 0.5),
        ("inform(to=Boston)", 0.3),
        ("request(price)", 0.1),
        ("", 0.06),
    ]
    assert turn.asr == (("austin", 0.5), ("boston", 0.3), ("costing", 0.1), ("lost in", 0.06), ("lost", 0.04))
    assert from_lex(response, "request(to)", INTENTS, previous=response) == turn


def test_transcription_scores_are_comparative_and_an_open_slot_takes_each_ones_words():
    response = event(
        heard("Order", 1.0, who=slot("john", [], "john")),
        spoken("john", 0.9, who=slot("john", [])),
        spoken("juan", 0.6, who=slot("juan", [])),
    )
    assert rounded(from_lex(response, "", INTENTS)) == [("inform(who=john)", 0.9), ("inform(who=juan)", 0.1)]


def test_a_later_transcription_may_be_understood_when_the_first_is_not():
    response = event(
        heard("FallbackIntent"), spoken("lodge", 0.5, "FallbackIntent"), spoken("large", 0.4, size=value("large"))
    )
    assert from_lex(response, "", INTENTS).user == (("inform(size=large)", 0.4),)


def test_only_transcriptions_that_open_alike_share_a_yes():
    response = event(
        heard("Order", 1.0, "Confirmed", size=value("large")),
        spoken("yes", 0.5),
        spoken("Yes please", 0.25, None),
        spoken("less", 0.25, None),
    )
    assert from_lex(response, "expl-conf(size=large)", INTENTS).user == (("affirm()", 0.75),)


def test_recognize_utterance_packed_or_partly_unpacked():
    def packed(field):
        return base64.b64encode(gzip.compress(json.dumps(field).encode())).decode()

    plain = {"interpretations": [heard("Price", 0.5)], "sessionState": {}, "inputTranscript": "how much"}
    response = {name: packed(field) for name, field in plain.items()}
    expected = Turn("", [("request(price)", 0.5)], "how much")
    assert from_lex(response, "", INTENTS, previous=response) == expected
    assert from_lex(response | {"interpretations": plain["interpretations"]}, "", INTENTS) == expected
    assert from_lex(plain | {"inputTranscript": "H4sI typed"}, "", INTENTS).asr == (("H4sI typed", 1.0),)


def test_without_interpretations_the_session_is_read_if_the_user_spoke():
    entry = {"sessionState": heard("Order", size=value("large"))}
    assert from_lex(entry, "", INTENTS).user == ()
    assert from_lex(entry | {"inputTranscript": "large"}, "", INTENTS) == Turn("", "inform(size=large)", "large")


@pytest.mark.parametrize(
    "response",
    [
        "text",
        {"interpretations": "H4sI"},
        {"currentIntent": {"name": "Order"}, "inputTranscript": "a Lex V1 event"},
        *[{"interpretations": [heard("A", score)]} for score in (math.nan, -0.1, 90, "high")],
    ],
)
def test_bad_responses(response):
    assert "not a Lex V2 response" in refusal(lambda: from_lex(response, "", INTENTS))


@pytest.mark.parametrize(("system", "act"), [("request(top)", "deny"), ("expl-conf(top=ham)", "inform")])
def test_a_bare_no_refuses_a_value_unless_it_answers_the_bot(system, act):
    order = {"name": "Order", "slots": {"top": {"value": {"originalValue": "onion", "interpretedValue": "onion"}}}}
    heard = {"inputTranscript": "no onion", "interpretations": [{"intent": order, "nluConfidence": {"score": 1.0}}]}
    assert from_lex(heard, system, {"Order": "inform"}).user == ((f"{act}(top=onion)", 1.0),)
