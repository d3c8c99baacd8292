"""The component probability models of section 3."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Bool, Float

from jaxdst.encoding.layout import CLASSES, UNNAMED, EncodedTurn
from jaxdst.encoding.vocabulary import Vocabulary
from jaxdst.models.model import look_up
from jaxdst.settings import GenerativeSettings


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
        logits = self.param("shared", nn.initializers.zeros, ()) + look_up(by_slot, slot_ids, UNNAMED + 1)[:, None]
        if self.settings.prior == "value":
            logits += look_up(self.param("by_value", nn.initializers.zeros, (len(self.vocabulary.values),)), value_ids)
        # However many places are split off, some prior stays with the rest.
        return jnp.broadcast_to(nn.sigmoid(logits - 2.0) / (self.settings.places + 1), value_ids.shape)


class PeepholeLstm(nn.Module):
    """Figure 2: a linear layer that compresses the feature, then equations 9 to 14."""

    settings: GenerativeSettings
    vocabulary: Vocabulary

    @nn.compact
    def __call__(self, memory: Memory, input_ids: Float[Array, "*inputs"]) -> Memory:
        """The axes of `memory` and `input_ids` broadcast against each other."""
        units, features = self.settings.units, CLASSES * len(self.vocabulary.patterns)
        compressing = self.param("compressing", nn.initializers.normal(self.settings.init_scale), (features, units))
        peep_input, peep_forget, peep_output = self.param("peepholes", nn.initializers.zeros, (3, units))
        from_input = nn.Dense(4 * units, dot_general=_dot, name="from_input")(look_up(compressing, input_ids, CLASSES))
        from_output = nn.Dense(4 * units, use_bias=False, dot_general=_dot, name="from_output")(memory.output)
        gate = [
            now + before
            for now, before in zip(jnp.split(from_input, 4, -1), jnp.split(from_output, 4, -1), strict=True)
        ]
        input_gate = _sigmoid(gate[0] + peep_input * memory.cell)
        forget_gate = _sigmoid(gate[1] + peep_forget * memory.cell)
        cell = input_gate * jnp.tanh(gate[2]) + forget_gate * memory.cell
        return Memory(cell, _sigmoid(gate[3] + peep_output * cell) * jnp.tanh(cell))


class UserActionModel(nn.Module):
    """Equation 15: Pr(u | partition, history, system act), over the N-best list and the off-list act."""

    settings: GenerativeSettings
    vocabulary: Vocabulary

    @nn.compact
    def __call__(
        self, turn: EncodedTurn, consistency: Consistency, outputs: Float[Array, "histories inputs units"] | None
    ) -> Float[Array, "histories acts pieces"]:
        """`outputs` is the LSTM's y for each history and each of the turn's inputs."""
        settings, patterns = self.settings, len(self.vocabulary.patterns)
        random = nn.initializers.normal(settings.init_scale)
        by_class = look_up(self.param("direct", random, (patterns, CLASSES)), turn.pattern_ids).sum(1)[None]
        if outputs is not None:
            by_input = outputs @ self.param("readout", random, (settings.units,))
            by_class += by_input.at[:, turn.input_of.astype(jnp.int32)].get(mode="clip")
        logits = of_class(by_class, consistency.user, consistency.system)
        if settings.consistency == "slot":
            table = self.param("direct_by_slot", random, (len(self.vocabulary.slot_patterns), CLASSES + 1))
            weights = look_up(table, turn.slot_pattern_ids).sum(2)
            if_named = of_class(weights, consistency.user_by_slot, consistency.system_by_slot[:, None])
            logits += jnp.where(consistency.slot_is_open[:, None], weights[..., CLASSES:], if_named).sum(0)
        listed = (turn.scores > 0).at[-1].set(True)
        return jax.nn.softmax(jnp.where(listed[:, None], logits, -1e9), axis=1)


def of_class(
    weights: Float[Array, "*acts classes"], user: Bool[Array, "... pieces"], system: Bool[Array, "... pieces"]
) -> Float[Array, "*acts pieces"]:
    """The weight of each partition's class, by selection: a gather's gradient is far slower."""
    neither, user_only, system_only, both = (weights[..., index, None] for index in range(CLASSES))
    return jnp.where(system, jnp.where(user, both, system_only), jnp.where(user, user_only, neither))


def _dot(inputs: Float[Array, "... units"], kernel: Float[Array, "units gates"], *_: object, **__: object) -> Array:
    return _in_halves(inputs, kernel)


@jax.custom_jvp
def _in_halves(inputs: Float[Array, "... units"], kernel: Float[Array, "units gates"]) -> Float[Array, "... gates"]:
    """A matrix product. A live turn's single kernel has fast code for up to 128 columns, and slow code for more."""
    return jnp.concatenate([inputs @ half for half in jnp.split(kernel, 2, -1)], -1)


# Training is quicker with the product in one piece.
_in_halves.defjvp(lambda primals, tangents: jax.jvp(jnp.matmul, primals, tangents))


def _sigmoid(x: Array) -> Array:
    """Through tanh, which XLA computes faster than exp and a division."""
    return 0.5 + 0.5 * jnp.tanh(0.5 * x)
