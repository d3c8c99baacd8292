"""The component probability models of section 3."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Bool, Float

from jaxdst.encoding.layout import UNNAMED, EncodedTurn
from jaxdst.encoding.vocabulary import Vocabulary
from jaxdst.models.model import look_up
from jaxdst.settings import GenerativeSettings

CLASSES = 4
"""Partition-action consistency: whether the user's act agrees with a partition, and whether the system's does."""


class Consistency(NamedTuple):
    """How a turn's acts stand to each partition, as wholes and slot by slot."""

    user: Bool[Array, "acts pieces"]
    system: Bool[Array, " pieces"]
    slot_is_open: Bool[Array, "slots pieces"]
    user_by_slot: Bool[Array, "slots acts pieces"]
    system_by_slot: Bool[Array, "slots pieces"]


class Memory(NamedTuple):
    """LSTM states: the paper's C and y."""

    cell: Float[Array, "*histories units"]
    output: Float[Array, "*histories units"]


class ObservationModel(nn.Module):
    """Equation 6: Pr(o | u) for each act, up to a constant."""

    settings: GenerativeSettings
    vocabulary: Vocabulary

    @nn.compact
    def __call__(self, turn: EncodedTurn) -> Float[Array, " acts"]:
        table = self.param("by_type", nn.initializers.normal(self.settings.init_scale), (len(self.vocabulary.types), 2))
        shared = self.param("shared", nn.initializers.zeros, (2,))
        # A bias starts well below a typical score. The clip keeps a wild line-search step finite.
        weight, bias = jnp.clip(look_up(table, turn.type_ids).sum(1) + shared + jnp.array([0.0, -5.0]), -20.0, 20.0).T
        scores = turn.scores.at[-1].set(0.0) if self.settings.offlist == "bias" else turn.scores
        return jnp.exp(weight) * scores + jnp.exp(bias)


class Prior(nn.Module):
    """Equation 7, slot by slot: the prior probability of the value in each place."""

    settings: GenerativeSettings
    vocabulary: Vocabulary

    @nn.compact
    def __call__(
        self, slot_ids: Float[Array, " slots"], value_ids: Float[Array, "slots places"]
    ) -> Float[Array, "slots places"]:
        if self.settings.prior == "counts":
            epsilon = nn.sigmoid(self.param("epsilon", nn.initializers.zeros, ()))
            sizes = look_up(jnp.array(self.vocabulary.slot_sizes, float), slot_ids, UNNAMED + 1)
            uniform = 1.0 / jnp.where(sizes > 0, sizes, 100.0)
            return (
                epsilon * look_up(jnp.array(self.vocabulary.value_shares), value_ids) + (1 - epsilon) * uniform[:, None]
            )
        by_slot = self.param("by_slot", nn.initializers.zeros, (len(self.vocabulary.slots),))
        ratio = nn.sigmoid(self.param("shared", nn.initializers.zeros, ()) + look_up(by_slot, slot_ids, UNNAMED + 1))
        # However many places are split off, some prior stays with the rest.
        return jnp.broadcast_to(ratio[:, None] / (self.settings.places + 1), value_ids.shape)


class PeepholeLstm(nn.Module):
    """Equations 9 to 14, for every history and every input at once."""

    units: int

    @nn.compact
    def __call__(self, memory: Memory, inputs: Float[Array, "acts classes units"]) -> Memory:
        peep_input, peep_forget, peep_output = self.param("peepholes", nn.initializers.zeros, (3, self.units))
        previous = memory.cell[:, None, None]
        from_input = jnp.split(nn.Dense(4 * self.units, name="from_input")(inputs), 4, -1)
        from_output = jnp.split(nn.Dense(4 * self.units, use_bias=False, name="from_output")(memory.output), 4, -1)
        gate = [now + before[:, None, None] for now, before in zip(from_input, from_output, strict=True)]
        input_gate = _sigmoid(gate[0] + peep_input * previous)
        forget_gate = _sigmoid(gate[1] + peep_forget * previous)
        cell = input_gate * jnp.tanh(gate[2]) + forget_gate * previous
        return Memory(cell, _sigmoid(gate[3] + peep_output * cell) * jnp.tanh(cell))


class UserActionModel(nn.Module):
    """Equation 15: Pr(u | partition, history, system act), over the N-best list and the off-list act.

    Also gives the LSTM state that each history would reach with each act and consistency class.
    """

    settings: GenerativeSettings
    vocabulary: Vocabulary

    @nn.compact
    def __call__(
        self, turn: EncodedTurn, consistency: Consistency, memory: Memory
    ) -> tuple[Float[Array, "histories acts pieces"], Memory]:
        settings, patterns = self.settings, len(self.vocabulary.patterns)
        random = nn.initializers.normal(settings.init_scale)
        by_class = look_up(self.param("direct", random, (patterns, CLASSES)), turn.pattern_ids).sum(1)[None]
        if settings.has_lstm:
            compressing = self.param("compressing", random, (patterns, CLASSES, settings.units))
            memory = PeepholeLstm(settings.units, name="lstm")(memory, look_up(compressing, turn.pattern_ids).sum(1))
            by_class += (memory.output * self.param("readout", random, (settings.units,))).sum(-1)
        logits = _of_class(by_class, consistency.user, consistency.system)
        if settings.consistency == "slot":
            table = self.param("direct_by_slot", random, (len(self.vocabulary.slot_patterns), CLASSES + 1))
            weights = look_up(table, turn.slot_pattern_ids).sum(2)
            if_named = _of_class(weights, consistency.user_by_slot, consistency.system_by_slot[:, None])
            logits += jnp.where(consistency.slot_is_open[:, None], weights[..., CLASSES:], if_named).sum(0)
        listed = (turn.scores > 0).at[-1].set(True)
        return jax.nn.softmax(jnp.where(listed[:, None], logits, -1e9), axis=1), memory


def class_of(user: Bool[Array, "..."], system: Bool[Array, "..."]) -> Array:
    return user + 2 * system.astype(jnp.int32)


def _of_class(
    weights: Float[Array, "*acts classes"], user: Bool[Array, "... pieces"], system: Bool[Array, "... pieces"]
) -> Float[Array, "*acts pieces"]:
    """`weights[class_of(user, system)]`, by selection: a gather's gradient is far slower."""
    neither, user_only, system_only, both = (weights[..., index, None] for index in range(CLASSES))
    return jnp.where(system, jnp.where(user, both, system_only), jnp.where(user, user_only, neither))


def _sigmoid(x: Array) -> Array:
    """Through tanh, which XLA computes faster than exp and a division."""
    return 0.5 + 0.5 * jnp.tanh(0.5 * x)
