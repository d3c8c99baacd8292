"""Turns as arrays give the beliefs of the same turns as text."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxdst
from jaxdst import Corpus, Dialog, JaxdstError, Ontology, Turn, pure
from jaxdst.pure import ArrayAct, ArrayTracker, ArrayTurn
from tests.runtime.trackers import bench_of
from tests.samples import CAFE

GOAL = {slot: list(values)[:5] for slot, values in list(CAFE.informable.items())[:2]}
FIRST, SECOND = GOAL
ONTOLOGY = Ontology(GOAL | {"name": ["1.1", "1.10", "a, b"]}, [SECOND, "phone"], CAFE.methods)
SYSTEM = (*pure.SYSTEM_ACTS, f"offer(name=VALUE)|inform({FIRST}=VALUE, phone=123)", "offer(SLOT=VALUE)", "")
USER = (*pure.USER_ACTS, "deny(SLOT=VALUE)|inform(SLOT=VALUE)", f"affirm()|inform({SECOND}=VALUE, {FIRST}=VALUE)")
MODELS = {
    "bundled": lambda: None,
    "dynamic with words": lambda: bench_of("dynamic", use_asr=True).trained(0),
    "dnn": lambda: bench_of("dnn").trained(0),
    "lsc": lambda: bench_of("lsc", names=False).trained(0),
}


def random_turns(tracker, conversations, turns, hypotheses=7):
    """They have padding, equal scores, repeats, scores that total over 1, and more values than tiny models hold."""
    random, shape = np.random.default_rng(0), (conversations, turns)
    fewest = min(map(len, ONTOLOGY.informable.values()))

    def acts(forms, shape, common):
        form = np.where(random.random(shape) < 0.4, forms.index(common), random.integers(len(forms), size=shape))
        slots = np.array([len(ONTOLOGY.requests if "REQUESTABLE" in each else ONTOLOGY.slots) for each in forms])
        return ArrayAct(form, random.integers(slots[form]), random.integers(-1, fewest, (*shape, 2)))

    user = acts(tracker.user_acts, (*shape, hypotheses), "inform(SLOT=VALUE)")
    scores = random.integers(0, 1024, user.form.shape) / 1024 * random.choice([0.125, 0.5], (*shape, 1))
    informs = user.form == tracker.user_acts.index("inform(SLOT=VALUE)")
    scores = np.where(informs & (random.random((*shape, 1)) < 0.5), 0.0625, scores) * (
        random.random(scores.shape) < 0.8
    )
    system = acts(tracker.system_acts, shape, "expl-conf(SLOT=VALUE)")
    return ArrayTurn(system, user, scores.astype(np.float32), random.random(shape) < 0.05)


def entry(belief, slot, value):
    special = {"(requested)": belief.requested, "(method)": belief.method}
    if slot in special:
        return special[slot].get(value, 0.0)
    others = {"(not said)": belief.unsaid(slot), "(not heard)": belief.unheard.get(slot, 0.0)}
    return {**belief.slots[slot], **others}.get(value, 0.0)


@pytest.mark.parametrize("kind", MODELS)
def test_arrays_under_jit_and_vmap_give_the_beliefs_of_step(kind):
    model = MODELS[kind]()
    tracker, live = ArrayTracker(ONTOLOGY, model, SYSTEM, USER), jaxdst.load(model, ONTOLOGY)
    assert tracker.on_device == (kind != "lsc")
    turns = random_turns(tracker, 20, 8)
    vectors = np.asarray(jax.jit(jax.vmap(lambda own: jax.lax.scan(tracker.step, tracker.init(), own)[1]))(turns))
    for conversation, own in enumerate(vectors):
        state = live.init()
        for number, vector in enumerate(own):
            turn = tracker.as_text(jax.tree.map(lambda array, at=(conversation, number): array[at], turns))
            state, belief = live.step(state, turn)
            expected = [entry(belief, *name) for name in tracker.names]
            np.testing.assert_allclose(vector, expected, atol=1e-4, err_msg=str(turn))
    for entries in tracker.slices.values():
        np.testing.assert_allclose(vectors[..., entries].sum(-1), 1.0, atol=1e-4)


@pytest.fixture(scope="module")
def tracker():
    return ArrayTracker({"informable": {"size": ["small", "large"], "drink": ["tea", "cocoa", "milk"]}})


def informs(slot=1, value=2, score=0.9, form=1):
    return ArrayTurn(ArrayAct(1, 1), ArrayAct(jnp.array([form]), slot, value), jnp.array([score]))


def test_indices_and_beliefs_are_in_the_order_of_the_ontology(tracker):
    assert tracker.as_text(informs(score=0.5)) == Turn("request(drink)", [("inform(drink=milk)", 0.5)])
    assert tracker.as_text(informs(0, pure.DONTCARE, 1.0)).user[0][0] == "inform(size=dontcare)"
    drinks = [value for _, value in tracker.names[tracker.slices["drink"]]]
    assert drinks == ["(not said)", "(not heard)", "dontcare", "tea", "cocoa", "milk"]
    state, belief = jax.jit(tracker.step)(tracker.init(), informs())
    assert belief[tracker.slices["drink"]].argmax() == 5
    np.testing.assert_allclose(tracker.belief(state), belief, atol=1e-6)


def test_a_bad_index_or_score_gives_nan_and_leaves_the_state(tracker):
    step = jax.jit(tracker.step)
    state, before = step(tracker.init(), informs())
    bad = [{"slot": 2}, {"slot": -1}, {"slot": 0}, {"value": 3}, {"value": -3}, {"form": 99}, {"form": -1}]
    for change in [*bad, {"form": pure.USER_ACTS.index("request(REQUESTABLE)")}, {"score": -0.1}, {"score": np.nan}]:
        after, belief = step(state, informs(**change))
        assert np.isnan(belief).all(), change
        jax.tree.map(np.testing.assert_array_equal, after, state)
    assert np.isfinite(step(state, informs(form=99, score=0.0))[1]).all() and np.isfinite(before).all()
    with pytest.raises(JaxdstError, match="out of range"):
        tracker.as_text(informs(value=3))


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("inform(size=small)", "must be VALUE or dontcare"),
        ("inform(SLOT=VALUE, size=VALUE)", "gives a slot two values"),
        ("inform(this=VALUE)", "must be dontcare"),
        ("inform(sise=VALUE)", "not one of the ontology's slots"),
        ("inform(SLOT=VALUE)|request(REQUESTABLE)", "has both"),
        ("|".join(["inform(SLOT=VALUE)"] * 5), "more values than"),
    ],
)
def test_a_form_that_cannot_be_indexed_is_refused(tracker, form, message):
    with pytest.raises(JaxdstError, match=message):
        ArrayTracker(tracker.ontology, user_acts=[form])


def test_a_batch_without_vmap_and_indices_that_are_no_integers_are_refused(tracker):
    with pytest.raises(JaxdstError, match=r"use jax\.vmap"):
        tracker.encode(jax.tree.map(lambda array: jnp.stack([array] * 2), informs()))
    with pytest.raises(JaxdstError, match="must be integers"):
        tracker.encode(informs(value=1.0))


@pytest.mark.parametrize("ontology", [Ontology({"size": ["large"], "drink": ["tea", "cocoa"]}), None])
def test_encode_turn_by_turn_gives_the_arrays_of_the_whole_dialog(ontology):
    said = ["drink=cocoa", "size=large", "drink=tea", "drink=kvass", "drink=mead", "drink=cocoa"]
    turns = [Turn("", f"inform({pair})") for pair in said]
    whole, _ = pure.load()[1](Corpus.of([Dialog("call", turns)], ontology))
    encode = pure.load()[1]
    alone = [encode(Corpus.of([Dialog("call", [turn])], ontology))[0] for turn in turns]
    for name in vars(whole).keys() - {"restart"}:
        np.testing.assert_array_equal(np.hstack([getattr(turn, name) for turn in alone]), getattr(whole, name))
    assert [int(turn.value_ids.max()) for turn in alone] == ([4, 2, 3, 0, 0, 4] if ontology else [2, 3, 4, 5, 6, 2])


def test_encode_without_an_ontology_takes_more_slots_than_one_conversation_has_room_for():
    turns, _ = pure.load()[1]([Dialog(str(slot), [Turn("", f"inform(slot{slot}=x)")]) for slot in range(18)])
    assert turns.value_ids[:, 0, :, 0].argmax(-1).tolist() == list(range(18))
