"""Training the real models: the DNN's schedules, learning from few labels, and fine-tuning."""

import jax
import numpy as np
import pytest
from msgspec.structs import replace

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.runtime.tracker import LearnedTracker
from jaxdst.runtime.weights import flatten
from jaxdst.simulation import EXAMPLE_ONTOLOGY, simulate
from jaxdst.training.train import fit
from tests.samples import CAFE, Bench, random_dialogs, tiny_settings
from tests.training.toy import DEV, TRAIN


@pytest.mark.parametrize(
    ("initialisation", "stages", "networks"),
    [("separate", ["per slot"], 3), ("single", ["shared"], 0), ("shared", ["shared", "per slot"], 3)],
)
def test_the_dnn_trains_one_network_or_one_a_slot_and_stops_early(initialisation, stages, networks):
    schedule = {"epochs": 200, "shared_epochs": 2, "patience": 2, "learning_rate": 0.1, "batch_rows": 2}
    passes = []
    training = fit(
        tiny_settings("dnn", initialisation=initialisation, **schedule), [TRAIN], [DEV], progress=passes.append
    )
    assert list(dict.fromkeys(each.stage for each in passes)) == stages
    assert len(passes) < 100
    assert training.seeds[0].objective < passes[0].loss

    shared, own = (training.model.params[part]["other"] for part in ("shared", "own"))
    assert len(set(own.tolist()) - {0.0}) == len(own) == networks
    assert (shared == 0) == (initialisation == "separate"), "it starts at 0, and only a shared stage moves it"


def test_labels_on_the_last_turn_alone_teach_every_turn():
    def last_only(dialog):
        return replace(dialog, labels=[*[None] * (len(dialog.turns) - 1), dialog.labels[-1]])

    training_set = Corpus.of(map(last_only, simulate(EXAMPLE_ONTOLOGY, 100, seed=1, asr=False)), EXAMPLE_ONTOLOGY)
    dev = Corpus.of(simulate(EXAMPLE_ONTOLOGY, 40, seed=2, asr=False), EXAMPLE_ONTOLOGY)
    settings = tiny_settings("dynamic", use_asr=False, epochs=10, batch_rows=4, learning_rate=0.02)
    passes = []
    training = fit(settings, [training_set], [dev], progress=passes.append)
    assert training.seeds[0].objective < passes[0].loss

    tracker = LearnedTracker(training.model)
    right = [
        belief.joint(1)[0].slots == {slot: values[0] for slot, values in label.goal.items()}
        for dialog, beliefs in zip(dev, tracker.track(dev), strict=True)
        for belief, label in zip(beliefs, dialog.labels, strict=True)
    ]
    assert training.seeds[0].dev_accuracy == pytest.approx(np.mean(right), abs=0.01)
    assert np.mean(right) > 0.6

    changing = Dialog("changing", [Turn("request(city)", [(f"inform(city=town {n})", 0.95)]) for n in range(30)])
    assert next(tracker.track([changing]))[-1].ranked("city")[0][0] == "town 29"


@pytest.mark.parametrize(
    ("tracker", "changes", "grows"),
    [
        ("dynamic", {"use_asr": True}, {"slots", "values", "system_acts"}),
        ("dnn", {"shared_epochs": 0}, {"slots"}),
        ("sc", {"iterations": 0}, {"slots", "types", "slot_patterns"}),
    ],
)
def test_fine_tuning_starts_from_the_old_weights_and_adds_the_new_names(tracker, changes, grows):
    bench = Bench(tiny_settings(tracker, epochs=0, **changes))
    start = bench.trained(0, 1) if tracker == "dnn" else bench.trained(0)
    garage = Ontology({"fuel": ["petrol", "diesel"], "wash": ["quick", "full"], "size": ["van", "car"]}, ["bill"])
    dialogs = random_dialogs(40, 8, ontology=garage)
    dialogs = [replace(d, turns=[replace(t, system=f"honk()|{t.system}") for t in d.turns]) for d in dialogs]
    training = fit(
        start.settings,
        [Corpus.of(dialogs, garage)],
        start=start,
        seeds=range(start.members),
        ensemble=start.members > 1,
    )

    old, new = start.vocabulary, training.model.vocabulary
    assert set(new.slots) == {*CAFE.slots, *garage.slots}
    for name in ("user_acts", "system_acts", "slots", "requests", "values", "types", "patterns", "slot_patterns"):
        if not hasattr(old, name):
            continue
        assert getattr(new, name)[: len(getattr(old, name))] == getattr(old, name)
        assert name not in grows or len(getattr(new, name)) > len(getattr(old, name))
    assert jax.tree.structure(training.model.params) == jax.tree.structure(start.params)
    for name, grown in flatten(training.model.params).items():
        before = flatten(start.params)[name]
        np.testing.assert_array_equal(grown[tuple(map(slice, before.shape))], before, err_msg=name)
        assert np.count_nonzero(grown) == before.size


@pytest.mark.parametrize("seed", range(3))
def test_a_sure_no_counts_whatever_the_weights(seed):
    tracker = LearnedTracker(Bench(tiny_settings("dynamic")).trained(seed))
    answers = [
        Turn("expl-conf(drink=tea)", "negate()"),
        Turn("", "deny(drink=tea)"),
        Turn("expl-conf(drink=tea)", "negate()|inform(drink=cola)"),
        Turn("", "deny(drink=tea)|inform(drink=cola)"),
    ]
    told = tracker.set(tracker.init(), "drink", "tea")[0]
    beliefs = [tracker.step(told, answer)[1].slots["drink"] for answer in answers]
    assert max(belief.get("tea", 0.0) for belief in beliefs) <= 0.1 + 1e-6
