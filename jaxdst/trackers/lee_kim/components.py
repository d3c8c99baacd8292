"""The component probability models of section 3."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float, Int

from jaxdst.features.vocabulary import UNKNOWN
from jaxdst.filtering.model import look_up
from jaxdst.trackers.lee_kim.consistency import Consistency, of_class
from jaxdst.trackers.lee_kim.inputs import LeeKimInputs
from jaxdst.trackers.lee_kim.patterns import CLASSES
from jaxdst.trackers.lee_kim.settings import LeeKimSettings
from jaxdst.trackers.lee_kim.vocabulary import LeeKimVocabulary


class Memory(NamedTuple):
    """LSTM states: the paper's C and y."""

    cell: Float[Array, "*histories units"]
    output: Float[Array, "*histories units"]


class ObservationModel(nn.Module):
    """Equation 6: Pr(o | u) ∝ exp(w_type(u)) f + exp(b_type(u)) for each act u, whose SLU score is f."""

    settings: LeeKimSettings
    vocabulary: LeeKimVocabulary

    @nn.compact
    def __call__(self, turn: LeeKimInputs) -> Float[Array, " acts"]:
        table = self.param("by_type", nn.initializers.normal(self.settings.init_scale), (len(self.vocabulary.types), 2))
        shared = self.param("shared", nn.initializers.zeros, (2,))
        # A bias starts well below a typical score. The clip keeps a wild line-search step finite.
        weight, bias = jnp.clip(look_up(table, turn.type_ids).sum(1) + shared + jnp.array([0.0, -5.0]), -20.0, 20.0).T
        scores = turn.scores.at[-1].set(0.0) if self.settings.offlist == "bias" else turn.scores
        return jnp.exp(weight) * scores + jnp.exp(bias)


class Prior(nn.Module):
    """Pr(a slot's goal is v) for each candidate v, given the vocabulary's ids. A goal's prior is their product.

    With `counts` it is equation 7, slot by slot: ε (the share of turns that have v) + (1 - ε) / (the number of values).
    """

    settings: LeeKimSettings
    vocabulary: LeeKimVocabulary

    @nn.compact
    def __call__(
        self, slot_ids: Int[Array, " slots"], value_ids: Int[Array, "slots candidates"]
    ) -> Float[Array, "slots candidates"]:
        if self.settings.prior == "counts":
            epsilon = nn.sigmoid(self.param("epsilon", nn.initializers.zeros, ()))
            sizes = look_up(jnp.array(self.vocabulary.slot_sizes, float), slot_ids, UNKNOWN + 1)
            uniform = 1.0 / jnp.where(sizes > 0, sizes, 100.0)
            return (
                epsilon * look_up(jnp.array(self.vocabulary.value_shares), value_ids) + (1 - epsilon) * uniform[:, None]
            )
        by_slot = self.param("by_slot", nn.initializers.zeros, (len(self.vocabulary.slots),))
        logits = self.param("shared", nn.initializers.zeros, ()) + look_up(by_slot, slot_ids, UNKNOWN + 1)[:, None]
        if self.settings.prior == "value":
            logits += look_up(self.param("by_value", nn.initializers.zeros, (len(self.vocabulary.values),)), value_ids)
        # However many values are split off, some prior stays with the rest.
        return jnp.broadcast_to(nn.sigmoid(logits - 2.0) / (self.settings.candidates + 1), value_ids.shape)


class PeepholeLstm(nn.Module):
    """Figure 2: a linear layer x = W_p φ that compresses the feature, then equations 9 to 14.

    i = sigmoid(W_i x + U_i y + V_i C + b_i)          f = sigmoid(W_f x + U_f y + V_f C + b_f)
    C' = i tanh(W_c x + U_c y + b_c) + f C            y' = sigmoid(W_o x + U_o y + V_o C' + b_o) tanh(C')
    """

    settings: LeeKimSettings
    vocabulary: LeeKimVocabulary

    @nn.compact
    def __call__(self, memory: Memory, input_ids: Int[Array, "*inputs"]) -> Memory:
        """The axes of `memory` and `input_ids` broadcast against each other."""
        units, features = self.settings.units, CLASSES * len(self.vocabulary.patterns)
        compressing = self.param("compressing", nn.initializers.normal(self.settings.init_scale), (features, units))
        peep_input, peep_forget, peep_output = self.param("peepholes", nn.initializers.zeros, (3, units))
        from_input = nn.Dense(4 * units, name="from_input")(look_up(compressing, input_ids, CLASSES))
        from_output = nn.Dense(4 * units, use_bias=False, name="from_output")(memory.output)
        gate = [
            now + before
            for now, before in zip(jnp.split(from_input, 4, -1), jnp.split(from_output, 4, -1), strict=True)
        ]
        input_gate = _sigmoid(gate[0] + peep_input * memory.cell)
        forget_gate = _sigmoid(gate[1] + peep_forget * memory.cell)
        cell = input_gate * jnp.tanh(gate[2]) + forget_gate * memory.cell
        return Memory(cell, _sigmoid(gate[3] + peep_output * cell) * jnp.tanh(cell))


class UserActionModel(nn.Module):
    """Equation 15: Pr(u | ψ, h, a) ∝ exp(w_l · y(φ(u, ψ, a)) + w_d · φ(u, ψ, a)).

    It sums to 1 over the N-best list and the off-list act. y is the LSTM's output after h, and w_d the direct edge.
    """

    settings: LeeKimSettings
    vocabulary: LeeKimVocabulary

    @nn.compact
    def __call__(
        self, turn: LeeKimInputs, consistency: Consistency, outputs: Float[Array, "histories inputs units"] | None
    ) -> Float[Array, "histories acts pieces"]:
        """`outputs` is the LSTM's y for each history and each of the turn's inputs."""
        settings, patterns = self.settings, len(self.vocabulary.patterns)
        random = nn.initializers.normal(settings.init_scale)
        by_class = look_up(self.param("direct", random, (patterns, CLASSES)), turn.pattern_ids).sum(1)[None]
        if outputs is not None:
            by_input = outputs @ self.param("readout", random, (settings.units,))
            by_class += by_input.at[:, turn.input_of].get(mode="clip")
        logits = of_class(by_class, consistency.user, consistency.system)
        if settings.consistency == "slot":
            table = self.param("direct_by_slot", random, (len(self.vocabulary.slot_patterns), CLASSES + 1))
            weights = look_up(table, turn.slot_pattern_ids).sum(2)
            if_named = of_class(weights, consistency.user_by_slot, consistency.system_by_slot[:, None])
            logits += jnp.where(consistency.slot_is_open[:, None], weights[..., CLASSES:], if_named).sum(0)
        listed = (turn.scores > 0).at[-1].set(True)
        return jax.nn.softmax(jnp.where(listed[:, None], logits, -1e9), axis=1)


def _sigmoid(x: Array) -> Array:
    """Through tanh, which is quicker than exp and a division."""
    return 0.5 + 0.5 * jnp.tanh(0.5 * x)
