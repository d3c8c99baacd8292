"""Equation 18, on partitions whose open slots are each divided between unsaid and unheard."""

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from jaxdst.features.labels import EncodedLabel
from jaxdst.filtering.posterior import Posterior, right_by_slot
from jaxdst.trackers.lee_kim.partitions import OPEN
from jaxdst.trackers.lee_kim.settings import LeeKimSettings

_LEAST_LIKELIHOOD = 1e-4
"""A goal that has changed may have next to no mass, and must not take over the log loss."""
_LEAST_OPEN = 1e-12


def turn_loss(posterior: Posterior, label: EncodedLabel, settings: LeeKimSettings) -> Float[Array, ""]:
    """½ Σ_ψ (r(ψ) - b(ψ))² - log_loss · log Σ_ψ r(ψ) b(ψ), where r(ψ) is 1 if ψ holds the true goal.

    Several that hold it, being paraphrases, count as one.
    """
    assert posterior.joint is not None
    true_share, squared_shares = _division(posterior, label) if settings.unheard else (1.0, 1.0)
    right = jnp.where(_holds_truth(posterior, label), posterior.joint * true_share, 0.0)
    wrong_squared = (posterior.joint**2 * squared_shares - right**2).sum()
    squared_error = 0.5 * ((1.0 - right.sum()) ** 2 + wrong_squared)
    return label.has_goal * (squared_error - settings.log_loss * jnp.log(right.sum() + _LEAST_LIKELIHOOD))


def _holds_truth(posterior: Posterior, label: EncodedLabel) -> Bool[Array, " partitions"]:
    """A goal belongs to the narrowest partitions that it matches."""
    assert posterior.joint is not None and posterior.joint_goals is not None
    named = posterior.joint_goals != OPEN
    matches = (right_by_slot(posterior, label) | ~named).all(-1) & (posterior.joint > 0)
    return matches & (named.sum(-1) == jnp.where(matches, named.sum(-1), 0).max())


def _division(posterior: Posterior, label: EncodedLabel) -> tuple[Float[Array, " partitions"], ...]:
    """A partition has a part for each way in which its open slots can be unsaid or unheard.

    Gives the share of the part that fits the label, and the sum of all the parts' squared shares.
    """
    is_open = posterior.joint_goals == OPEN
    unheard = posterior.unheard / (posterior.unsaid + posterior.unheard + _LEAST_OPEN)
    true_share = jnp.where(label.said, unheard, 1.0 - unheard)
    squared_shares = unheard**2 + (1.0 - unheard) ** 2
    return tuple(jnp.where(is_open, by_slot, 1.0).prod(-1) for by_slot in (true_share, squared_shares))
