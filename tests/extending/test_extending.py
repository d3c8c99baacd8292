"""Your own tracker, and your own component in one of ours, do all that the stock ones do."""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path

import jax
import numpy as np
import pytest

import jaxdst
from jaxdst import JaxdstError, extend, pure
from jaxdst.commands.plugins import import_plugin
from jaxdst.trackers import components, registry
from tests.runtime.trackers import TOLERANCE, after, gap, stepped

EXAMPLE = Path(__file__).parents[2] / "examples/custom_tracker.py"
PLUGIN = Path(__file__).with_name("plugin.py")
PIZZA = {"size": ["small", "medium", "large"], "topping": ["ham", "olive", "onion"]}
TRAIN, TEST = jaxdst.simulate(PIZZA, 100), jaxdst.simulate(PIZZA, 20, seed=1)
TURNS = max((dialog.turns for dialog in TEST), key=len)
SMALL_DNN = {"window": 2, "hidden": (3,), "initialisation": "single"}
OWN = {
    "trusting": ("trusting", {"trust_units": 3}),
    "recurrent": ("recurrent", {}),
    "component": ("dnn", SMALL_DNN | {"components": {"scorer": "doubled"}}),
}
every_own = pytest.mark.parametrize("name", OWN)


@pytest.fixture(scope="module", autouse=True)
def registered():
    registers = [(each, each.copy()) for each in (registry.SPECS, components._COMPONENTS)]
    for path in (EXAMPLE, PLUGIN):
        import_plugin(str(path))
    yield
    for register, before in registers:
        register.clear()
        register.update(before)


def train(name, **arguments):
    tracker, settings = OWN[name]
    return jaxdst.train(TRAIN, tracker, epochs=4, seeds=2, ensemble=True, **settings, **arguments)


trained = cache(train)


def command(*arguments, cwd, stdin=""):
    return subprocess.run(
        [sys.executable, "-m", "jaxdst", *arguments], cwd=cwd, input=stdin, capture_output=True, text=True
    )


def test_the_example_is_short():
    assert len(EXAMPLE.read_text("utf-8").splitlines()) < 100


@every_own
def test_an_ensemble_is_saved_and_tracks_live_and_in_batches(name, tmp_path):
    trained(name).model.save(tmp_path / "model")
    tracker = jaxdst.load(tmp_path / "model", PIZZA)
    assert tracker.model.members == 2
    for dialog, beliefs in zip(TEST, tracker.track(TEST), strict=True):
        assert gap(beliefs, stepped(tracker, dialog.turns)) < TOLERANCE

    state, before = after(tracker, TURNS[:3])
    saved = tracker.save_state(state)
    assert stepped(tracker, TURNS[3:], tracker.restore_state(saved)) == stepped(tracker, TURNS)[3:]
    assert tracker.set(state, "size", "huge")[1].top("size") == ("huge", pytest.approx(1))
    assert tracker.clear(state, "size")[1].top("size") == (None, pytest.approx(1))
    assert tracker.clear(tracker.init({"size": "small"}), "topping")[1].top("size") == ("small", pytest.approx(0.6))

    one_seed = jaxdst.load(trained(name).seeds[1].model, {"crust": []} | PIZZA)
    _, moved = one_seed.clear(one_seed.restore_state(saved), "crust")
    assert [moved.top(slot)[1] for slot in PIZZA] == pytest.approx([before.top(slot)[1] for slot in PIZZA], abs=1e-4)


def test_fine_tuning_goes_on_from_the_model_and_keeps_its_component():
    start = trained("component")
    tuned = jaxdst.train(TRAIN, init_model=start.model, epochs=4)
    assert tuned.model.settings.components == {"scorer": "doubled"}
    assert all(new.objective < old.objective for old, new in zip(start.seeds, tuned.seeds, strict=True))


def test_an_interrupted_run_resumes_to_the_same_model(tmp_path):
    passes = []

    def interrupt(progress):
        passes.append(progress)
        if len(passes) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("recurrent", checkpoint=tmp_path / "run", progress=interrupt)
    assert (tmp_path / "run").exists()
    assert train("recurrent", checkpoint=tmp_path / "run").model.checksum == trained("recurrent").model.checksum


