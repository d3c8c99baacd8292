"""What a model believes after a turn, as arrays, and how that stands to a label."""

from typing import NamedTuple, Self

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from jaxdst.features.labels import EncodedLabel
from jaxdst.features.symbols import EMPTY
from jaxdst.filtering.candidates import first_candidates

_LEAST_LIKELIHOOD = 1e-6


class Posterior(NamedTuple):
    """Probabilities. For each slot, `values`, `unsaid` and `unheard` sum to 1.

    Attributes:
        value_ids: The value that each candidate is.
        values: P(the slot's goal is that candidate).
        unsaid: P(the user has not given the slot).
        unheard: P(the user gave a value that is not a candidate).
        requested, method: None for a tracker of goals alone, which borrows them from the focus rules.
        joint_goals: The candidate, from 1, that each joint goal gives each slot, or 0 for unsaid.
        joint: P(each joint goal). Both are None where the slots are independent.
    """

    value_ids: Int[Array, "slots candidates"]
    values: Float[Array, "slots candidates"]
    unsaid: Float[Array, " slots"]
    unheard: Float[Array, " slots"]
    requested: Float[Array, " requests"] | None = None
    method: Float[Array, " methods"] | None = None
    joint_goals: Int[Array, "goals slots"] | None = None
    joint: Float[Array, " goals"] | None = None

    @classmethod
    def nothing_said(cls, slots: int, candidates: int) -> Self:
        values = jnp.zeros((slots, candidates))
        return cls(first_candidates(slots, candidates), values, jnp.ones(slots), jnp.zeros(slots))


def right_candidates(posterior: Posterior, label: EncodedLabel) -> Bool[Array, "slots candidates"]:
    return (posterior.value_ids[:, :, None] == label.value_ids[:, None, :]).any(-1) & (posterior.value_ids != EMPTY)


def right_by_slot(posterior: Posterior, label: EncodedLabel) -> Bool[Array, "goals slots"]:
    """Whether each joint goal has each slot as the scorers would have it."""
    assert posterior.joint_goals is not None
    right = jnp.concatenate([~label.said[:, None], right_candidates(posterior, label)], -1)
    return (right & (posterior.joint_goals[:, :, None] == jnp.arange(right.shape[-1]))).any(-1)


def is_right(posterior: Posterior, label: EncodedLabel) -> Bool[Array, ""]:
    """Whether the likeliest joint goal is the true one, on the slots that have rows."""
    if posterior.joint is not None:
        return right_by_slot(posterior, label).all(-1)[posterior.joint.argmax()]
    best_right = jnp.where(right_candidates(posterior, label), posterior.values, 0.0).max(-1)
    best, unsaid = posterior.values.max(-1), posterior.unsaid + label.open_world * posterior.unheard
    return jnp.where(label.said, (best_right == best) & (best > unsaid), unsaid >= best).all()


def goal_log_likelihoods(posterior: Posterior, label: EncodedLabel) -> Float[Array, " slots"]:
    """log P(label) for each slot: of its right values together, of unheard if none is a candidate, or of unsaid."""
    right = right_candidates(posterior, label)
    unheard_is_right = jnp.where(label.said, ~right.any(-1), label.open_world)
    likelihood = (posterior.values * right).sum(-1) + ~label.said * posterior.unsaid
    return label.has_goal * jnp.log(likelihood + unheard_is_right * posterior.unheard + _LEAST_LIKELIHOOD)


def log_loss(posterior: Posterior, label: EncodedLabel) -> Float[Array, ""]:
    """Minus the log likelihood of the goal, and of the requests and the method where both sides have them."""
    total = goal_log_likelihoods(posterior, label).sum()
    if posterior.requested is not None:
        likelihoods = jnp.where(label.requested, posterior.requested, 1.0 - posterior.requested)
        total += label.has_requests * jnp.log(likelihoods + _LEAST_LIKELIHOOD).sum()
    if posterior.method is not None:
        total += (label.method * jnp.log(posterior.method + _LEAST_LIKELIHOOD)).sum()
    return -total
