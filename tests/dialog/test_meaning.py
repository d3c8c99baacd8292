import pytest

from jaxdst.dialog.meaning import interpret, read_utterance


def said(system, user):
    return interpret(user, read_utterance(system).context)


@pytest.mark.parametrize(
    ("system", "user", "sets"),
    [
        ("", "Inform(Food = Modern  European)", {"food": "modern european"}),
        ("request(area)|request(food)", "inform(this=dontcare)", {"food": "dontcare"}),
        ("request(slot=food)", "inform(this=dontcare)", {"food": "dontcare"}),
        ("select(area=north)|select(area=south)", "inform(this=dontcare)", {"area": "dontcare"}),
        ("hello()", "inform(this=dontcare)", {}),
        ("expl-conf(food=thai)", "affirm()", {"food": "thai"}),
        ("expl-conf(food=thai, area=north)", "affirm()", {}),
        ("impl-conf(food=thai)", "affirm()", {}),
        ("expl-conf(food=thai)", "affirm()|inform(food=greek)", {"food": "greek"}),
        ("expl-conf(food=thai)", "inform(this=dontcare)|affirm()", {"food": "thai"}),
        ("", "inform(food=thai)|inform(food=greek)", {"food": "greek"}),
        ("", "confirm(food=thai)|deny(area=north)", {}),
    ],
)
def test_what_a_hypothesis_sets(system, user, sets):
    assert said(system, user).sets == sets


def test_denials_checks_requests_and_spellings():
    meaning = said("expl-conf(food=thai)", "negate()|deny(area=North)|confirm(price=low)|request(phone)")
    assert (meaning.denies, meaning.checks) == ((("area", "north"), ("food", "thai")), (("price", "low"),))
    assert (meaning.utterance.requests, meaning.utterance.spellings) == (("phone",), {"north": "North"})


@pytest.mark.parametrize(
    ("user", "method"),
    [
        ("bye()|reqalts()", "byalternatives"),
        ("inform(name=x)|bye()", "finished"),
        ("inform(food=thai, name=x)", "byname"),
        ("inform(this=dontcare)", "byconstraints"),
        ("request(name)", "none"),
    ],
)
def test_methods(user, method):
    assert said("", user).method == method
