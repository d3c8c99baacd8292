"""Splitting and recombining partitions of the joint goal (section 2).

A partition is a pattern: for each slot, one candidate (from 1), or `OPEN`. It holds the goals that match it
and no narrower partition. The root is open in every slot, so every goal has a home.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from jaxdst.filtering.candidates import highest

OPEN = 0
WORKSPACE = 3
"""Within a turn there can be this many times P partitions. A split past that is not made."""


class Partitions(NamedTuple):
    patterns: Int[Array, "slots partitions"]
    alive: Bool[Array, " partitions"]


class Refinement(NamedTuple):
    """The partitions after a turn's splits.

    Attributes:
        parent: The partition from before the turn that each is a piece of.
        value_sets: The values that each piece allows a slot: bit c for candidate c, and bit `OPEN` for all others.
    """

    pieces: Partitions
    parent: Int[Array, " pieces"]
    value_sets: Int[Array, "slots pieces"]


def only_root(slots: int, capacity: int) -> Partitions:
    return Partitions(jnp.zeros((slots, capacity), jnp.int32), jnp.arange(capacity) == 0)


def flag_of_value(
    flags: Bool[Array, "slots candidates"], patterns: Int[Array, "slots partitions"]
) -> Bool[Array, "slots partitions"]:
    """The flag of the candidate that each partition names; false where it is open."""
    bits = (flags << jnp.arange(1, flags.shape[-1] + 1, dtype=jnp.int32)).sum(-1, keepdims=True, dtype=jnp.int32)
    return _has(bits, patterns)


def split(
    partitions: Partitions, rows: Int[Array, " splits"], candidates: Int[Array, " splits"], count: Int[Array, ""]
) -> Refinement:
    """Splits each of the first `count` values v, in turn, off every partition ψ that holds it: ψ ∧ v and ψ ∧ ¬v."""
    slots, capacity = partitions.patterns.shape
    most = WORKSPACE * capacity
    position = jnp.arange(most, dtype=jnp.int32)
    value_sets = jnp.where(partitions.patterns == OPEN, ~_already_split_off(partitions), _only(partitions.patterns))
    # The parents are a last row under the sets, so that a piece is copied in one move.
    table = jnp.pad(jnp.vstack([value_sets, position[:capacity]]), ((0, 0), (0, most - capacity)))

    def split_one(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        index, used, table = carry
        in_row, value = (jnp.arange(slots + 1) == rows[index])[:, None], candidates[index]
        value_set = table[rows[index]]
        holds = (position < used) & _has(value_set, OPEN) & _has(value_set, value)
        last_child = used + (holds & jnp.tri(most, dtype=bool)).sum(-1, dtype=jnp.int32)
        source = (last_child <= position[:, None]).sum(-1, dtype=jnp.int32)
        with_value = jnp.where(in_row, _only(value), table.at[:, source].get(mode="clip"))
        without_value = jnp.where(in_row & holds & (last_child <= most), table & ~_only(value), table)
        return index + 1, jnp.minimum(last_child[-1], most), jnp.where(position < used, without_value, with_value)

    start = (jnp.int32(0), partitions.alive.sum(dtype=jnp.int32), table)
    _, used, table = jax.lax.while_loop(lambda carry: carry[0] < count, split_one, start)
    value_sets, alive = table[:-1], position < used
    patterns = jnp.where(_has(value_sets, OPEN) | ~alive, OPEN, jax.lax.population_count(value_sets - 1))
    return Refinement(Partitions(patterns, alive), table[-1], value_sets)


def refinement_probability(
    refinement: Refinement, prior: Float[Array, "slots candidates"], capacity: int
) -> Float[Array, "pieces partitions"]:
    """Equation 8: Pr(ψ' | ψ) = Σ_{g in ψ'} Pr(g) / Σ_{g in ψ} Pr(g), for each piece ψ' of a partition ψ.

    `prior` is Pr(a slot's goal is that candidate), and Pr(g) the product over the slots.
    """
    is_open = refinement.pieces.patterns == OPEN
    allowed = _has(refinement.value_sets[:, None], jnp.arange(1, prior.shape[-1] + 1, dtype=jnp.int32)[:, None])
    # An open slot has all but the prior of the values that were split off it.
    named_prior = jnp.where(allowed != is_open[:, None], prior[:, :, None], 0.0).sum(1)
    by_slot = jnp.where(is_open, jnp.maximum(1.0 - named_prior, 1e-3), named_prior)
    from_parent = (refinement.parent[:, None] == jnp.arange(capacity)) & refinement.pieces.alive[:, None]
    log_prior = jnp.log(jnp.maximum(by_slot, 1e-12)).sum(0)
    return jax.nn.softmax(jnp.where(from_parent, log_prior[:, None], -1e9), axis=0) * from_parent


def recombine(
    pieces: Partitions, mass: Float[Array, " pieces"], capacity: int
) -> tuple[Partitions, Bool[Array, "partitions pieces"]]:
    """Keeps the root and the likeliest partitions, and says which takes in each piece: the narrowest that fits."""
    patterns, alive = pieces
    covers = ((patterns[:, :, None] == OPEN) | (patterns[:, :, None] == patterns[:, None, :])).all(0) & alive
    narrowness = (patterns != OPEN).sum(0)
    same = covers & (narrowness[:, None] == narrowness)
    distinct = alive & ~(same & jnp.tri(len(alive), k=-1, dtype=bool)).any(-1)
    total = jnp.where(distinct, (same * jax.lax.stop_gradient(mass)).sum(-1), -1.0)
    priority = jnp.where(distinct & (narrowness == 0), 2.0, total)
    kept = highest(priority, capacity)
    kept_alive = priority[kept] >= 0.0
    home = jnp.where(covers[kept] & kept_alive[:, None], narrowness[kept][:, None], -1).argmax(0)
    return Partitions(patterns[:, kept] * kept_alive, kept_alive), (home == jnp.arange(capacity)[:, None]) & alive


def _already_split_off(partitions: Partitions) -> Int[Array, "slots partitions"]:
    """For each open slot, the set of the values that have a partition which differs from this one only there."""
    patterns, alive = partitions
    differs = patterns[:, :, None] != patterns[:, None, :]
    bits = jnp.where(differs & (differs.sum(0) == 1) & alive, _only(patterns[:, None, :]), 0)
    return jax.lax.reduce(bits, jnp.int32(0), jax.lax.bitwise_or, (2,))


def _only(candidate: Int[Array, "*shape"]) -> Int[Array, "*shape"]:
    return jnp.int32(1) << candidate


def _has(value_set: Int[Array, "..."], candidate: Int[Array, "..."] | int) -> Bool[Array, "..."]:
    return (value_set >> candidate) & 1 > 0
