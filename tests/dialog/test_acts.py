import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxdst.dialog.acts import Act, fold, format_acts, parse_acts, tidy
from jaxdst.errors import ActSyntaxError
from jaxdst.limits import MAX_ACT_CHARACTERS

SYNTAX = " \t\n\"'\\(),=|&;:!<aé"
names = st.text(SYNTAX, max_size=5) | st.text(max_size=5)
pairs = st.lists(st.tuples(names, st.none() | names), max_size=3).map(tuple)
acts = st.lists(st.builds(Act, st.sampled_from(["inform", "request", "expl-conf", "a.b_c"]), pairs), max_size=3)


@settings(max_examples=300)
@given(acts)
def test_any_acts_come_back(written):
    assert parse_acts(format_acts(written)) == tuple(written)


@settings(max_examples=400)
@given(st.text() | st.text(SYNTAX).map("inform({})".format) | st.text(SYNTAX + "u0d8").map('a(b="{}")'.format))
def test_any_text_is_read_or_refused_with_the_parsers_own_error(text):
    try:
        parsed = parse_acts(text)
    except ActSyntaxError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert parse_acts(format_acts(parsed)) == parsed


@pytest.mark.parametrize(
    "text",
    [
        "affirm()|inform(food=thai)",
        " Affirm | INFORM ( food = thai , ) ",
        "affirm()&inform(food='thai')",
        'affirm(), inform("food"="thai")',
        "affirm() inform(food=thai);",
    ],
)
def test_ways_of_typing_the_same_acts(text):
    assert parse_acts(text) == (Act("affirm"), Act("inform", (("food", "thai"),)))


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("modern  European", "modern  European"),
        ("joe's & sons", "joe's & sons"),
        ("'s-Hertogenbosch", "'s-Hertogenbosch"),
        ("'1 main st, leeds (uk)'", "1 main st, leeds (uk)"),
        ('"a, \\"b\\" (c)|d=e"', 'a, "b" (c)|d=e'),
        ("[寿司]", "[寿司]"),
        ("7:30", "7:30"),
    ],
)
def test_values(written, value):
    assert parse_acts(f"inform(a={written})") == (Act("inform", (("a", value),)),)


def test_slots_without_values():
    assert parse_acts("request(name=x, phone)|inform(phone, addr)") == (
        Act("request", (("name", "x"), ("phone", None))),
        Act("inform", (("phone", None), ("addr", None))),
    )
    assert parse_acts(" ") == ()


@pytest.mark.parametrize(
    "text",
    [
        "inform(food=thai",
        "inform(food=)",
        "inform(=thai)",
        "inform(addr=1 main st, leeds)",
        "inform(food:thai)",
        "inform(name=bar (north))",
        "i want thai",
        "food=thai",
        'inform(a="\\ud800")',
        "a" * (MAX_ACT_CHARACTERS + 1),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_not_an_act_string(text):
    with pytest.raises(ActSyntaxError):
        parse_acts(text)


def test_names_are_compared_without_case_spacing_or_unicode_form():
    assert fold(" CRE\u0302PES \u00a0Suzette") == fold("crêpes suzette") == "crêpes suzette"
    assert fold("STRASSE") == fold("Straße")
    assert tidy(" Cre\u0302pes  Suzette") == "Crêpes Suzette"


@given(st.text())
def test_folding_twice_changes_nothing(name):
    assert fold(fold(name)) == fold(name) == fold(tidy(name))
