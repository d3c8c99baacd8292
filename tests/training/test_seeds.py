"""Seeds side by side: each as if alone, the best one kept, and a diverged one left out."""

import jax
import numpy as np
import pytest

from jaxdst.errors import JaxdstError
from jaxdst.training.train import fit
from tests.samples import tiny_settings
from tests.training.toy import ADAM, DEV, LBFGS, TRAIN, Toy, fit_toy, train_in_groups_of, weights_of


def test_vmapped_seeds_match_separate_runs_through_adam_and_lbfgs(monkeypatch):
    schedule = {"epochs": 2, "iterations": 4, "lstm_epochs": 0, "optimizer": "lbfgs", "dropout": 0.0}
    settings = tiny_settings("lsc", batch_rows=2, learning_rate=0.03, **schedule)
    passes = []
    with jax.enable_x64():
        together = fit(settings, [TRAIN], seeds=range(3), progress=passes.append)
        train_in_groups_of(1, monkeypatch)
        apart = fit(settings, [TRAIN], seeds=range(3))
    np.testing.assert_allclose(weights_of(together), weights_of(apart), atol=1e-8)
    assert [seed.objective for seed in together.seeds] == pytest.approx([seed.objective for seed in apart.seeds])
    assert len({seed.objective for seed in together.seeds}) == 3
    assert [each.stage for each in passes] == ["simple"] * 2 + ["cascading"] * 4
    assert passes[-1].loss < passes[2].loss < passes[0].loss


@pytest.fixture(scope="module")
def with_broken_seed():
    return fit_toy(Toy([ADAM, LBFGS], broken_seed=4), dev=[DEV], seeds=range(4, 7))


def test_the_lowest_objective_is_kept_and_never_a_diverged_seed(with_broken_seed):
    broken, *sound = with_broken_seed.seeds
    assert (broken.seed, broken.model, broken.dev_accuracy) == (4, None, None)
    assert [seed.seed for seed in sound] == [5, 6]
    assert all(0 <= seed.dev_accuracy <= 1 for seed in sound)
    assert sound[0].objective != sound[1].objective
    assert with_broken_seed.model is min(sound, key=lambda seed: seed.objective).model


def test_a_seed_ends_the_same_whatever_its_neighbours(with_broken_seed):
    alone = fit_toy(Toy([ADAM, LBFGS]), seeds=range(6, 7)).model.params
    for name, weights in with_broken_seed.seeds[2].model.params.items():
        np.testing.assert_allclose(weights, alone[name], atol=1e-3)


def test_an_ensemble_holds_the_seeds_that_did_not_diverge():
    training = fit_toy(Toy([ADAM], broken_seed=1), seeds=range(3), ensemble=True)
    assert training.model.members == 2
    for name, members in training.model.params.items():
        np.testing.assert_array_equal(members, [training.seeds[seed].model.params[name] for seed in (0, 2)])


def test_training_fails_if_every_seed_diverges():
    with pytest.raises(JaxdstError, match="every seed diverged"):
        fit_toy(Toy([ADAM], broken_seed=0))


def test_generative_seeds_cannot_be_averaged():
    with pytest.raises(JaxdstError, match="ensembles"):
        fit(tiny_settings("sc"), [TRAIN], seeds=range(2), ensemble=True)
