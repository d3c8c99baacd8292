"""The component probability models of section 3."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float, Int

from jaxdst.features.symbols import EMPTY
from jaxdst.features.vocabulary import UNKNOWN
from jaxdst.filtering.model import look_up
from jaxdst.trackers.lee_kim.consistency import Consistency, of_class
from jaxdst.trackers.lee_kim.inputs import LeeKimInputs
from jaxdst.trackers.lee_kim.patterns import CLASSES
from jaxdst.trackers.lee_kim.settings import LeeKimSettings
from jaxdst.trackers.lee_kim.vocabulary import LeeKimVocabulary

MOST_ODDS = 1e6
_zeros = nn.initializers.zeros
_small = nn.initializers.normal(0.01)
"""For the direct edge. From zeros, partitions would tie, and rounding would decide which are kept."""


class Memory(NamedTuple):
    """LSTM states: the paper's C and y."""

    cell: Float[Array, "*histories units"]
    output: Float[Array, "*histories units"]


class ObservationModel(nn.Module):
    """Equation 6: Pr(o | u) = k (exp(w_type(u)) f + exp(b_type(u))) for each act u, whose SLU score is f.

    In place of the constant k is exp(Σ k_v) over the act's values, since some are often heard when they were not said.
    """

    settings: LeeKimSettings
    vocabulary: LeeKimVocabulary

    @nn.compact
    def __call__(self, turn: LeeKimInputs) -> Float[Array, " acts"]:
        by_type = look_up(self.param("by_type", _zeros, (len(self.vocabulary.types), 2)), turn.type_ids).sum(1)
        by_mention = look_up(self.param("by_value", _zeros, (len(self.vocabulary.values),)), turn.value_vocab_ids)
        is_about = turn.about[:, None, :] == jnp.arange(1, by_mention.shape[-1] + 1)[:, None]
        by_value = jnp.where(is_about, by_mention[:, :, None], 0.0).sum((0, 1))
        # A bias starts well below a typical score. The clips keep a wild line-search step finite.
        weight, bias = jnp.clip(by_type + self.param("shared", _zeros, (2,)) + jnp.array([0.0, -5.0]), -20.0, 20.0).T
        return jnp.exp(jnp.clip(by_value, -20.0, 20.0)) * (jnp.exp(weight) * turn.scores + jnp.exp(bias))


class Prior(nn.Module):
    """Pr(a slot's goal is v) for each candidate v, given the vocabulary's ids. A goal's prior is their product.

    With `counts` it is equation 7, slot by slot: ε (the share of turns that have v) + (1 - ε) / (the number of values).
    Otherwise it is sigmoid(w + w_slot + w_v - 2) / (candidates + 1).
    """

    settings: LeeKimSettings
    vocabulary: LeeKimVocabulary

    @nn.compact
    def __call__(
        self, slot_ids: Int[Array, " slots"], value_ids: Int[Array, "slots candidates"]
    ) -> Float[Array, "slots candidates"]:
        if self.settings.prior == "counts":
            epsilon = nn.sigmoid(self.param("epsilon", _zeros, ()))
            sizes = look_up(jnp.array(self.vocabulary.slot_sizes, float), slot_ids, UNKNOWN + 1)
            uniform = 1.0 / jnp.where(sizes > 0, sizes, 100.0)
            return (
                epsilon * look_up(jnp.array(self.vocabulary.value_shares), value_ids) + (1 - epsilon) * uniform[:, None]
            )
        by_slot = self.param("by_slot", _zeros, (len(self.vocabulary.slots),))
        logits = self.param("shared", _zeros, ()) + look_up(by_slot, slot_ids, UNKNOWN + 1)[:, None]
        logits += look_up(self.param("by_value", _zeros, (len(self.vocabulary.values),)), value_ids)
        # However many values are split off, some prior stays with the rest.
        return nn.sigmoid(logits - 2.0) / (self.settings.candidates + 1)