def test_the_commands_take_a_plugin_and_its_settings(tmp_path):
    jaxdst.write_plain(tmp_path / "pizza.jsonl", TEST)
    (tmp_path / "own.flags").write_text(f"--plugin={PLUGIN}\n--tracker=recurrent\n--cells=2\n")
    data, plugin = "--dataset=pizza.jsonl", f"--plugin={PLUGIN}"
    for arguments, printed in [
        (["train", plugin, "--help"], "--cells"),
        (["train", "--flagfile=own.flags", data, "--epochs=1", "--model=own"], "Wrote own: recurrent"),
        (["compare", plugin, data, "--group=focus=focus", "--group=mine=own"], "mine"),
        (["stream", plugin, "--model=own"], '"large"'),
    ]:
        done = command(*arguments, cwd=tmp_path, stdin=json.dumps({"id": 1, "user": "inform(size=large)"}))
        assert (done.returncode, printed in done.stdout) == (0, True), done.stderr
    assert jaxdst.TrainedModel.load(tmp_path / "own").settings.cells == 2


@pytest.mark.parametrize(("name", "absent"), [("recurrent", "tracker 'recurrent'"), ("component", "'doubled'")])
def test_a_file_is_refused_by_name_where_its_code_is_absent_and_imports_none(name, absent, tmp_path):
    trained(name).model.save(tmp_path / "own")
    for module in ("recurrent", "doubled", "plugin"):
        (tmp_path / f"{module}.py").write_text("print('imported')")
    done = command("stream", "--model=own", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert absent in done.stderr
    assert "--plugin" in done.stderr


def test_a_component_is_named_by_a_flag_or_by_itself():
    doubled = components._COMPONENTS["doubled"]
    for given in (["scorer=doubled"], {"scorer": doubled}):
        assert registry.make_settings("dnn", components=given).components == {"scorer": "doubled"}
    for given, cause in [({"score": "doubled"}, "it has scorer"), ({"scorer": extend.Scorer}, "register_component")]:
        with pytest.raises(JaxdstError, match=cause):
            registry.make_settings("dnn", components=given)


def test_weights_from_your_own_loop_track_with_their_own_network_or_not_at_all():
    model, encode = pure.build(TRAIN, "dnn", **OWN["component"][1])
    turns, _ = encode([dialog for dialog in TEST if dialog.turns == TURNS])
    params = model.init_params(jax.random.key(0), jax.tree.map(lambda array: array[0, 0], turns))
    ((_, beliefs),) = jaxdst.track([jaxdst.Dialog("call", TURNS)], pure.trained(model, params))
    expected = float(pure.filter_batch(model, params, turns).values[0, -1].sum())
    assert sum(sum(values.values()) for values in beliefs[-1].slots.values()) == pytest.approx(expected, abs=1e-4)

    stock, _ = pure.build(TRAIN, "dnn", **SMALL_DNN)
    stock.scorer = model.scorer
    with pytest.raises(JaxdstError, match="scorer was replaced by hand"):
        pure.trained(stock, params)
    with pytest.raises(JaxdstError, match="the class Derived"):
        pure.trained(type("Derived", (type(stock),), {})(stock.settings, stock.vocabulary), params)


def test_another_networks_weights_are_refused():
    model = trained("trusting").seeds[0].model
    for params in (model.params | {"extra": {"power": np.ones(())}}, {"Dense_0": model.params["Dense_0"]}):
        with pytest.raises(JaxdstError, match="do not fit its tracker"):
            list(jaxdst.track(TEST, jaxdst.TrainedModel(model.settings, model.vocabulary, params)))


def test_a_file_from_before_an_input_was_added_gives_it_no_weight(tmp_path):
    model = trained("recurrent").seeds[0].model
    features = len(extend.ValueFeature)

    def tracked(change):
        params = jax.tree.map(lambda array: change(array) if len(array) == features + 1 else array, model.params)
        jaxdst.TrainedModel(model.settings, model.vocabulary, params).save(tmp_path / "older")
        return next(jaxdst.track(TEST, tmp_path / "older"))[1]

    older = tracked(lambda kernel: kernel[:features])
    assert older == tracked(lambda kernel: kernel * (np.arange(features + 1) < features)[:, None])
    assert older != tracked(lambda kernel: kernel)
