"""Several seeds of one model, side by side under `vmap`, with their beliefs averaged."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from jaxdst.features.labels import EncodedLabel
from jaxdst.features.turn import Capacity, EncodedTurn
from jaxdst.filtering.model import Model, Params
from jaxdst.filtering.posterior import Posterior


class Ensemble(Model[Any]):
    """For models whose slots are independent. Weights and states have the members first."""

    def __init__(self, member: Model[Any], size: int) -> None:
        super().__init__(member.settings, member.vocabulary)
        self.member, self.size = member, size

    def init_params(self, key: PRNGKeyArray, turn: EncodedTurn) -> Params:
        return jax.vmap(self.member.init_params, (0, None))(jax.random.split(key, self.size), turn)

    def init(self, capacity: Capacity) -> Any:
        return jax.tree.map(lambda array: jnp.stack([array] * self.size), self.member.init(capacity))

    def step(self, params: Params, state: Any, turn: EncodedTurn) -> tuple[Any, Posterior]:
        state, posteriors = jax.vmap(self.member.step, (0, 0, None))(params, state, turn)
        return state, average(posteriors)

    def posterior(self, state: Any) -> Posterior:
        return average(jax.vmap(self.member.posterior)(state))

    def resume(self, first: Any, posterior: Posterior) -> Any:
        return jax.vmap(self.member.resume, (0, None))(first, posterior)

    def loss(self, posterior: Posterior, label: EncodedLabel) -> Float[Array, ""]:
        return self.member.loss(posterior, label)

    def assign(self, params: Params, state: Any, turn: EncodedTurn, chosen: Bool[Array, " slots"]) -> Any:
        return jax.vmap(self.member.assign, (0, 0, None, None))(params, state, turn, chosen)

    def held_value_ids(self, state: Any) -> Int[Array, "members ..."]:
        return jax.vmap(self.member.held_value_ids)(state)


def average(members: Posterior) -> Posterior:
    """Members may keep different values once a slot is full. The first member's are reported; others are unheard."""
    value_ids = members.value_ids[0]
    same_value = members.value_ids[..., None] == value_ids[:, None, :]
    mean: Posterior = jax.tree.map(lambda array: array.mean(0), members)
    return mean._replace(
        value_ids=value_ids,
        values=(same_value * members.values[..., None]).sum(2).mean(0),
        unheard=mean.unheard + (members.values * ~same_value.any(-1)).sum(-1).mean(0),
    )
