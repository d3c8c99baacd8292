"""Splitting and recombining partitions of the joint goal (section 2).

A partition is a pattern: for each slot, the place of one value (from 1), or `OPEN`. It holds the goals that match it
and no narrower partition. The root is open in every slot, so every goal has a home.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from jaxdst.models.places import highest

OPEN = 0
WORKSPACE = 3
"""Within a turn there is room for this many times P partitions. A split past that is not made."""


class Partitions(NamedTuple):
    patterns: Int[Array, "slots partitions"]
    alive: Bool[Array, " partitions"]


class Refinement(NamedTuple):
    """The partitions after a turn's splits.

    Attributes:
        parent: The partition from before the turn that each is a piece of.
        excluded: For an open slot, a bit for each place whose value has been split off.
    """

    pieces: Partitions
    parent: Int[Array, " pieces"]
    excluded: Int[Array, "slots pieces"]


def only_root(slots: int, capacity: int) -> Partitions:
    return Partitions(jnp.zeros((slots, capacity), jnp.int32), jnp.arange(capacity) == 0)


def at_places(
    flags: Bool[Array, "slots places"], patterns: Int[Array, "slots partitions"]
) -> Bool[Array, "slots partitions"]:
    """The flag of the place that each partition names; false where it is open."""
    bits = (flags << jnp.arange(1, flags.shape[-1] + 1, dtype=jnp.int32)).sum(-1, keepdims=True, dtype=jnp.int32)
    return (bits >> patterns) & 1 > 0


def split(
    partitions: Partitions, rows: Int[Array, " splits"], places: Int[Array, " splits"], count: Int[Array, ""]
) -> Refinement:
    """Splits each of the first `count` values, in turn, off every partition that still holds it."""
    slots, capacity = partitions.patterns.shape
    room = WORKSPACE * capacity
    position = jnp.arange(room, dtype=jnp.int32)
    # One integer a slot, so that a piece is copied in one move: its place, or minus the bits that it excludes.
    codes = jnp.where(partitions.patterns == OPEN, -_already_split_off(partitions), partitions.patterns)
    table = jnp.pad(jnp.vstack([codes, position[:capacity]]), ((0, 0), (0, room - capacity)))

    def split_one(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        index, used, table = carry
        in_row, bit = (jnp.arange(slots + 1) == rows[index])[:, None], jnp.int32(1) << places[index]
        code = table[rows[index]]
        holds = (position < used) & (code <= OPEN) & (-code & bit == 0)
        last_child = used + (holds & jnp.tri(room, dtype=bool)).sum(-1, dtype=jnp.int32)
        source = (last_child <= position[:, None]).sum(-1, dtype=jnp.int32)
        children = jnp.where(in_row, places[index], table.at[:, source].get(mode="clip"))
        parents = table - (in_row & holds & (last_child <= room)) * bit
        return index + 1, jnp.minimum(last_child[-1], room), jnp.where(position < used, parents, children)

    start = (jnp.int32(0), partitions.alive.sum(dtype=jnp.int32), table)
    _, used, table = jax.lax.while_loop(lambda carry: carry[0] < count, split_one, start)
    return Refinement(
        Partitions(jnp.maximum(table[:-1], OPEN), position < used), table[-1], jnp.maximum(-table[:-1], 0)
    )


def refinement_probability(
    refinement: Refinement, prior: Float[Array, "slots places"], capacity: int
) -> Float[Array, "pieces partitions"]:
    """Equation 8, Pr(piece | partition): the piece's share of the prior of the partition that it came from."""
    patterns, places = refinement.pieces.patterns, jnp.arange(1, prior.shape[-1] + 1, dtype=jnp.int32)[:, None]
    named = jnp.where(
        patterns[:, None] == OPEN, refinement.excluded[:, None] >> places & 1 > 0, patterns[:, None] == places
    )
    named_prior = jnp.where(named, prior[:, :, None], 0.0).sum(1)
    by_slot = jnp.where(patterns == OPEN, jnp.maximum(1.0 - named_prior, 1e-3), named_prior)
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
    """For each open slot, the bits of the values that have a partition which differs from this one only there."""
    patterns, alive = partitions
    differs = patterns[:, :, None] != patterns[:, None, :]
    bits = jnp.where(differs & (differs.sum(0) == 1) & alive, jnp.int32(1) << patterns[:, None, :], 0)
    return jax.lax.reduce(bits, jnp.int32(0), jax.lax.bitwise_or, (2,))
