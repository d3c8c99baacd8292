"""Takes groups of seeds through a model's stages."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Bool, Float, Int

from jaxdst.filtering.model import Params
from jaxdst.settings import Stage
from jaxdst.training.checkpoint import Checkpoint, Position
from jaxdst.training.examples import Examples
from jaxdst.training.objective import Objective
from jaxdst.training.optimizers import Adam, Lbfgs
from jaxdst.training.records import Recorder

_DEV_LOOKS_PER_STAGE = 5
_LAST_SHARE = 0.2


class Progress(NamedTuple):
    """After a pass: the lowest loss among the seeds being trained, and that seed's latest dev accuracy."""

    stage: str
    done: int
    total: int
    loss: float
    dev_accuracy: float | None


class Fitted(NamedTuple):
    """Arrays with the seeds first. `dev_accuracy` is NaN without a dev set.

    `fall` is the share by which the loss fell over the last fifth of the last stage; NaN if a seed stopped by itself.
    """

    weights: Float[Any, "seeds weights"]
    objective: Float[np.ndarray, " seeds"]
    dev_accuracy: Float[np.ndarray, " seeds"]
    fall: Float[np.ndarray, " seeds"]


class _Best(NamedTuple):
    """For early stopping: each seed's best weights on the held-out dialogs, and the passes made since."""

    weights: Float[Any, "seeds weights"]
    loss: Float[np.ndarray, " seeds"]
    passes_since: Int[np.ndarray, " seeds"]


class Loop:
    def __init__(
        self,
        objective: Objective,
        dev: Examples | None,
        checkpoint: Checkpoint,
        progress: Callable[[Progress], None],
        recorder: Recorder | None = None,
    ) -> None:
        self._objective, self._dev, self._checkpoint, self._progress = objective, dev, checkpoint, progress
        self._group, self._recorder = objective.group, recorder
        self._stages = objective.model.settings.stages()
        self._optimizers = [(Adam if stage.optimizer == "adam" else Lbfgs)(objective, stage) for stage in self._stages]

    def fit(self, seeds: range, first_params: Callable[[Params, np.ndarray], Params]) -> Fitted:
        """Trains every seed, from what `first_params` makes of a group's random weights and its seeds."""
        group, checkpoint, resumed = self._group, self._checkpoint, self._checkpoint.position
        groups = math.ceil(len(seeds) / group.size)
        results = []
        for number in range(groups):
            own_seeds = seeds.start + number * group.size + np.arange(group.size, dtype=np.int32)
            random = group.gather(self._objective.init_params(group.scatter(own_seeds), ()))
            weights = group.scatter(self._objective.to_weights(first_params(random, own_seeds)))
            if number < resumed.group:
                results.append(checkpoint.get(f"group {number}", Fitted(weights, own_seeds, own_seeds, own_seeds)))
                continue
            fall = np.full(group.size, np.nan)
            for stage in range(len(self._stages)):
                if self._stages[stage].passes and (number, stage) >= (resumed.group, resumed.stage):
                    weights, fall = self._run_stage(Position(number, stage), weights, own_seeds, groups)
            if self._recorder:
                self._recorder.end_group()
            accuracy = self._objective.evaluate(weights, self._dev)[1] if self._dev else np.full(group.size, np.nan)
            results.append(Fitted(group.gather(weights), self._objective.value(weights), accuracy, fall))
            checkpoint.save(Position(number + 1), f"group {number}", results[-1])
        fitted: Fitted = jax.tree.map(lambda *parts: np.concatenate(parts)[: len(seeds)], *results)
        return fitted

    def _run_stage(
        self, at: Position, weights: Float[Any, "seeds weights"], seeds: Int[np.ndarray, " seeds"], groups: int
    ) -> tuple[Any, Float[np.ndarray, " seeds"]]:
        """The weights after a stage, and its `fall`."""
        stage, optimizer, group = self._stages[at.stage], self._optimizers[at.stage], self._group
        resumed = self._checkpoint.position
        state, first, earlier = optimizer.start(weights, ()), 0, np.full(group.size, np.nan, np.float32)
        best = (
            _Best(group.gather(weights), np.full(group.size, np.inf), np.zeros(group.size, int))
            if self._stops_early(stage)
            else None
        )
        if at < resumed:
            state, best, earlier = self._checkpoint.get("stage", (state, best, earlier))
            state, first = group.scatter(state), resumed.index
        passes = [stage.passes for stage in self._stages]
        accuracy = None
        for index in range(first, stage.passes):
            if (stopped := _stopped(optimizer.converged(state), best, stage)).all():
                break
            state = optimizer.run_pass(state, seeds, index)
            losses, dev_loss = group.gather(state.loss), np.full(group.size, np.nan)
            if index + 1 == stage.passes - math.ceil(_LAST_SHARE * stage.passes):
                earlier = losses
            looks = best or self._recorder or (index + 1) % math.ceil(stage.passes / _DEV_LOOKS_PER_STAGE) == 0
            if self._dev and looks:
                dev_loss, accuracy = self._objective.evaluate(state.weights, self._dev)
                best = best and _keep_best(best, group.gather(state.weights), dev_loss, stage)
            if self._recorder:
                gathered = group.gather(state.weights)
                for own in np.flatnonzero(~stopped):
                    params = self._objective.to_params(gathered[own])
                    self._recorder.add(int(seeds[own]), stage.name, params, float(losses[own]), float(dev_loss[own]))
            if self._checkpoint.due():
                saved = group.gather(state), best, earlier
                self._checkpoint.save(Position(at.group, at.stage, index + 1), "stage", saved)
            losses = np.nan_to_num(losses, nan=np.inf)
            done = at.group * sum(passes) + sum(passes[: at.stage]) + index + 1
            shown = None if accuracy is None else float(accuracy[losses.argmin()])
            self._progress(Progress(stage.name, done, groups * sum(passes), float(losses.min()), shown))
        with np.errstate(all="ignore"):  # A seed may have diverged.
            fall = (earlier - group.gather(state.loss)) / abs(earlier)
        fall = np.where(_stopped(optimizer.converged(state), best, stage), np.nan, fall)
        if not best:
            return state.weights, fall
        return group.scatter(np.where(np.isfinite(best.loss)[:, None], best.weights, np.nan)), fall

    def _stops_early(self, stage: Stage) -> bool:
        return stage.patience is not None and self._dev is not None


def _stopped(converged: Bool[np.ndarray, " seeds"], best: _Best | None, stage: Stage) -> Bool[np.ndarray, " seeds"]:
    """The seeds that have converged, or run out of patience."""
    return converged | (best.passes_since >= stage.patience) if best else converged


def _keep_best(
    best: _Best, weights: Float[Any, "seeds weights"], loss: Float[np.ndarray, " seeds"], stage: Stage
) -> _Best:
    """A seed that has run out of patience stays stopped, however long the rest of its group goes on."""
    better = (loss < best.loss) & (best.passes_since < stage.patience)
    chosen = np.where(better[:, None], weights, best.weights)
    return _Best(chosen, np.where(better, loss, best.loss), np.where(better, 0, best.passes_since + 1))
