"""Minibatch Adam and full-batch L-BFGS, one pass over the data at a time. No seed affects or waits for another."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Bool, Float, Int

from jaxdst.models.model import Stage
from jaxdst.training.objective import Objective, Weights

_WARM_UP = 0.05
_SUFFICIENT_DECREASE = 1e-4
_SMALLEST_STEP = 1e-3


class AdamState(NamedTuple):
    weights: Weights
    loss: Float[Array, ""]
    moments: Any


class Adam:
    """With a clipped gradient, and a learning rate that warms up and then falls along a cosine."""

    def __init__(self, objective: Objective, stage: Stage) -> None:
        self._objective, self._stage = objective, stage
        self._transform = optax.chain(
            optax.clip_by_global_norm(1.0),
            optax.scale_by_adam(b2=0.99, eps=stage.epsilon),
            optax.add_decayed_weights(stage.weight_decay),
        )
        self.start = objective.group.map(
            lambda weights, _: AdamState(weights, jnp.zeros(()), self._transform.init(weights))
        )
        self._update = objective.group.map(self._update_one)

    def run_pass(self, state: AdamState, seeds: Int[Array, " seeds"], index: int) -> AdamState:
        examples, simple = self._objective.examples, self._stage.gradient == "simple"
        plan = examples.plan(shuffle=index)
        for number, batch in enumerate(examples.batches(plan)):
            done = (index + (number + 0.5) / len(plan)) / self._stage.passes
            rate = self._stage.learning_rate * min(done / _WARM_UP, 0.5 + 0.5 * np.cos(np.pi * done))
            loss_and_gradient = self._objective.gradient(
                (state.weights, seeds), (batch, simple, index * len(plan) + number)
            )
            state = self._update((state, loss_and_gradient), (np.float32(rate), np.float32(len(plan)), number == 0))
        return state

    def finished(self, state: AdamState) -> bool:
        return False

    def _update_one(
        self, own: tuple[AdamState, tuple[Array, Weights]], common: tuple[Array, Array, Array]
    ) -> AdamState:
        ((weights, loss_so_far, moments), (loss, gradient)), (rate, batches, first) = own, common
        labelled = self._objective.examples.labelled
        gradient = batches / labelled * gradient + jax.grad(self._objective.penalty)(weights)
        trainable = self._objective.trainable(self._stage.frozen)
        updates, moments = self._transform.update(gradient * trainable, moments, weights)
        moved = weights - rate * updates * trainable
        return AdamState(
            moved, jnp.where(first, self._objective.penalty(weights), loss_so_far) + loss / labelled, moments
        )


class LbfgsState(NamedTuple):
    """`weights` is the best point so far. The next pass tries `weights + step * direction`."""

    weights: Weights
    loss: Float[Array, ""]
    gradient: Weights
    direction: Weights
    step: Float[Array, ""]
    memory: Any
    restarted: Bool[Array, ""]
    converged: Bool[Array, ""]


class Lbfgs:
    """`optax.lbfgs`, with a backtracking line search that tries one point a pass.

    optax's own line searches need the whole training set inside one compiled call, and hold every seed back until the
    slowest is done. Pruning also makes the objective jump; where that stops a search, the seed drops its memory.
    """

    def __init__(self, objective: Objective, stage: Stage) -> None:
        self._objective, self._transform = objective, optax.lbfgs(linesearch=None)
        self.start = objective.group.map(lambda weights, _: self._start_one(weights))
        self._trial = objective.group.map(lambda state, _: _trial_point(state))
        self._add = objective.group.map(lambda pair, _: optax.tree.add(*pair))
        self._update = objective.group.map(lambda own, _: self._update_one(*own))

    def run_pass(self, state: LbfgsState, seeds: Int[Array, " seeds"], index: int) -> LbfgsState:
        examples, trial, total = self._objective.examples, self._trial(state, ()), None
        for batch in examples.batches(examples.plan()):
            part = self._objective.gradient((trial, seeds), (batch, False, 0))
            total = part if total is None else self._add((total, part), ())
        return self._update((state, total), ())

    def finished(self, state: LbfgsState) -> bool:
        return bool(self._objective.group.gather(state.converged).all())

    def _start_one(self, weights: Weights) -> LbfgsState:
        zeros, no = jnp.zeros_like(weights), jnp.array(False)
        return LbfgsState(
            weights,
            jnp.full((), jnp.inf, float),
            zeros,
            zeros,
            jnp.ones(()),
            self._transform.init(weights),
            no,
            no,
        )

    def _update_one(self, state: LbfgsState, total: tuple[Array, Weights]) -> LbfgsState:
        trial, share = _trial_point(state), 1.0 / self._objective.examples.labelled
        loss, gradient = optax.tree.add_scale(jax.value_and_grad(self._objective.penalty)(trial), share, total)
        slope = state.gradient @ state.direction
        better = (loss <= state.loss + _SUFFICIENT_DECREASE * state.step * slope) & jnp.isfinite(gradient).all()
        better &= loss < state.loss
        curved_up = gradient @ state.direction > slope
        stuck = ~better & (state.step < _SMALLEST_STEP)

        weights, loss, gradient = optax.tree.where(
            better, (trial, loss, gradient), (state.weights, state.loss, state.gradient)
        )
        memory = optax.tree.where(better & curved_up, state.memory, self._transform.init(trial))
        direction, memory = self._transform.update(gradient, memory, weights)
        onward = LbfgsState(weights, loss, gradient, direction, jnp.ones(()), memory, stuck, stuck & state.restarted)
        new = optax.tree.where(better | stuck, onward, state._replace(step=state.step / 4))
        return optax.tree.where(state.converged, state, new)


def _trial_point(state: LbfgsState) -> Weights:
    return state.weights + state.step * state.direction
