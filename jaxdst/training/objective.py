"""The training objective, the mean loss of a labelled turn plus a penalty, and its gradient for a group of seeds."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, Int

from jaxdst.encoding.batches import ROW_TURNS
from jaxdst.models.model import Model, Params, is_right
from jaxdst.models.scan import filter_batch, total_loss
from jaxdst.training.devices import SeedGroup
from jaxdst.training.examples import Batch, Examples


class Objective:
    """`gradient((params, seed), (batch, simple, step))` gives each seed's summed loss on a batch, and its gradient.

    `simple` is an argument, not a constant, so that both stages share one compilation.
    """

    def __init__(self, model: Model[Any], examples: Examples, regularisation: float, seeds: int) -> None:
        self.model, self.examples, self.regularisation = model, examples, regularisation
        self._has_simple_stage = any(stage.gradient == "simple" for stage in model.stages())
        self.group = SeedGroup(seeds, self._bytes_per_seed)
        self.gradient = self.group.map(lambda own, common: jax.value_and_grad(self._loss)(*own, *common))
        self.init_params = self.group.map(lambda seed, _: self._init_params(seed))
        self._evaluate = self.group.map(self._loss_and_right)
        self._penalty = self.group.map(lambda params, _: self.penalty(params))

    def penalty(self, params: Params) -> Float[Array, ""]:
        return 0.5 * self.regularisation * optax.tree.norm(params, squared=True)

    def evaluate(
        self, params: Params, examples: Examples
    ) -> tuple[Float[np.ndarray, " seeds"], Float[np.ndarray, " seeds"]]:
        """Each seed's mean loss and joint goal accuracy over the labelled turns."""
        sums = self.group.gather([self._evaluate(params, batch) for batch in examples.batches(examples.plan())])
        loss, right = np.sum(sums, axis=0, dtype=np.float64) / examples.labelled
        return loss, right

    def value(self, params: Params) -> Float[np.ndarray, " seeds"]:
        return self.evaluate(params, self.examples)[0] + self.group.gather(self._penalty(params, ()))

    def _init_params(self, seed: Int[Array, ""]) -> Params:
        return self.model.init_params(jax.random.key(seed), jax.tree.map(jnp.asarray, self.examples.blank_turn()))

    def _loss(self, params: Params, seed: Int[Array, ""], batch: Batch, simple: Any, step: Any) -> Float[Array, ""]:
        turns, labels = self.examples.unpack(batch)
        turns = self.model.augment(turns, jax.random.fold_in(jax.random.key(seed), step))
        return total_loss(
            self.model, filter_batch(self.model, params, turns, self._has_simple_stage and simple), labels
        )

    def _loss_and_right(self, params: Params, batch: Batch) -> tuple[Float[Array, ""], Float[Array, ""]]:
        turns, labels = self.examples.unpack(batch)
        reports = filter_batch(self.model, params, turns)
        return total_loss(self.model, reports, labels), (
            jax.vmap(jax.vmap(is_right))(reports, labels) * labels.has_goal
        ).sum()

    def _bytes_per_seed(self) -> int:
        """Twice what the backward pass keeps of the forward one, on the largest batch."""
        examples = self.examples
        shape = max((indices.shape for indices in examples.plan()), key=np.prod, default=(1, ROW_TURNS))
        batch = jax.ShapeDtypeStruct((*shape, examples.turn_layout.width + examples.label_layout.width), np.float32)

        def residuals(seed: Array, batch: Batch) -> Any:
            return jax.vjp(lambda params: self._loss(params, seed, batch, False, 0), self._init_params(seed))[1]

        return 2 * sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(jax.eval_shape(residuals, 0, batch)))
