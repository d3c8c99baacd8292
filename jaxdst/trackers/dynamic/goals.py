"""The dynamic tracker's network for goals."""

from typing import NamedTuple

import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float

from jaxdst.features.act_block import given
from jaxdst.features.acts import ValueFeature
from jaxdst.features.symbols import DONTCARE_ID, EMPTY
from jaxdst.features.vocabulary import UNKNOWN
from jaxdst.features.words.targets import WordEvidence
from jaxdst.filtering.candidates import Admission
from jaxdst.filtering.model import look_up
from jaxdst.trackers.dynamic.answers import Evidence
from jaxdst.trackers.dynamic.inputs import DynamicInputs
from jaxdst.trackers.dynamic.layers import dense, log_weights, spread, with_spread, zeros
from jaxdst.trackers.dynamic.settings import DynamicSettings, DynamicVocabulary
from jaxdst.trackers.dynamic.update import ByCandidate, GoalBelief, Transition

_NAME_UNITS = 8
_FEW_VALUES = 12
# An untrained model's least weights, which keep a goal possible whatever the SLU says.
_LEAST_STAY, _LEAST_ARRIVAL = 0.02, 0.003

Heard = Float[Array, "slots candidates events"]


class GoalMemory(NamedTuple):
    """The recurrent summary of the dialog so far, for each candidate and each slot."""

    values: Float[Array, "slots candidates units"]
    slots: Float[Array, "slots units"]


