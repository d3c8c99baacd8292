import ast
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import jax
import numpy as np
import pytest

import jaxdst
from jaxdst import Corpus, JaxdstError, Turn, pure
from jaxdst.api.training import FINE_TUNING_RATE
from jaxdst.features.vocabulary import Vocabulary
from jaxdst.runtime import tracker
from jaxdst.trackers.registry import make_settings

PIZZA = {"size": ["small", "large"], "topping": ["ham", "olive", "onion"]}
TURN = Turn("request(size)", [("inform(size=Large)|inform(crust=thin)", 0.9)])


@pytest.fixture(scope="module")
def corpus():
    return Corpus.of(jaxdst.simulate(PIZZA, 100), jaxdst.Ontology(PIZZA))


@pytest.fixture(scope="module")
def bundled():
    return jaxdst.load(ontology=PIZZA)


def test_importing_the_package_imports_nothing_else(shell):
    code = "import sys, jaxdst; print(*[name for name in sys.modules if name.startswith(('jax', 'numpy', 'msgspec'))])"
    assert shell(sys.executable, "-c", code).split() == ["jaxdst"]


def test_type_checkers_see_the_names_that_exist():
    imports = [
        node for node in ast.walk(ast.parse(Path(jaxdst.__file__).read_text())) if isinstance(node, ast.ImportFrom)
    ]
    typed = {alias.name: node.module for node in imports for alias in node.names if alias.asname}
    assert {name: getattr(jaxdst, name).__module__ for name in jaxdst.__all__} == typed
    assert not hasattr(jaxdst, "nonsense")


