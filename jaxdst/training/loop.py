"""Takes groups of seeds through a model's stages."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Float, Int

from jaxdst.filtering.model import Params
from jaxdst.settings import Stage
from jaxdst.training.checkpoint import Checkpoint, Position
from jaxdst.training.examples import Examples
from jaxdst.training.objective import Objective
from jaxdst.training.optimizers import Adam, Lbfgs

_DEV_LOOKS_PER_STAGE = 5


class Progress(NamedTuple):
    """After a pass: the lowest loss among the seeds being trained, and that seed's latest dev accuracy."""

    stage: str
    done: int
    total: int
    loss: float
    dev_accuracy: float | None


class Fitted(NamedTuple):
    """Arrays with the seeds first. `dev_accuracy` is NaN without a dev set."""

    weights: Float[Any, "seeds weights"]
    objective: Float[np.ndarray, " seeds"]
    dev_accuracy: Float[np.ndarray, " seeds"]


class _Best(NamedTuple):
    """For early stopping: each seed's best weights on the held-out dialogs, and the passes made since."""

    weights: Float[Any, "seeds weights"]
    loss: Float[np.ndarray, " seeds"]
    passes_since: Int[np.ndarray, " seeds"]


class Loop:
    def __init__(
        self, objective: Objective, dev: Examples | None, checkpoint: Checkpoint, progress: Callable[[Progress], None]
    ) -> None:
        self._objective, self._dev, self._checkpoint, self._progress = objective, dev, checkpoint, progress
        self._group = objective.group
        self._stages = objective.model.settings.stages()
        self._optimizers = [(Adam if stage.optimizer == "adam" else Lbfgs)(objective, stage) for stage in self._stages]

    def fit(self, seeds: range, first_params: Callable[[Params, np.ndarray], Params]) -> Fitted:
        """Trains every seed, from what `first_params` makes of a group's random weights and its seeds."""
        group, checkpoint = self._group, self._checkpoint
        groups = math.ceil(len(seeds) / group.size)
        results = []
        for number in range(groups):
            own_seeds = seeds.start + number * group.size + np.arange(group.size, dtype=np.int32)
            random = group.gather(self._objective.init_params(group.scatter(own_seeds), ()))
            weights = group.scatter(self._objective.to_weights(first_params(random, own_seeds)))
            if number < checkpoint.position.group:
                results.append(checkpoint.get(f"group {number}", Fitted(weights, own_seeds, own_seeds)))
                continue
            for stage in range(len(self._stages)):
                weights = self._run_stage(Position(number, stage), weights, own_seeds, groups)
            accuracy = self._objective.evaluate(weights, self._dev)[1] if self._dev else np.full(group.size, np.nan)
            results.append(Fitted(group.gather(weights), self._objective.value(weights), accuracy))
            checkpoint.save(Position(number + 1), f"group {number}", results[-1])
        fitted: Fitted = jax.tree.map(lambda *parts: np.concatenate(parts)[: len(seeds)], *results)
        return fitted

    def _run_stage(
        self, at: Position, weights: Float[Any, "seeds weights"], seeds: Int[np.ndarray, " seeds"], groups: int
    ) -> Any:
        stage, optimizer, group = self._stages[at.stage], self._optimizers[at.stage], self._group
        resumed = self._checkpoint.position
        if (at.group, at.stage) < (resumed.group, resumed.stage):
            return weights
        state, first = optimizer.start(weights, ()), 0
        best = (
            _Best(group.gather(weights), np.full(group.size, np.inf), np.zeros(group.size, int))
            if self._stops_early(stage)
            else None
        )
        if at < resumed:
            state, best = self._checkpoint.get("stage", (state, best))
            state, first = group.scatter(state), resumed.index
        passes = [stage.passes for stage in self._stages]
        accuracy = None
        for index in range(first, stage.passes):
            if optimizer.finished(state) or (best and (best.passes_since >= stage.patience).all()):
                break
            state = optimizer.run_pass(state, seeds, index)
            if self._dev and (best or (index + 1) % math.ceil(stage.passes / _DEV_LOOKS_PER_STAGE) == 0):
                dev_loss, accuracy = self._objective.evaluate(state.weights, self._dev)
                best = best and _keep_best(best, group.gather(state.weights), dev_loss, stage)
            if self._checkpoint.due():
                self._checkpoint.save(Position(at.group, at.stage, index + 1), "stage", (group.gather(state), best))
            losses = np.nan_to_num(group.gather(state.loss), nan=np.inf)
            done = at.group * sum(passes) + sum(passes[: at.stage]) + index + 1
            shown = None if accuracy is None else float(accuracy[losses.argmin()])
            self._progress(Progress(stage.name, done, groups * sum(passes), float(losses.min()), shown))
        if not best or not stage.passes:
            return state.weights
        return group.scatter(np.where(np.isfinite(best.loss)[:, None], best.weights, np.nan))

    def _stops_early(self, stage: Stage) -> bool:
        return stage.patience is not None and self._dev is not None


def _keep_best(
    best: _Best, weights: Float[Any, "seeds weights"], loss: Float[np.ndarray, " seeds"], stage: Stage
) -> _Best:
    """A seed that has run out of patience stays stopped, however long the rest of its group goes on."""
    better = (loss < best.loss) & (best.passes_since < stage.patience)
    chosen = np.where(better[:, None], weights, best.weights)
    return _Best(chosen, np.where(better, loss, best.loss), np.where(better, 0, best.passes_since + 1))
