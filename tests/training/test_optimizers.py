"""What each kind of stage does to the weights."""

import itertools

import jax
import numpy as np
import pytest
from msgspec.structs import replace

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.turns import Label
from jaxdst.filtering.scan import filter_batch, total_loss
from jaxdst.runtime import xla
from tests.samples import CAFE, Bench
from tests.training.toy import ADAM, DEV, LBFGS, SETTINGS, TRAIN, Toy, fit_toy, train_in_groups_of, weights_of


@pytest.fixture(scope="module")
def untrained():
    return fit_toy(Toy([]))


def test_lbfgs_finds_a_minimum_of_the_mean_loss_plus_the_penalty(untrained):
    toy = Toy([LBFGS._replace(passes=150)])
    (seed,) = fit_toy(toy).seeds
    turns, labels, _ = Bench(SETTINGS).encode(list(TRAIN))

    @xla.jit
    @jax.value_and_grad
    def objective(params):
        penalty = SETTINGS.regularisation * sum((weights**2).sum() for weights in params.values()) / 2
        return total_loss(toy, filter_batch(toy, params, turns), labels) / labels.has_goal.sum() + penalty

    value, gradient = jax.device_get(objective(seed.model.params))
    assert seed.objective == pytest.approx(value, rel=1e-5)
    assert seed.objective < untrained.seeds[0].objective
    assert max(np.abs(slope).max() for slope in gradient.values()) < 1e-3


def test_lbfgs_never_moves_to_a_worse_point_even_where_the_loss_jumps(monkeypatch):
    train_in_groups_of(1, monkeypatch)
    passes = []
    training = fit_toy(Toy([LBFGS._replace(passes=30)], rough=True), seeds=range(4), progress=passes.append)
    runs = itertools.groupby(passes, lambda each: (each.done - 1) // 30)
    for seed, (_, run) in zip(training.seeds, runs, strict=True):
        losses = [each.loss for each in run]
        assert losses == sorted(losses, reverse=True)
        assert 1 < len(set(losses)) < len(losses), "some steps should be taken, and some turned down"
        assert seed.objective == pytest.approx(losses[-1], rel=1e-5)


def test_adam_lowers_the_objective_and_leaves_frozen_weights_alone(untrained):
    training = fit_toy(Toy([ADAM._replace(frozen=("memory",), weight_decay=0.1)]))
    before, after = untrained.model.params, training.model.params
    np.testing.assert_array_equal(after["memory"], before["memory"])
    assert (after["output"] != before["output"]).all()
    assert training.seeds[0].objective < untrained.seeds[0].objective


def test_a_stage_follows_the_gradient_that_it_names():
    simple = ADAM._replace(gradient="simple")
    first, second = (fit_toy(Toy(stages)) for stages in ([simple, ADAM], [simple, simple]))
    assert np.abs(np.subtract(weights_of(first), weights_of(second))).max() > 1e-3


def test_early_stopping_returns_the_weights_that_were_best_on_dev():
    """Each pass takes this model further from a dev set that contradicts the training set."""

    def labelled(corpus, goal):
        return Corpus.of([replace(dialog, labels=[Label(goal)] * len(dialog.turns)) for dialog in corpus], CAFE)

    all_said, none_said = labelled(TRAIN, dict.fromkeys(CAFE.slots, ("x",))), labelled(DEV, {})
    toy, passes = Toy([ADAM._replace(passes=40, patience=3)]), []
    stopped = fit_toy(toy, all_said, [none_said], progress=passes.append)
    assert 3 <= len(passes) <= 4
    assert stopped.seeds[0].objective > passes[1].loss > passes[2].loss
    assert fit_toy(toy, all_said).seeds[0].objective < passes[-1].loss
