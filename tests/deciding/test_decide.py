import json
import subprocess
import sys

import msgspec
import pytest

import jaxdst
from jaxdst import Belief, Decision, JaxdstError, Ontology, Turn, decide
from jaxdst.dialog.acts import parse_acts
from jaxdst.simulation import EXAMPLE_ONTOLOGY, Caller, Noise

BOOKING = Ontology({"day": ["mon", "tue", "wed"], "time": [], "seat": ["aisle", "window"]}, required=["day", "time"])
PIZZA = Ontology({"size": [], "toppings": ["ham", "olive", "corn"]}, multivalued=["toppings"])
SURE = {"day": {"mon": 1.0}, "time": {"9": 1.0}}
DOUBTFUL = {"day": {"mon": 0.9}, "time": {"9": 0.8}}
READ_BACK = "expl-conf(day=mon, time=9)"


def decided(slots, *turns, ontology=BOOKING, unheard=None, **options):
    """The belief is fixed, as under a tracker that ignores these turns."""
    return decide(Belief(slots, unheard=unheard or {}, ontology=ontology), [Turn(*turn) for turn in turns], **options)


@pytest.mark.parametrize(
    ("slots", "expected"),
    [
        ({}, Decision("ask", "request(day)", "day")),
        ({"day": {"mon": 0.6}}, Decision("ask", "request(time)", "time")),
        (SURE | {"day": {"mon": 0.1}}, Decision("ask", "request(day)", "day")),
        (SURE | {"day": {"mon": 0.7}}, Decision("confirm", "expl-conf(day=mon)", "day", {"day": "mon"})),
        (
            SURE | {"day": {"tue": 0.4, "mon": 0.42}},
            Decision("choose", "select(day=mon, day=tue)", "day", options=("mon", "tue")),
        ),
        (DOUBTFUL, Decision("read_back", READ_BACK, values={"day": "mon", "time": "9"})),
        (SURE | {"day": {"mon": 0.98}}, Decision("accept", values={"day": "mon", "time": "9"})),
        (SURE | {"day": {"dontcare": 1.0}}, Decision("accept", values={"day": "dontcare", "time": "9"})),
    ],
)
def test_each_move_has_its_belief(slots, expected):
    assert decided(slots) == expected


def test_a_value_that_was_probably_not_heard_is_asked_for_again():
    assert decided(SURE | {"day": {"mon": 0.2}}, unheard={"day": 0.8}).act == "request(day)"


def test_a_faint_value_is_put_up_once_asking_keeps_failing():
    faint, silence = SURE | {"day": {"mon": 0.2}}, ("request(day)", [])
    assert [decided(faint, *[silence] * count).kind for count in (0, 1, 3)] == ["ask", "ask", "confirm"]


def test_a_value_is_checked_once_its_risk_passes_the_price_of_the_check():
    # The check costs 1 + 0.05 + 2 * 0.1 turns, against a risk of cost * 0.1.
    assert [decided(SURE | {"day": {"mon": 0.9}}, cost=cost).kind for cost in (12.4, 12.6)] == ["accept", "confirm"]


def test_no_cost_is_so_low_that_a_required_slot_stays_empty():
    assert decided({"day": {"mon": 0.6}}, cost=0).act == "request(time)"


def test_required_slots_are_asked_in_order_and_spelled_as_the_ontology_does():
    assert decided({}, required=["SEAT", "day"]).act == "request(seat)"
    assert decided({"size": {"big": 1.0}}, ontology=PIZZA).act == "request(toppings)"
    assert decided({"Day": {"mon": 1.0}}, ontology=None, required=["day"]).values == {"Day": "mon"}


def test_an_optional_slot_is_booked_and_checked_only_if_it_may_have_been_said():
    assert decided(SURE | {"seat": {"aisle": 0.02}}).values == {"day": "mon", "time": "9"}
    assert decided(SURE | {"seat": {"aisle": 0.99}}).values == {"day": "mon", "time": "9", "seat": "aisle"}
    assert decided(SURE, unheard={"seat": 0.9}).act == "request(seat)"
    faint = SURE | {"seat": {"aisle": 0.3}}
    assert decided(faint).act == "expl-conf(seat=aisle)"
    assert decided(faint, ("expl-conf(seat=aisle)", [])) == decided(SURE)


