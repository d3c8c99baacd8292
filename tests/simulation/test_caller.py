import pytest

from jaxdst import JaxdstError, Ontology
from jaxdst.simulation import EXAMPLE_ONTOLOGY, Caller, Noise, Style

CLEAR = {"noise": Noise(error_rate=0.0), "style": Style(change_rate=0.0)}
PROMPTS = ["hello()", "request(room)", "expl-conf(city=oslo, room=twin)", "select(city=bern, city=berlin)"]


def test_a_seed_gives_one_call_and_its_goal_does_not_depend_on_the_noise():
    def call(seed):
        return list(map(Caller(EXAMPLE_ONTOLOGY, seed).reply, PROMPTS))

    assert call(1) == call(1) != call(2)
    assert [turn.system for turn in call(1)] == PROMPTS
    assert Caller(EXAMPLE_ONTOLOGY, 1).goal == Caller(EXAMPLE_ONTOLOGY, 1, noise=Noise(error_rate=0.5)).goal


def test_a_clear_line_carries_the_goal_however_the_bot_spells_it():
    answers = agreed = 0
    for seed in range(50):
        caller = Caller(EXAMPLE_ONTOLOGY, seed, slots=["City", "room"], **CLEAR)
        city, room = caller.goal.values()
        turn = caller.reply("request(slot=CITY)")
        assert list(turn.user) == [(caller.said, 1.0)]
        answers += f"inform(city={city})" in caller.said
        caller.reply(f"expl-conf(City={city.upper()}, room={room})")
        agreed += "affirm" in caller.said
        assert "negate" not in caller.said
    assert min(answers, agreed) > 35


def test_a_booking_must_meet_each_wish():
    caller = next(c for seed in range(99) if (c := Caller(EXAMPLE_ONTOLOGY, seed)).goal["room"] == "dontcare")
    goal = caller.goal
    assert caller.wants(goal)
    assert caller.wants(goal | {"room": "twin", "city": goal["city"].upper()})
    assert not caller.wants(goal | {"city": "dontcare"})
    assert not caller.wants(goal | {"city": (goal["city"], "rome")})
    assert not caller.wants({"room": "twin", "arrival": goal["arrival"]})


@pytest.mark.parametrize(
    "system", ["", "expl-conf()", "select(city)", "offer(name=ritz)|inform(price=9)", "whatever()"]
)
def test_any_other_act_gets_an_answer(system):
    assert any(Caller(EXAMPLE_ONTOLOGY, seed, **CLEAR).reply(system).user[0][0] for seed in range(20))


def test_values_that_fold_alike_are_told_apart():
    ontology = Ontology({"version": ["1.1", "1.10"]})
    for seed in range(10):
        caller = Caller(ontology, seed, **CLEAR)
        assert [caller.wants({"version": value}) for value in ("1.1", "1.10")].count(True) == 1
        caller.reply(f"expl-conf(version={caller.goal['version']})")
        assert "negate" not in caller.said


def test_mistakes_get_a_message():
    with pytest.raises(JaxdstError, match="not one of the caller's slots"):
        Caller(EXAMPLE_ONTOLOGY).reply("request(town)")
    with pytest.raises(JaxdstError, match="at least one slot"):
        Caller(EXAMPLE_ONTOLOGY, slots=[])
    with pytest.raises(JaxdstError, match="expected an Ontology"):
        Caller({"city": []})
