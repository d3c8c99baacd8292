"""A slot's fixed number of places for values, and who gets one when they run out."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from jaxdst.encoding.layout import DONTCARE_NUMBER, EMPTY


class Admission(NamedTuple):
    """The places after a turn's values have been let in.

    Attributes:
        numbers: The value that each place now holds.
        mention: Which of the turn's mentions, from 1, is each place's value; 0 if none is.
        fresh: The places that have changed hands. What they held has to fold into the rest.
    """

    numbers: Float[Array, "slots places"]
    mention: Int[Array, "slots places"]
    fresh: Bool[Array, "slots places"]

    def by_place(self, by_mention: Float[Array, "slots mentions features"]) -> Float[Array, "slots places features"]:
        """Moves each mention's features to its value's place. Other places get zeros."""
        index = jnp.maximum(self.mention - 1, 0)[:, :, None]
        return jnp.where(self.mention[:, :, None] > 0, jnp.take_along_axis(by_mention, index, 1, mode="clip"), 0.0)


def ranks(values: Float[Array, "*rows count"]) -> Int[Array, "*rows count"]:
    """From the lowest up, ties in order. For so few values, comparing every pair is quicker than XLA's sort."""
    others, own = values[..., None, :], values[..., :, None]
    return jnp.where(jnp.tri(values.shape[-1], k=-1, dtype=bool), others <= own, others < own).sum(-1)


def highest(values: Float[Array, " count"], count: int) -> Int[Array, " highest"]:
    """The indices of the `count` highest values, from the highest down, ties in order."""
    return ((ranks(-values) == jnp.arange(count)[:, None]) * jnp.arange(len(values))).sum(-1)


def first_numbers(slots: int, places: int) -> Float[Array, "slots places"]:
    """`dontcare` always has the first place."""
    return jnp.zeros((slots, places)).at[:, 0].set(DONTCARE_NUMBER)


def admit(
    held: Float[Array, "slots places"], belief: Float[Array, "slots places"], mentioned: Float[Array, "slots mentions"]
) -> Admission:
    """Gives each new value an empty place, or else that of the least likely value which this turn leaves alone."""
    real = mentioned != EMPTY
    found = (mentioned[:, :, None] == held[:, None, :]) & real[:, :, None]
    new = real & ~found.any(-1)
    worth = jnp.where(found.any(1) | (held == DONTCARE_NUMBER), 2.0, jnp.where(held == EMPTY, -1.0, belief))
    turn_to_come = (new[:, None, :] & jnp.tri(new.shape[-1], k=-1, dtype=bool)).sum(-1)
    taken = new[:, :, None] & (turn_to_come[:, :, None] == ranks(worth)[:, None, :])
    fresh = taken.any(1)
    mention = ((found | taken) * jnp.arange(1, mentioned.shape[-1] + 1)[:, None]).sum(1)
    return Admission(jnp.where(fresh, (taken * mentioned[:, :, None]).sum(1), held), mention, fresh)