class UnheardModel(nn.Module):
    """The odds that a slot's goal, if it is no value that a partition names, is some other value rather than unsaid.

    By Bayes' rule, odds' = odds exp(Σ_u f_u w · φ(u, slot, a)), where the off-list act has f = 1. The odds start each
    turn no lower than their prior, exp(w + w_slot - 2), since a slot that is unsaid can still be said.
    """

    settings: LeeKimSettings
    vocabulary: LeeKimVocabulary

    @nn.compact
    def __call__(self, odds: Float[Array, " slots"], turn: LeeKimInputs) -> Float[Array, " slots"]:
        by_slot = look_up(
            self.param("by_slot", _zeros, (len(self.vocabulary.slots),)), turn.slot_vocab_ids, UNKNOWN + 1
        )
        prior = jnp.exp(jnp.minimum(self.param("shared", _zeros, ()) + by_slot - 2.0, 20.0))
        by_act = look_up(self.param("by_pattern", _zeros, (len(self.vocabulary.slot_patterns),)), turn.slot_pattern_ids)
        ratio = jnp.exp(jnp.minimum((by_act.sum(-1) * turn.scores.at[-1].set(1.0)).sum(-1), 20.0))
        return jnp.where(turn.slot_vocab_ids == EMPTY, 0.0, jnp.minimum(jnp.maximum(odds, prior) * ratio, MOST_ODDS))


class PeepholeLstm(nn.Module):
    """Figure 2: a linear layer x = W_p φ that compresses the feature, then equations 9 to 14.

    i = sigmoid(W_i x + U_i y + V_i C + b_i)          f = sigmoid(W_f x + U_f y + V_f C + b_f)
    C' = i tanh(W_c x + U_c y + b_c) + f C            y' = sigmoid(W_o x + U_o y + V_o C' + b_o) tanh(C')
    """

    settings: LeeKimSettings
    vocabulary: LeeKimVocabulary

    @nn.compact
    def __call__(self, memory: Memory, feature_ids: Int[Array, "*inputs levels"]) -> Memory:
        """φ has a 1 at each of `feature_ids`, pattern * CLASSES + class. Their leading axes broadcast with memory's."""
        units, features = self.settings.units, CLASSES * len(self.vocabulary.patterns)
        compressing = self.param("compressing", nn.initializers.normal(0.3), (features, units))
        peep_input, peep_forget, peep_output = self.param("peepholes", _zeros, (3, units))
        from_input = nn.Dense(4 * units, name="from_input")(look_up(compressing, feature_ids, CLASSES).sum(-2))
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
    w_l starts at 0, so that the LSTM changes nothing until it has been trained.
    """

    settings: LeeKimSettings
    vocabulary: LeeKimVocabulary

    @nn.compact
    def __call__(
        self, turn: LeeKimInputs, consistency: Consistency, outputs: Float[Array, "histories inputs units"] | None
    ) -> Float[Array, "histories acts pieces"]:
        """`outputs` is the LSTM's y for each history and each of the turn's inputs."""
        settings, patterns = self.settings, len(self.vocabulary.patterns)
        by_class = look_up(self.param("direct", _small, (patterns, CLASSES)), turn.pattern_ids).sum(1)[None]
        if outputs is not None:
            by_input = outputs @ self.param("readout", _zeros, (settings.units,))
            by_class += by_input.at[:, turn.input_of].get(mode="clip")
        logits = of_class(by_class, consistency.user, consistency.system)
        if settings.consistency == "slot":
            table = self.param("direct_by_slot", _small, (len(self.vocabulary.slot_patterns), CLASSES + 1))
            weights = look_up(table, turn.slot_pattern_ids).sum(2)
            if_named = of_class(weights, consistency.user_by_slot, consistency.system_by_slot[:, None])
            logits += jnp.where(consistency.slot_is_open[:, None], weights[..., CLASSES:], if_named).sum(0)
        listed = (turn.scores > 0).at[-1].set(True)
        return jax.nn.softmax(jnp.where(listed[:, None], logits, -1e9), axis=1)


def _sigmoid(x: Array) -> Array:
    """Through tanh, which is quicker than exp and a division."""
    return 0.5 + 0.5 * jnp.tanh(0.5 * x)
