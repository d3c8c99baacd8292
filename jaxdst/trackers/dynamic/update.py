"""The dynamic tracker's filter: Lee and Kim's equation 5, with the goal transition that their equation 3 drops.

Each slot has its own belief, over its candidate values, "unsaid", and "unheard" for every other value. Nothing here is
learned: the networks only supply the factors.
"""

from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

Tree = TypeVar("Tree")
ByCandidate = Float[Array, "slots candidates"]
BySlot = Float[Array, " slots"]


class GoalBelief(NamedTuple):
    """b(g), the probability that a slot's goal is g. For each slot, the three sum to 1."""

    values: ByCandidate
    unsaid: BySlot
    unheard: BySlot


class Transition(NamedTuple):
    """w(g, g') = P(g' | g) P(what was heard | g'), up to a constant for each slot.

    from \\ to   v              another value u              unsaid         unheard
    v           stay(v)        leave(v) from_value(u)       0              leave(v) value_to_unheard
    unsaid      from_unsaid(v)                              unsaid_stays   unsaid_to_unheard
    unheard     from_unheard(v)                             0              unheard_stays
    """

    stay: ByCandidate
    leave: ByCandidate
    from_value: ByCandidate
    from_unsaid: ByCandidate
    from_unheard: ByCandidate
    unsaid_stays: BySlot
    unsaid_to_unheard: BySlot
    unheard_stays: BySlot
    value_to_unheard: BySlot


class Denial(NamedTuple):
    """Many corpora have too few denials to learn their effect from, so it is a factor of its own.

    Attributes:
        rejected: P(the user has just ruled v out, and means it | the goal was v).
        instead: P(the goal is then u). What this leaves of 1 is unheard.
        unlisted: P(the user has just given a value that cannot be a candidate | the goal was unsaid).
    """

    rejected: ByCandidate
    instead: ByCandidate
    unlisted: BySlot


class Factors(NamedTuple):
    """All that one turn does to the beliefs.

    Attributes:
        relevance: P(the turn bears on the slot at all). Silence about a slot is evidence too, but this fades with it,
            so that a long talk of other things cannot wear a belief away.
        speech: P(the user said anything that can move belief between values). Otherwise the transition can only tell
            that something was missed, and shares the rest between unsaid and unheard.
    """

    transition: Transition
    denial: Denial
    relevance: BySlot
    speech: BySlot


def update(belief: GoalBelief, factors: Factors) -> GoalBelief:
    """b' = (1 - r) b + r (s η b W + (1 - s) b°) D, for the transition W and the denial D. η makes the total 1.

    r is the relevance and s the speech. In b°, the values have their probabilities in b, and share the rest as in b W.
    """
    moved = _transit(belief, factors.transition)
    missed = jnp.minimum(moved.unheard / jnp.maximum(moved.unsaid + moved.unheard, 1e-12), 1.0)
    rest = belief.unsaid + belief.unheard
    unmoved = GoalBelief(belief.values, rest * (1.0 - missed), rest * missed)
    return blend(belief, _deny(blend(unmoved, moved, factors.speech), factors.denial), factors.relevance)


def blend(before: Tree, after: Tree, share: BySlot) -> Tree:
    """(1 - share) before + share after, for arrays that have the slots first."""
    return jax.tree.map(lambda old, new: old + share.reshape(-1, *[1] * (old.ndim - 1)) * (new - old), before, after)


def _transit(belief: GoalBelief, weights: Transition) -> GoalBelief:
    """b'(g') = η Σ_g b(g) w(g, g'), in time linear in the candidates."""
    leaving = belief.values * weights.leave
    all_leaving = leaving.sum(-1)
    values = (
        belief.values * weights.stay
        + weights.from_value * jnp.maximum(all_leaving[:, None] - leaving, 0.0)
        + weights.from_unsaid * belief.unsaid[:, None]
        + weights.from_unheard * belief.unheard[:, None]
    )
    unsaid = belief.unsaid * weights.unsaid_stays
    unheard = (
        belief.unsaid * weights.unsaid_to_unheard
        + belief.unheard * weights.unheard_stays
        + all_leaving * weights.value_to_unheard
    )
    total = values.sum(-1) + unsaid + unheard
    return GoalBelief(values / total[:, None], unsaid / total, unheard / total)


def _deny(belief: GoalBelief, denial: Denial) -> GoalBelief:
    """b'(u) = b(u) (1 - rejected(u)) + instead(u) Σ_v b(v) rejected(v)."""
    lost = belief.values * denial.rejected
    all_lost, now_said = lost.sum(-1), belief.unsaid * denial.unlisted
    return GoalBelief(
        belief.values - lost + denial.instead * all_lost[:, None],
        belief.unsaid - now_said,
        belief.unheard + now_said + all_lost * jnp.maximum(1.0 - denial.instead.sum(-1), 0.0),
    )
