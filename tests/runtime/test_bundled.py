"""How the bundled model behaves in a domain that it has never seen."""

import pytest

import jaxdst
from jaxdst import Turn
from jaxdst.runtime.model_file import BUNDLED
from jaxdst.simulation import EXAMPLE_ONTOLOGY
from tests.runtime.trackers import after, stepped


@pytest.fixture(scope="module")
def tracker():
    return jaxdst.load(slots=["city", "day"])


def test_it_is_small_and_knows_no_name():
    vocabulary = jaxdst.TrainedModel.load("bundled").vocabulary
    assert BUNDLED.stat().st_size <= 1_000_000
    assert (vocabulary.slots, vocabulary.requests, vocabulary.values, vocabulary.ontology) == ((), (), (), None)


def test_it_follows_the_latest_of_ten_thousand_new_values_in_a_state_of_bounded_size(tracker):
    state, sizes = tracker.init(), []
    for number in range(10_000):
        turn = Turn("request(city)", [(f"inform(city=town {number})", 0.8), (f"inform(city=down {number})", 0.1)])
        state, belief = tracker.step(state, turn)
        assert belief.ranked("city")[0][0] == f"town {number}"
        sizes.append(len(tracker.save_state(state)))
    assert max(sizes[-1000:]) < 1.1 * max(sizes[:1000])


def test_a_long_talk_of_other_things_leaves_a_belief_standing(tracker):
    other_things = [Turn("request(day)", [(f"inform(day={number})", 0.9)]) for number in range(200)]
    value, probability = after(tracker, [Turn("request(city)", "inform(city=Oslo)"), *other_things])[1].top("city")
    assert value == "Oslo"
    assert probability > 0.9


@pytest.mark.parametrize(
    ("answer", "low", "high"),
    [
        (Turn("", "deny(city=Oslo)"), 0.0, 0.15),
        (Turn("expl-conf(city=Oslo)", "negate()"), 0.0, 0.15),
        (Turn("", "inform(city=Rome)"), 0.0, 0.15),
        (Turn("expl-conf(city=Oslo)", "affirm()"), 0.9, 1.0),
    ],
)
def test_a_sure_answer_settles_a_doubtful_value(tracker, answer, low, high):
    before, now = stepped(tracker, [Turn("request(city)", [("inform(city=Oslo)", 0.7)]), answer])
    assert 0.5 < before.slots["city"]["Oslo"] < 0.85
    assert low <= now.slots["city"].get("Oslo", 0.0) <= high


def test_a_denied_value_gives_way_to_the_one_given_with_it(tracker):
    turns = [Turn("request(city)", "inform(city=Oslo)"), Turn("", "deny(city=Oslo)|inform(city=Rome)")]
    belief = stepped(tracker, turns)[-1]
    assert belief.slots["city"]["Rome"] > 0.9


def test_the_user_can_change_what_the_application_set(tracker):
    state, _ = tracker.set(tracker.init(), "city", "Oslo")
    assert after(tracker, [Turn("", "inform(city=Rome)")], state)[1].top("city")[0] == "Rome"


def test_it_beats_focus_on_a_new_domain():
    hotels = jaxdst.Corpus.of(jaxdst.simulate(EXAMPLE_ONTOLOGY, 300, seed=77), EXAMPLE_ONTOLOGY)
    bundled, focus = (jaxdst.score(hotels, jaxdst.track(hotels, model)).featured for model in ("bundled", "focus"))
    assert bundled["joint_accuracy"] > focus["joint_accuracy"]
    assert bundled["joint_l2"] < focus["joint_l2"]
