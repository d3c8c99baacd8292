"""Read-backs and offers, whose labels are what the bundled model learns a yes and a no from."""

from jaxdst import Ontology
from jaxdst.dialog.acts import parse_acts
from jaxdst.simulation import Noise, Style, simulate

TRIP = Ontology({"to": ["oslo", "bern", "graz", "lyon"], "day": ["mon", "tue", "wed"], "seat": ["aisle", "window"]})


def answers_to(act_type, **style):
    """The pairs that the system put up, what the user really said, and the goal after it."""
    for dialog in simulate(TRIP, 150, noise=Noise(error_rate=0.4, confusion=0.9), style=Style(**style)):
        for turn, label in zip(dialog.turns, dialog.labels, strict=True):
            if pairs := [pair for act in parse_acts(turn.system) if act.type == act_type for pair in act.pairs]:
                yield pairs, label.acts, label.goal


def test_a_bare_yes_takes_a_whole_read_back_and_a_bare_no_means_that_some_of_it_is_wrong():
    read_backs = [each for each in answers_to("expl-conf", read_back_rate=1.0) if len(each[0]) > 1]
    for answer, all_right in (("affirm()", True), ("negate()", False)):
        held = [all(goal.get(s) == (v,) for s, v in pairs) for pairs, said, goal in read_backs if said == answer]
        assert len(held) > 5
        assert set(held) == {all_right}


def test_an_accepted_offer_becomes_the_goal():
    accepted = [(pairs, goal) for pairs, said, goal in answers_to("offer", offer_rate=1.0) if said == "affirm()"]
    assert len(accepted) > 20
    assert all(goal[slot] == (value,) for pairs, goal in accepted for slot, value in pairs)