def test_a_slot_with_several_values_has_a_tuple():
    slots = {"size": {"big": 1.0}, "toppings": {"ham": 0.9, "olive": 0.8, "corn": 0.01}}
    asked = decided(slots, ontology=PIZZA)
    assert (asked.act, asked.values) == ("expl-conf(toppings=ham, toppings=olive)", {"toppings": ("ham", "olive")})
    agreed = decided(slots, (asked.act, "affirm()"), ontology=PIZZA)
    assert agreed == Decision("accept", values={"size": "big", "toppings": ("ham", "olive")})
    assert decided(slots, (asked.act, "negate()|inform(toppings=corn)"), ontology=PIZZA) == asked
    assert decided(slots, (asked.act, "negate()|deny(toppings=olive)"), ontology=PIZZA).values == {"toppings": ("ham",)}


@pytest.mark.parametrize(
    "refusal",
    [
        ("expl-conf(day=mon)", "negate()"),
        ("expl-conf(DAY=Mon)", [("negate()", 0.8), ("affirm()", 0.2)]),
        ("expl-conf(day=mon)", "negate()|inform(day=mon)"),
        ("impl-conf(day=mon)|request(time)", "negate()"),
        ("select(day=mon, day=wed)", "negate()"),
        ("request(day)", "deny(this=mon)"),
        ("request(time)", "inform(day!=mon)"),
        (READ_BACK, "negate()|inform(day=tue)"),
    ],
)
def test_a_refused_value_is_neither_proposed_nor_accepted(refusal):
    assert decided(SURE | {"day": {"mon": 0.6, "tue": 0.39}}, refusal).act == "expl-conf(day=tue)"
    assert decided(SURE | {"day": {"mon": 0.99}}, refusal).act == "request(day)"


def test_a_faint_no_is_left_to_the_tracker():
    answer = [("negate()", 0.6), ("affirm()", 0.4)]
    assert decided(SURE | {"day": {"mon": 0.6}}, ("expl-conf(day=mon)", answer)).act == "expl-conf(day=mon)"


def test_a_misheard_no_is_undone_by_insisting_or_by_the_application():
    no, again = ("expl-conf(day=mon)", "negate()"), ("request(day)", "inform(day=mon)")
    believed = SURE | {"day": {"mon": 0.99}}
    assert decided(believed, no, again).kind == "ask"
    assert decided(believed, no, again, again).kind == "accept"
    assert decided(SURE | {"day": {"mon": 0.7}}, no, again, again).kind == "ask"
    assert decided(SURE, no).kind == "accept"


def test_a_bare_no_to_a_read_back_is_traced_to_its_value():
    slots, no = {"day": {"mon": 0.99}, "time": {"9": 0.98}}, (READ_BACK, "negate()")
    assert decided(slots).kind == "accept"
    assert decided(slots, no).slot == "time"
    assert decided(slots, no, ("expl-conf(time=9)", "affirm()")).act == "request(day)"
    assert decided(slots | {"time": {"10": 1.0}}, no, ("request(time)", "inform(time=10)")).kind == "accept"


def test_a_yes_holds_until_something_speaks_against_it():
    yes = (READ_BACK, "affirm()")
    assert decided(DOUBTFUL, yes).kind == "accept"
    assert decided(DOUBTFUL, (READ_BACK, [])).act == READ_BACK
    assert decided(DOUBTFUL, yes, ("", [("inform(day=tue)", 0.3)])).act == "expl-conf(day=mon)"
    assert decided(DOUBTFUL, (READ_BACK, "affirm()|inform(time=10)")).act == "expl-conf(time=9)"


def test_it_gives_up_after_its_tries_and_a_restart_forgets_them():
    silence = ("request(day)", [])
    assert decided({}, silence, silence, tries=3).kind == "ask"
    assert decided({}, silence, silence, silence, tries=3) == Decision("give_up", slot="day")
    assert decided(SURE, silence, silence, silence, tries=3).kind == "accept"
    assert decided({}, silence, silence, silence, ("", [], (), True), tries=3).kind == "ask"


def test_a_whole_booking_is_accepted_at_the_end_if_giving_up_costs_more():
    silence, slots = ("request(day)", []), SURE | {"day": {"mon": 0.75}}
    assert [decided(slots, silence, tries=1, give_up_cost=cost).kind for cost in (4, 6)] == ["give_up", "accept"]
    assert decided(slots, give_up_cost=6).kind == "confirm"
    assert decided({"time": {"9": 1.0}}, silence, tries=1, give_up_cost=99).kind == "give_up"


