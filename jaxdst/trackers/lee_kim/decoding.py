"""From a belief over partitions to each slot's values and the joint goals."""

import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from jaxdst.filtering.posterior import Posterior
from jaxdst.trackers.lee_kim.partitions import OPEN


def posterior_of(
    value_ids: Int[Array, "slots candidates"],
    patterns: Int[Array, "slots partitions"],
    belief: Float[Array, "partitions histories"],
    unheard_odds: Float[Array, " slots"],
) -> Posterior:
    """P(slot = v) = Σ b(ψ, h) over the partitions that name v. The odds divide the open ones' mass."""
    joint = belief.sum(-1)
    names = patterns[:, None, :] == jnp.arange(value_ids.shape[-1] + 1)[:, None]
    by_slot = jnp.where(names, joint, 0.0).sum(-1)
    unsaid = by_slot[:, OPEN] / (1.0 + unheard_odds)
    return Posterior(value_ids, by_slot[:, OPEN + 1 :], unsaid, unsaid * unheard_odds, None, None, patterns.T, joint)