class GoalNetwork(nn.Module):
    """One network, tied across slots and values. It gives a turn's transition, and the next memory."""

    settings: DynamicSettings
    vocabulary: DynamicVocabulary

    @nn.compact
    def __call__(
        self,
        belief: GoalBelief,
        memory: GoalMemory,
        admission: Admission,
        evidence: Evidence,
        turn: DynamicInputs,
        summary: Float[Array, " width"],
    ) -> tuple[Transition, GoalMemory]:
        heard = self._events(evidence, admission, turn)
        context = self._slot_layer(belief, memory, heard, evidence, turn, summary)
        hidden = self._value_layers(belief, memory, heard, evidence, turn, admission, context)
        of_value, value_memory = _remember(memory.values, hidden, 5, "value_out")
        of_slot, slot_memory = _remember(memory.slots, context, 4, "slot_out")
        transition = self._corrected_focus_rule(
            heard, evidence.possible, admission, jnp.exp(of_value), jnp.exp(of_slot)
        )
        return transition, GoalMemory(value_memory, slot_memory)

    def _corrected_focus_rule(
        self,
        heard: Heard,
        possible: ByCandidate,
        admission: Admission,
        of_value: Float[Array, "slots candidates 5"],
        of_slot: Float[Array, "slots 4"],
    ) -> Transition:
        """By the focus rule, a value arrives with its evidence and stays with what the slot's evidence leaves of 1."""
        informed = given(heard)
        left = jnp.maximum(1.0 - informed.sum(-1), 0.0) + _LEAST_STAY
        arrival = (informed + _spoken(heard) + _LEAST_ARRIVAL * possible) * (admission.value_ids != EMPTY)
        missed = left * self.settings.unheard_weight
        return Transition(
            stay=(left[:, None] + informed) * of_value[..., 0],
            leave=self.settings.change_weight * of_value[..., 1],
            from_value=arrival * of_value[..., 2],
            from_unsaid=arrival * of_value[..., 3],
            from_unheard=arrival * of_value[..., 4],
            unsaid_stays=left * of_slot[:, 0],
            unsaid_to_unheard=missed * of_slot[:, 1],
            unheard_stays=left * of_slot[:, 2],
            value_to_unheard=missed * of_slot[:, 3],
        )

    def _events(self, evidence: Evidence, admission: Admission, turn: DynamicInputs) -> Heard:
        used = [True] * len(ValueFeature)
        used[ValueFeature.DENIED] = False  # Denial is a factor of its own.
        used[ValueFeature.IMPLYING] = "impl-conf" in self.vocabulary.system_acts
        events = evidence.acts * jnp.array(used)
        if not self.settings.use_asr:
            return events
        return jnp.concatenate([events, with_spread(admission.by_candidate(turn.value_evidence))], -1)

    def _slot_layer(
        self,
        belief: GoalBelief,
        memory: GoalMemory,
        heard: Heard,
        evidence: Evidence,
        turn: DynamicInputs,
        summary: Float[Array, " width"],
    ) -> Float[Array, "slots width"]:
        few_values = jnp.sign(turn.listed_values) * jnp.where(turn.listed_values <= _FEW_VALUES, 1.0, -1.0)
        off_list = jnp.full_like(few_values, 1.0 - turn.methods.sum())  # Every hypothesis counts for one method.
        events = [
            turn.slot_features,
            jnp.column_stack([few_values, off_list]),
            heard.max(1),
            (belief.values[..., None] * heard).sum(1),
        ]
        if self.settings.use_asr:
            events.append(with_spread(turn.slots_by_ngrams[:, None]))
        masses = jnp.column_stack([given(heard).sum(-1), belief.unsaid, belief.unheard, belief.values.max(-1)])
        layer = summary + dense(self.settings.width, events, [with_spread(masses), memory.slots], "of_slot")
        layer += nn.Dense(self.settings.width, use_bias=False, kernel_init=zeros, name="of_slot_standing")(
            evidence.context.max(1)
        )
        names = self.param("slots", zeros, (len(self.vocabulary.slots), self.settings.width))
        return nn.relu(layer + look_up(names, turn.slot_vocab_ids, UNKNOWN + 1))

    def _value_layers(
        self,
        belief: GoalBelief,
        memory: GoalMemory,
        heard: Heard,
        evidence: Evidence,
        turn: DynamicInputs,
        admission: Admission,
        context: Float[Array, "slots width"],
    ) -> Float[Array, "slots candidates width"]:
        width, informed = self.settings.width, given(heard)
        standing = [
            informed,
            spread(informed),
            _behind_best(informed),
            informed / (informed.sum(-1, keepdims=True) + 1e-3),
            belief.values,
            spread(belief.values),
            _behind_best(belief.values),
            admission.fresh,
            admission.value_ids == DONTCARE_ID,
        ]
        if self.settings.use_asr:
            standing += [_behind_best(informed + _spoken(heard)), _behind_best(_spoken(heard))]
        layer = dense(width, [heard], [jnp.stack(standing, -1), memory.values], "of_value")
        layer += nn.Dense(width, use_bias=False, name="of_context")(context)[:, None]
        layer += nn.Dense(width, use_bias=False, kernel_init=zeros, name="of_value_standing")(evidence.context)
        if self.vocabulary.values:
            names = self.param("values", zeros, (len(self.vocabulary.values), _NAME_UNITS))
            named = look_up(names, admission.by_candidate(turn.value_vocab_ids))
            layer += nn.Dense(width, use_bias=False, name="of_name")(named)
        return nn.relu(nn.Dense(width, name="hidden")(nn.relu(layer)))


def _behind_best(scores: ByCandidate) -> ByCandidate:
    return scores - scores.max(-1, keepdims=True)


def _spoken(heard: Heard) -> ByCandidate:
    """One figure for how strongly the words point to each value; 0 for a model that reads none."""
    evidence = heard[..., len(ValueFeature) : len(ValueFeature) + len(WordEvidence)]
    return evidence[..., : WordEvidence.INSIDE].sum(-1) / 4 + evidence[..., WordEvidence.NGRAMS :].sum(-1)


def _remember(
    memory: Float[Array, "... units"], hidden: Float[Array, "... width"], outputs: int, name: str
) -> tuple[Float[Array, "... outputs"], Float[Array, "... units"]]:
    """`outputs` log corrections, and a gated update of `memory`, which `hidden` has seen."""
    units = memory.shape[-1]
    gate, proposal = jnp.split(jnp.tanh(nn.Dense(2 * units, name=f"{name}_memory")(hidden)), 2, -1)
    return log_weights(hidden, outputs, name), memory + (0.5 + 0.5 * gate) * (proposal - memory)
