"""The training objective, the mean loss of a labelled turn plus a penalty, and its gradient for a group of seeds."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from jaxdst.filtering.model import Model, Params
from jaxdst.filtering.posterior import is_right
from jaxdst.filtering.scan import filter_batch, total_loss
from jaxdst.runtime.rows import ROW_TURNS
from jaxdst.settings import Stage
from jaxdst.training.devices import SeedGroup
from jaxdst.training.examples import Batch, Examples

Weights = Float[Array, " weights"]
"""A model's parameters end to end. An optimiser of one vector compiles and runs much faster than one of a tree."""


class _View(NamedTuple):
    """How a stage sees the model and the data."""

    without: tuple[str, ...] = ()
    augmented: bool = True


class Objective:
    """`fine_tuning` tells that the weights start as a trained model's, so that no stage can do without any."""

    def __init__(
        self, model: Model[Any], examples: Examples, regularisation: float, seeds: int, fine_tuning: bool = False
    ) -> None:
        self.model, self.examples, self.regularisation = model, examples, regularisation
        self._fine_tuning = fine_tuning
        self._init_params = jax.jit(
            lambda seed: model.init_params(jax.random.key(seed), jax.tree.map(jnp.asarray, examples.blank_turn()))
        )
        self._shapes = jax.eval_shape(self._init_params, np.int32(0))
        self._penalised = np.concatenate(
            [
                np.full(leaf.size, path[0].key not in model.unpenalised)
                for path, leaf in jax.tree.leaves_with_path(self._shapes)
            ]
        )
        self.group = SeedGroup(seeds, self._bytes_per_seed)
        self._gradients: dict[_View, Callable[[Any, Any], Any]] = {}
        self.init_params = self.group.map(lambda seed, _: self._init_params(seed), runs_once=True)
        self._evaluate = self.group.map(self._loss_and_right)

    def gradient(self, stage: Stage) -> Callable[[Any, Any], Any]:
        """From `(weights, seed, batch), (simple, step)` to each seed's summed loss on its batch, and its gradient.

        `simple` is an argument, not a constant, so that stages which differ only in that share one compilation.
        """
        view = self._view(stage)
        if view not in self._gradients:
            gradient = jax.value_and_grad(partial(self._loss, view))
            self._gradients[view] = self.group.map(lambda own, common: gradient(*own, *common))
        return self._gradients[view]

    def to_weights(self, params: Params) -> Float[np.ndarray, "seeds weights"]:
        return np.hstack([leaf.reshape(len(leaf), -1) for leaf in jax.tree.leaves(params) if leaf.size])

    def to_params(self, weights: Float[Any, " weights"]) -> Params:
        """Of one seed's numpy or JAX vector."""
        shapes, structure = jax.tree.flatten(self._shapes)
        split: Any = jnp.split if isinstance(weights, jax.Array) else np.split
        parts = split(weights, np.cumsum([leaf.size for leaf in shapes])[:-1])
        return jax.tree.unflatten(
            structure, [part.reshape(leaf.shape) for part, leaf in zip(parts, shapes, strict=True)]
        )

    def by_part(self, weights: Weights) -> dict[str, Weights]:
        """The stretch of the vector that each top-level group of parameters takes."""
        sizes = {name: sum(leaf.size for leaf in jax.tree.leaves(self._shapes[name])) for name in sorted(self._shapes)}
        return dict(zip(sizes, jnp.split(weights, np.cumsum(list(sizes.values()))[:-1]), strict=True))

    def penalty(self, weights: Float[Any, "*seeds weights"]) -> Float[Any, "*seeds"]:
        return 0.5 * self.regularisation * (self._penalised * weights**2).sum(-1)

    def evaluate(
        self, weights: Weights, examples: Examples
    ) -> tuple[Float[np.ndarray, " seeds"], Float[np.ndarray, " seeds"]]:
        """Each seed's mean loss and joint goal accuracy over the labelled turns."""
        sums = self.group.gather([self._evaluate(weights, batch) for batch in examples.batches(examples.plan)])
        loss, right = np.array(sums, np.float64).sum(0) / examples.labelled
        return loss, right

    def value(self, weights: Weights) -> Float[np.ndarray, " seeds"]:
        with np.errstate(all="ignore"):  # A seed may have diverged.
            return self.evaluate(weights, self.examples)[0] + self.penalty(self.group.gather(weights))

    def _view(self, stage: Stage) -> _View:
        """A line search needs the same objective at every pass, so only Adam sees augmented turns."""
        return _View(() if self._fine_tuning else stage.without, stage.optimizer == "adam")

    def _loss(
        self, view: _View, weights: Weights, seed: Int[Array, ""], batch: Batch, simple: Any, step: Any
    ) -> Float[Array, ""]:
        turns, labels = self.examples.unpack(batch)
        if view.augmented:
            turns = self.model.augment(turns, jax.random.fold_in(jax.random.key(seed), step))
        params = {name: group for name, group in self.to_params(weights).items() if name not in view.without}
        stages = self.model.settings.stages()
        can_be_simple = any(stage.gradient == "simple" and self._view(stage) == view for stage in stages)
        return total_loss(self.model, filter_batch(self.model, params, turns, can_be_simple and simple), labels)

    def _loss_and_right(self, weights: Weights, batch: Batch) -> tuple[Float[Array, ""], Float[Array, ""]]:
        turns, labels = self.examples.unpack(batch)
        posteriors = filter_batch(self.model, self.to_params(weights), turns)
        return total_loss(self.model, posteriors, labels), (
            jax.vmap(jax.vmap(is_right))(posteriors, labels) * labels.has_goal
        ).sum()

    def _bytes_per_seed(self) -> int:
        """Twice what the backward pass keeps of the forward one, on the largest batch."""
        examples = self.examples
        shape = max((indices.shape for indices in examples.plan), key=np.prod, default=(1, ROW_TURNS))
        batch = jax.ShapeDtypeStruct((*shape, examples.words), np.int32)

        def residuals(batch: Batch) -> Any:
            weights = jnp.zeros(sum(leaf.size for leaf in jax.tree.leaves(self._shapes)))
            return jax.vjp(lambda weights: self._loss(_View(), weights, jnp.int32(0), batch, False, 0), weights)[1]

        return 2 * sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(jax.eval_shape(residuals, batch)))