def test_load_takes_an_ontology_in_any_form_or_slots_or_neither(tmp_path):
    def slots(**arguments):
        loaded = jaxdst.load("focus", **arguments)
        return loaded.step(loaded.init(), TURN)[1].slots

    (tmp_path / "pizza.json").write_text(json.dumps(PIZZA))
    for ontology in (PIZZA, jaxdst.Ontology(PIZZA), tmp_path / "pizza.json"):
        assert slots(ontology=ontology) == {"size": {"large": 0.9}, "topping": {}}
    assert slots(slots=["crust"]) == {"crust": {"thin": 0.9}}
    assert slots() == {"size": {"Large": 0.9}, "crust": {"thin": 0.9}}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: jaxdst.load("focus", PIZZA, ["size"]), "not both"),
        (lambda: jaxdst.load("focus", slots="size"), "a list of names"),
        (lambda: jaxdst.load("focus", ["size"]), "not list"),
        (lambda: jaxdst.load("focus", max_slots=10**6), "max_slots must be"),
        (lambda: jaxdst.load("fokus"), "no such model file"),
        (lambda: jaxdst.load(PIZZA), "not dict"),
        (lambda: jaxdst.track([TURN], "focus"), "not Turn"),
        (lambda: jaxdst.simulate(PIZZA, -1), "the number of dialogs"),
        (lambda: jaxdst.load("focus").restore_state(None), "from save_state.*not NoneType"),
        (lambda: jaxdst.load("focus").restore_state({"format": 1}), "from save_state.*not dict"),
        (lambda: jaxdst.score(jaxdst.simulate(PIZZA, 1), None), "not NoneType"),
        (lambda: jaxdst.score(jaxdst.simulate(PIZZA, 1), {"other": []}), "the beliefs lack dialog sim-0-0"),
        (lambda: jaxdst.train([]), "no dialogs"),
        (lambda: jaxdst.train([jaxdst.Dialog("a", [TURN])]), "no labelled turns"),
        (lambda: jaxdst.train(jaxdst.simulate(PIZZA, 1), hold_out=True), "too few"),
        (lambda: jaxdst.train(jaxdst.simulate(PIZZA, 3), dev=jaxdst.simulate(PIZZA, 2)), "shares 2 dialogs"),
        (lambda: jaxdst.train(jaxdst.simulate(PIZZA, 3), checkpoint="absent/checkpoint"), "cannot be written"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(JaxdstError, match=cause):
        call()


def test_step_takes_a_plain_turn():
    focus = jaxdst.load("focus")
    plain = {"system": TURN.system, "user": [list(pair) for pair in TURN.user], "time": 3}
    assert focus.step(focus.init(), plain) == focus.step(focus.init(), TURN)
    for bad, cause in [({"system": "", "usr": "affirm()"}, 'no "user"'), ({"user": 3}, "not a plain turn")]:
        with pytest.raises(JaxdstError, match=cause):
            focus.step(focus.init(), bad)


def test_a_dict_of_beliefs_is_paired_by_id(corpus, tmp_path):
    tracked = dict(jaxdst.track(corpus, "focus"))
    jaxdst.write_trackfile(tmp_path / "t.json", corpus, tracked)
    expected = jaxdst.score(corpus, tmp_path / "t.json").featured
    assert jaxdst.score(corpus, dict(reversed(tracked.items()))).featured == expected
    with pytest.raises(JaxdstError, match="more dialogs"):
        jaxdst.score(corpus, tracked | {"other": []})


def test_labels_as_typed_score_as_clean_ones():
    turn = Turn("", "inform(size=large, price=9.50, guests=2.0)")
    dialog = jaxdst.Dialog("a", [turn], [{"size": "large", "price": 9.5, "guests": 2}])
    own = Corpus.of([dialog], jaxdst.Ontology.from_dict({"size": ["large"], "price": [], "guests": [1, 2]}))
    scores = jaxdst.score(own, jaxdst.track(own, "focus"))
    assert (scores.get("joint", "acc"), scores.stray_labels) == (1.0, None)


def test_nothing_is_compiled_after_load(bundled, caplog):
    with jax.log_compiles():
        state, belief = bundled.step(bundled.init(), TURN)
        bundled.clear(bundled.set(state, "topping", "anchovy")[0], "size")
        assert caplog.text == ""
        jax.jit(lambda: 0)()
    assert "Compiling" in caplog.text
    assert belief.top("size")[0] == "large"


def test_track_gives_the_live_beliefs_without_the_live_programs(corpus, bundled, monkeypatch):
    monkeypatch.delattr(tracker.LearnedTracker, "live")
    tracked = list(jaxdst.track(corpus))
    monkeypatch.undo()
    assert [name for name, _ in tracked] == [dialog.id for dialog in corpus]
    state = bundled.init()
    for turn, expected in zip(list(corpus)[-1].turns, tracked[-1][1], strict=True):
        state, belief = bundled.step(state, turn)
        assert belief.slots["size"] == pytest.approx(expected.slots["size"], abs=1e-4)


def test_pure_functions_give_the_live_beliefs_and_padding_no_loss(corpus, bundled):
    dialogs = [jaxdst.Dialog("short", [TURN], [jaxdst.Label({"size": ("large",)})]), next(iter(corpus))]
    model, encode, params = pure.load()
    turns, labels = encode(Corpus.of(dialogs, corpus.ontology))

    @jax.jit
    def run(params):
        reports = pure.filter_batch(model, params, turns)
        return reports, jax.vmap(jax.vmap(model.loss))(reports, labels)

    reports, losses = run(params)
    assert reports.values[0, 0, 0].max() == pytest.approx(
        bundled.step(bundled.init(), TURN)[1].top("size")[1], abs=1e-4
    )
    assert np.count_nonzero(losses, axis=1).tolist() == [1, len(dialogs[1].turns)]


def test_score_takes_a_file_or_beliefs_with_or_without_ids(corpus, tmp_path):
    tracked = list(jaxdst.track(corpus, "focus"))
    jaxdst.write_trackfile(tmp_path / "t.json", corpus, tracked)
    jaxdst.write_plain(tmp_path / "pizza.jsonl", corpus)
    forms = tracked, [tuple(beliefs) for _, beliefs in tracked], tmp_path / "t.json"
    assert len({jaxdst.score(tmp_path / "pizza.jsonl", form).get("joint", "l2") for form in forms}) == 1
    with pytest.raises(JaxdstError, match="for dialog other where dialogs has dialog sim-0-0"):
        jaxdst.score(corpus, [("other", tracked[0][1]), *tracked[1:]])


@pytest.fixture
def plan(monkeypatch):
    """What `train` would hand to the trainer."""

    def fit(settings, corpora, dev, **more):
        training, held_out = ([dialog for corpus in part for dialog in corpus] for part in (corpora, dev))
        return SimpleNamespace(settings=settings, training=training, dev=held_out, **more)

    monkeypatch.setattr("jaxdst.training.train.fit", fit)
    return jaxdst.train


def ids(dialogs):
    return {dialog.id for dialog in dialogs}


def test_nothing_held_out_is_trained_on_even_as_a_degraded_copy(plan, corpus):
    planned = plan(corpus, hold_out=True, degraded=0.5)
    assert 10 <= len(planned.dev) <= 30
    assert ids(planned.training) == ids(corpus) - ids(planned.dev)
    assert ids(plan(list(corpus)[::-1], hold_out=True).dev) == ids(planned.dev)
    copies = len(planned.training) - len(ids(planned.training))
    assert 0.35 < copies / 2 / len(ids(planned.training)) < 0.65


def test_degraded_copies_keep_their_labels(plan, corpus):
    original, one_best, miscalibrated = plan(corpus, degraded=1).training[:3]
    assert original.labels == one_best.labels == miscalibrated.labels
    assert {len(turn.user) for turn in one_best.turns} == {1}
    assert miscalibrated.turns != original.turns


def test_simulated_dialogs_are_of_another_domain(plan, corpus):
    planned = plan([], dev=corpus, simulated=30)
    assert len(ids(planned.training) - ids(corpus)) == 30
    slots = {slot for dialog in planned.training for slot in dialog.labels[-1].goal}
    assert len(slots - set(PIZZA)) == 4


def test_dnn_holds_a_part_out_unless_the_set_is_tiny_or_has_a_dev_set(plan, corpus):
    dialogs = list(corpus)
    planned = plan(corpus, "dnn")
    assert 5 <= len(planned.dev) <= 15
    assert len(planned.training) + len(planned.dev) == 100
    assert (plan(dialogs[:6], "dnn").training, plan(dialogs[:6], "dnn").dev) == (dialogs[:6], [])
    assert plan(dialogs[1:], "dnn", dev=dialogs[:1]).training == dialogs[1:]
    assert plan(corpus).dev == []


def test_fine_tuning_keeps_the_settings_and_the_ensemble(plan, corpus):
    start = jaxdst.TrainedModel(make_settings("dnn", window=3, epochs=7), Vocabulary(), {}, members=3)
    planned = plan(corpus, init_model=start, window=3)
    assert planned.settings == make_settings("dnn", window=3, epochs=7, learning_rate=FINE_TUNING_RATE)
    assert (planned.seeds, planned.ensemble, planned.start) == (range(3), True, start)
    planned = plan(corpus, init_model=start, seeds=2, first_seed=5, ensemble=False, learning_rate=0.5)
    assert (planned.seeds, planned.ensemble, planned.settings.learning_rate) == (range(5, 7), False, 0.5)
    with pytest.raises(JaxdstError, match="cannot change window, which is 3"):
        plan(corpus, init_model=start, window=4)
    with pytest.raises(JaxdstError, match="is a dnn tracker"):
        plan(corpus, "lsc", init_model=start)
