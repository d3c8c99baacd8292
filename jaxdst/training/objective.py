"""The training objective, the mean loss of a labelled turn plus a penalty, and its gradient for a group of seeds."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from jaxdst.filtering.model import Model, Params
from jaxdst.filtering.posterior import is_right
from jaxdst.filtering.scan import filter_batch, total_loss
from jaxdst.runtime.rows import ROW_TURNS
from jaxdst.training.devices import SeedGroup
from jaxdst.training.examples import Batch, Examples

Weights = Float[Array, " weights"]
"""A model's parameters end to end. An optimiser of one vector compiles and runs much faster than one of a tree."""


class Objective:
    """`gradient((weights, seed, batch), (simple, step))` gives each seed's summed loss on its batch, and its gradient.

    `simple` is an argument, not a constant, so that both stages share one compilation.
    """

    def __init__(self, model: Model[Any], examples: Examples, regularisation: float, seeds: int) -> None:
        self.model, self.examples, self.regularisation = model, examples, regularisation
        self._has_simple_stage = any(stage.gradient == "simple" for stage in model.settings.stages())
        self._init_params = jax.jit(
            lambda seed: model.init_params(jax.random.key(seed), jax.tree.map(jnp.asarray, examples.blank_turn()))
        )
        self._shapes = jax.eval_shape(self._init_params, np.int32(0))
        self.group = SeedGroup(seeds, self._bytes_per_seed)
        self.gradient = self.group.map(lambda own, common: jax.value_and_grad(self._loss)(*own, *common))
        self.init_params = self.group.map(lambda seed, _: self._init_params(seed), runs_once=True)
        self._evaluate = self.group.map(self._loss_and_right)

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
        return 0.5 * self.regularisation * (weights**2).sum(-1)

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

    def _loss(self, weights: Weights, seed: Int[Array, ""], batch: Batch, simple: Any, step: Any) -> Float[Array, ""]:
        turns, labels = self.examples.unpack(batch)
        turns = self.model.augment(turns, jax.random.fold_in(jax.random.key(seed), step))
        return total_loss(
            self.model,
            filter_batch(self.model, self.to_params(weights), turns, self._has_simple_stage and simple),
            labels,
        )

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
            return jax.vjp(lambda weights: self._loss(weights, jnp.int32(0), batch, False, 0), weights)[1]

        return 2 * sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(jax.eval_shape(residuals, batch)))
