"""Minibatch Adam and full-batch L-BFGS, one pass over the data at a time. No seed affects or waits for another."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Bool, Float, Int

from jaxdst.settings import Stage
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
        self._objective, self._stage, self._gradient = objective, stage, objective.gradient(stage)
        steps = max(2, stage.passes * len(objective.examples.plan))
        warm_up = round(_WARM_UP * steps)
        rate = optax.warmup_cosine_decay_schedule(
            stage.learning_rate / (warm_up + 1), stage.learning_rate, warm_up, steps
        )
        adam = optax.chain(
            optax.clip_by_global_norm(1.0),
            optax.adamw(rate, b2=0.99, eps=stage.epsilon, weight_decay=stage.weight_decay),
        )
        self._transform = _only_unfrozen(adam, objective, stage)
        self.start = objective.group.map(
            lambda weights, _: AdamState(weights, jnp.zeros(()), self._transform.init(weights)), runs_once=True
        )
        self._update = objective.group.map(self._update_one)

    def run_pass(self, state: AdamState, seeds: Int[np.ndarray, " seeds"], index: int) -> AdamState:
        examples, group = self._objective.examples, self._objective.group
        plan, on_devices = examples.shuffled_plan(seeds.tolist(), index), group.scatter(seeds)
        for number, batch in enumerate(examples.batches(plan)):
            common = (self._stage.gradient == "simple", index * len(plan) + number)
            loss_and_gradient = self._gradient((state.weights, on_devices, group.scatter(batch)), common)
            state = self._update((state, loss_and_gradient), number == 0)
        return state

    def converged(self, state: AdamState) -> Bool[np.ndarray, " seeds"]:
        return np.zeros(self._objective.group.size, bool)

    def _update_one(self, own: tuple[AdamState, tuple[Array, Weights]], first: Bool[Array, ""]) -> AdamState:
        (weights, loss_so_far, moments), (loss, gradient) = own
        examples, penalty = self._objective.examples, self._objective.penalty
        gradient = len(examples.plan) / examples.labelled * gradient + jax.grad(penalty)(weights)
        updates, moments = self._transform.update(gradient, moments, weights)
        loss = jnp.where(first, penalty(weights), loss_so_far) + loss / examples.labelled
        return AdamState(weights + updates, loss, moments)


def _only_unfrozen(transform: Any, objective: Objective, stage: Stage) -> Any:
    """`transform`, of a vector of weights, leaving alone the groups that the stage freezes."""
    if not stage.frozen:
        return transform

    def selective(weights: Weights) -> Any:
        mask = {name: name in stage.frozen for name in objective.by_part(weights)}
        return optax.selective_transform(transform, freeze_mask=mask)

    def update(gradient: Weights, state: Any, weights: Weights) -> tuple[Weights, Any]:
        updates, state = selective(weights).update(objective.by_part(gradient), state, objective.by_part(weights))
        return jnp.concatenate(jax.tree.leaves(updates)), state

    return optax.GradientTransformation(lambda weights: selective(weights).init(objective.by_part(weights)), update)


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
        self._objective, self._gradient = objective, objective.gradient(stage)
        self._transform = _only_unfrozen(optax.lbfgs(linesearch=None), objective, stage)
        self.start = objective.group.map(lambda weights, _: self._start_one(weights))
        self._trial = objective.group.map(lambda state, _: _trial_point(state))
        self._add = objective.group.map(lambda pair, _: optax.tree.add(*pair))
        self._update = objective.group.map(lambda own, _: self._update_one(*own))

    def run_pass(self, state: LbfgsState, seeds: Int[np.ndarray, " seeds"], index: int) -> LbfgsState:
        examples, group = self._objective.examples, self._objective.group
        trial, total, on_devices = self._trial(state, ()), None, group.scatter(seeds)
        for batch in examples.batches(examples.plan):
            for_each_seed = group.scatter(np.broadcast_to(batch, (len(seeds), *batch.shape)))
            part = self._gradient((trial, on_devices, for_each_seed), (False, 0))
            total = part if total is None else self._add((total, part), ())
        return self._update((state, total), ())

    def converged(self, state: LbfgsState) -> Bool[np.ndarray, " seeds"]:
        return self._objective.group.gather(state.converged)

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