def test_a_hopeless_rival_is_not_read_back_in_place_of_a_value_that_cannot_be():
    turns = [("expl-conf(day=mon)", "negate()"), *[("", "inform(day=mon)")] * 2]
    assert decided({"day": {"mon": 0.96, "tue": 0.01}, "time": {"9": 0.8}}, *turns).act == "expl-conf(time=9)"


def test_values_that_fold_alike_or_need_quotes_stay_themselves():
    ontology = Ontology({"version": ["1.1", "1.10", 'a, "b"']})
    no = ("expl-conf(version=1.1)", "negate()")
    assert decided({"version": {"1.10": 0.7}}, no, ontology=ontology).act == "expl-conf(version=1.10)"
    assert decided({"version": {"1.1": 0.7}}, no, ontology=ontology).kind == "ask"
    assert parse_acts(decided({"version": {'a, "b"': 0.7}}, ontology=ontology).act)[0].pairs == (("version", 'a, "b"'),)


def test_turns_may_come_back_from_json():
    turns = [Turn(READ_BACK, [("affirm()", 0.99)])]
    saved = json.loads(msgspec.json.encode(turns))
    assert decide(Belief(DOUBTFUL, ontology=BOOKING), saved).kind == "accept"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"belief": {}}, "expected a belief"),
        ({"belief": Belief({})}, "name the required slots"),
        ({"turns": Turn()}, "list of all the turns"),
        ({"turns": {"user": []}}, "list of all the turns"),
        ({"turns": ["request(day)"]}, "not a"),
        ({"required": "day"}, "list of slots"),
        ({"required": ["date"]}, "not one of the tracker's slots"),
        ({"cost": -1}, "cost must be"),
        ({"cost": float("nan")}, "cost must be"),
        ({"give_up_cost": "high"}, "give_up_cost must be"),
        ({"tries": 0}, "tries must be"),
    ],
)
def test_bad_arguments_get_a_message(arguments, cause):
    with pytest.raises(JaxdstError, match=cause):
        decide(**{"belief": Belief({}, ontology=BOOKING), "turns": []} | arguments)


@pytest.mark.parametrize("model", ["focus", "baseline"])
def test_every_call_ends_and_none_proposes_what_it_heard_refused(model):
    tracker, booked, refusals = jaxdst.load(model, EXAMPLE_ONTOLOGY), 0, 0
    for seed in range(150):
        caller = Caller(EXAMPLE_ONTOLOGY, seed, noise=Noise(confusion=0.5))
        state, turns, act, refused = tracker.init(), [], "hello()", []
        while act:
            proposed = {pair for each in parse_acts(act) for pair in each.pairs if pair[1]}
            assert not any(pairs <= proposed for pairs in refused)
            turns.append(caller.reply(act))
            if proposed and dict(turns[-1].user).get("negate()", 0.0) > 0.75:
                refused.append(proposed)
            state, belief = tracker.step(state, turns[-1])
            decision = decide(belief, turns, tries=4)
            act = decision.act
            assert len(turns) <= 1 + 3 * 4
        booked += decision.kind == "accept" and caller.wants(decision.values)
        refusals += len(refused)
    assert booked > 90
    assert refusals > 10


def test_deciding_needs_no_jax():
    code = "import sys, jaxdst; jaxdst.decide(jaxdst.Belief({}), [], required=['day']); sys.exit('jax' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    "turns",
    [
        [("hello()", "inform(day=mon, time=9)"), ("reqmore()", "deny(day=mon)")],
        [("hello()", "inform(day=mon, time=9)"), ("canthelp(day=mon)", "")],
        [("hello()", "inform(day=sun, time=9)")],
    ],
    ids=["denied", "unavailable", "unlisted"],
)
def test_a_rule_trackers_certainty_books_no_impossible_value(turns):
    tracker, turns = jaxdst.load("focus", BOOKING), [Turn(*turn) for turn in turns]
    state = tracker.init()
    for turn in turns:
        state, belief = tracker.step(state, turn)
    assert decide(belief, turns).act == "request(day)"


def test_a_topping_that_was_taken_back_and_may_be_wanted_again_is_confirmed():
    turns = [("hello()", "inform(size=large, toppings=ham, toppings=olive)"), ("", "deny(toppings=olive)")]
    slots = {"size": {"large": 1.0}, "toppings": {"ham": 1.0, "olive": 0.44}}
    assert decided(slots, *turns, ("", "inform(toppings=olive)"), ontology=PIZZA).act == "expl-conf(toppings=olive)"
