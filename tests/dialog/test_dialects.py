import pytest

from jaxdst.dialog.turns import Label, Turn
from jaxdst.errors import ActSyntaxError
from jaxdst.rules import Focus


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("inform(seat!=aisle)", "deny(seat=aisle)"),
        ('inform(day=monday, seat != "aisle")', "inform(day=monday)|deny(seat=aisle)"),
        ("inform('seat'!=aisle)", "deny(seat=aisle)"),
        ('inform("seat!"=aisle, "<a>"=b)', 'inform("seat!"=aisle, "<a>"=b)'),
        ("negate(day=sunday)", "negate()|inform(day=sunday)"),
        ("affirm(day=sunday)", "affirm()|inform(day=sunday)"),
        ("hello(day=sunday)", "hello()|inform(day=sunday)"),
        ("reqalts(area=east, name!=roma)", "reqalts()|inform(area=east)|deny(name=roma)"),
        ("request(phone, name=roma)", "request(phone)|inform(name=roma)"),
        ("request(phone=?)", "request(phone)"),
        ("request(slot=phone)", "request(slot=phone)"),
        ("No", "negate()"),
        ("yes, inform(a=b)", "affirm()|inform(a=b)"),
        ("Hotel-Inform(Area=east)|Train-Inform(train-day=Monday)", "inform(hotel-area=east)|inform(train-day=Monday)"),
        ("Hotel-Request(Phone=?)", "request(hotel-phone)"),
        ("Hotel-Inform(none=none)|general-thank(none=none)", "inform()|thankyou()"),
    ],
)
def test_the_user_s_acts(written, read):
    assert Turn("", written).user == Turn("", read).user == ((read, 1.0),)
    assert Label({}, acts=written).acts == read


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("confreq(area, food=thai)", "impl-conf(food=thai)|request(area)"),
        ("request(area, food=thai)", "impl-conf(food=thai)|request(area)"),
        ("inform(name=none, food=thai)", "canthelp(food=thai)"),
        ("inform(name=none, name!=roma, food=thai)", "canthelp(food=thai)|canthelp.exception(name=roma)"),
        ("inform(name=roma, food!=thai)", "inform(name=roma)|deny(food=thai)"),
        ("Hotel-Request(Area=?)", "request(hotel-area)"),
        ("Hotel-Recommend(Name=Acorn)|general-reqmore(none=none)", "offer(hotel-name=Acorn)|reqmore()"),
        ("Hotel-NoOffer(Area=east)", "canthelp(hotel-area=east)"),
        ("Hotel-Select(Area=east, Area=west)", "select(hotel-area=east, hotel-area=west)"),
        ("open-request()|hello()", "open-request()|hello()"),
    ],
)
def test_the_system_s_acts(written, read):
    assert Turn(written).system == Turn(read).system == read


@pytest.mark.parametrize(
    ("system", "user", "slots"),
    [
        ("request(seat)", "inform(=dontcare)", {"seat": {"dontcare": 1.0}}),
        ("request(seat)", 'inform( ="dontcare", a=b)', {"seat": {"dontcare": 1.0}, "a": {"b": 1.0}}),
        ("confirm(day=monday)", "negate(day=sunday)", {"day": {"sunday": 1.0}}),
        ("confirm(day=monday)|confirm(day=monday)", "yes", {"day": {"monday": 1.0}}),
        ("", "inform(seat!=aisle)", {}),
    ],
)
def test_what_a_tracker_makes_of_them(system, user, slots):
    tracker = Focus()
    assert tracker.step(tracker.init(), {"system": system, "user": user})[1].slots == slots


@pytest.mark.parametrize(
    "fields",
    [{"user": "inform(price<=30)"}, {"user": "inform(stars>3)"}, {"user": "deny(a!=b)"}, {"system": "confirm(a!=b)"}],
)
def test_what_would_be_misread_is_refused(fields):
    with pytest.raises(ActSyntaxError, match="slot=value"):
        Turn(**fields)
