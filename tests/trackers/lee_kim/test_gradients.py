"""The cascading and the simple gradient of every array of weights, in float64."""

import jax
import numpy as np
import pytest

from jaxdst.features.turn import capacity_of
from jaxdst.filtering.scan import filter_batch, total_loss
from jaxdst.runtime import xla
from tests.samples import READINGS, Bench, random_dialogs, tiny_settings

STEP = 1e-6


class Slopes:
    """A tiny `lsc` in which P and M bind, with its loss on a few dialogs."""

    def __init__(self, reading):
        bench = Bench(tiny_settings("lsc", **READINGS[reading]))
        self.model, self.params = bench.model, bench.params(dtype=np.float64)
        self.turns, self.labels, _ = bench.encode(random_dialogs(4, 6), np.float64)
        self._evaluate = xla.jit(jax.value_and_grad(self._loss, has_aux=True))

    def at(self, params, simple=False):
        """The loss, the partitions that were kept, and the gradient."""
        with jax.enable_x64():
            (loss, patterns), gradient = jax.device_get(self._evaluate(params, self.turns, self.labels, simple))
        return loss, patterns, gradient

    def _loss(self, params, turns, labels, simple):
        reports = filter_batch(self.model, params, turns, simple)
        return total_loss(self.model, reports, labels), reports.joint_goals


@pytest.fixture(scope="module", params=READINGS)
def slopes(request):
    return Slopes(request.param)


def named(tree):
    return {jax.tree_util.keystr(path): leaf for path, leaf in jax.tree.leaves_with_path(tree)}


def test_the_cascading_gradient_matches_finite_differences(slopes):
    random = np.random.default_rng(0)
    _, patterns, gradient = slopes.at(slopes.params)
    assert set(gradient) - {"unheard"} == {"observation", "prior", "lstm", "user_action"}
    for name, slope in named(gradient).items():
        direction, losses = random.normal(size=slope.shape), []
        for step in (STEP, -STEP):
            moved = named(slopes.params)
            moved[name] = moved[name] + step * direction
            loss, kept, _ = slopes.at(jax.tree.structure(gradient).unflatten(map(np.asarray, moved.values())))
            np.testing.assert_array_equal(kept, patterns)
            losses.append(loss)
        expected = (losses[0] - losses[1]) / (2 * STEP)
        assert abs(expected) > 1e-5, name
        assert (slope * direction).sum() == pytest.approx(expected, rel=1e-5, abs=1e-8), name


def test_the_simple_gradient_treats_each_turn_alone(slopes):
    model = slopes.model

    def turn_loss(params, states, turns, labels):
        states, reports = jax.vmap(model.step, (None, 0, 0))(params, states, turns)
        return jax.vmap(model.loss)(reports, labels).sum(), states

    dialogs, length = slopes.turns.restart.shape
    gradients, turn_gradient = [], xla.jit(jax.grad(turn_loss, has_aux=True))
    with jax.enable_x64():
        first = jax.device_get(xla.jit(lambda: model.init(capacity_of(slopes.turns)))())
        states = jax.tree.map(lambda array: np.stack([array] * dialogs), first)
        for index in range(length):
            turn = jax.tree.map(lambda array, index=index: array[:, index], (slopes.turns, slopes.labels))
            gradient, states = jax.device_get(turn_gradient(slopes.params, states, *turn))
            gradients.append(named(gradient))
    (loss, _, simple), (same_loss, _, cascading) = slopes.at(slopes.params, True), slopes.at(slopes.params)
    assert loss == same_loss
    for name, slope in named(simple).items():
        np.testing.assert_allclose(slope, sum(gradient[name] for gradient in gradients), atol=1e-12, err_msg=name)
        assert np.abs(slope).max() > 1e-6, name
        assert np.abs(slope - named(cascading)[name]).max() > 1e-6, name
