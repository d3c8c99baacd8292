"""A slot's fixed number of candidate values, and which are kept when a turn brings up more."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, Shaped

from jaxdst.features.symbols import DONTCARE_ID, EMPTY


class Admission(NamedTuple):
    """The candidates after a turn's values have been let in.

    Attributes:
        value_ids: The value that each candidate now is.
        mention: Which of the turn's mentions, from 1, each candidate is; 0 if none.
        fresh: The candidates that are new. What those that they replace held has to fold into the rest.
    """

    value_ids: Int[Array, "slots candidates"]
    mention: Int[Array, "slots candidates"]
    fresh: Bool[Array, "slots candidates"]

    def by_candidate(self, by_mention: Shaped[Array, "slots mentions ..."]) -> Shaped[Array, "slots candidates ..."]:
        """Moves what each mention has to its candidate. The others get zeros."""
        mention = jnp.expand_dims(self.mention, range(2, by_mention.ndim))
        return jnp.where(mention > 0, jnp.take_along_axis(by_mention, jnp.maximum(mention - 1, 0), 1, mode="clip"), 0)


def first_candidates(slots: int, candidates: int) -> Int[Array, "slots candidates"]:
    """`dontcare` is always the first candidate."""
    return jnp.zeros((slots, candidates), jnp.int32).at[:, 0].set(DONTCARE_ID)


def admit(
    held: Int[Array, "slots candidates"],
    belief: Float[Array, "slots candidates"],
    mentioned: Int[Array, "slots mentions"],
) -> Admission:
    """Makes each new value a candidate: an empty one, or else the least likely which this turn does not mention."""
    real = mentioned != EMPTY
    found = (mentioned[:, :, None] == held[:, None, :]) & real[:, :, None]
    new = real & ~found.any(-1)
    worth = jnp.where(found.any(1) | (held == DONTCARE_ID), 2.0, jnp.where(held == EMPTY, -1.0, belief))
    new_before = (new[:, None, :] & jnp.tri(new.shape[-1], k=-1, dtype=bool)).sum(-1)
    taken = new[:, :, None] & (new_before[:, :, None] == ranks(worth)[:, None, :])
    fresh = taken.any(1)
    mention = ((found | taken) * jnp.arange(1, mentioned.shape[-1] + 1)[:, None]).sum(1)
    return Admission(jnp.where(fresh, (taken * mentioned[:, :, None]).sum(1, dtype=held.dtype), held), mention, fresh)


def ranks(values: Float[Array, "*rows count"]) -> Int[Array, "*rows count"]:
    """From the lowest up, ties in order. For so few values, comparing every pair is quicker than sorting."""
    others, own = values[..., None, :], values[..., :, None]
    return jnp.where(jnp.tri(values.shape[-1], k=-1, dtype=bool), others <= own, others < own).sum(-1)


def highest(values: Float[Array, " count"], count: int) -> Int[Array, " highest"]:
    """The indices of the `count` highest values, from the highest down, ties in order."""
    return ((ranks(-values) == jnp.arange(count)[:, None]) * jnp.arange(len(values))).sum(-1)
