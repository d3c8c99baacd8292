"""The dynamic tracker's network for goals."""

from typing import NamedTuple

import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float

from jaxdst.encoding.layout import DONTCARE_NUMBER, UNNAMED, EncodedTurn, Sign
from jaxdst.encoding.layout import ValueFeature as Feature
from jaxdst.encoding.vocabulary import Vocabulary
from jaxdst.models.dynamic.layers import dense, log_weights, spread, with_spread, zeros
from jaxdst.models.model import look_up
from jaxdst.models.places import Admission
from jaxdst.settings import DynamicSettings

_NAME_UNITS = 8


Heard = Float[Array, "slots places events"]
ByPlace = Float[Array, "slots places"]


class Goals(NamedTuple):
    """Each slot's partitions: its held values, "unsaid", and "unheard" for every other value; and their histories.

    `recency` is 1 in a turn that brings the slot up, and fades with each turn that does not.
    """

    numbers: Float[Array, "slots places"]
    values: Float[Array, "slots places"]
    unsaid: Float[Array, " slots"]
    unheard: Float[Array, " slots"]
    value_memory: Float[Array, "slots places units"]
    slot_memory: Float[Array, "slots units"]
    recency: Float[Array, " slots"]


class Moves(NamedTuple):
    """The log weight of each way that a goal can go in a turn: its probability times the likelihood of what was heard.

    Attributes:
        stay: A held value stays the goal.
        leave: A held value is given up.
        arrive: A held value is taken up, coming from another held value, from unsaid and from unheard.
        rest: Unsaid stays; unsaid becomes unheard; unheard stays; a value given up becomes unheard.
    """

    stay: Float[Array, "slots places"]
    leave: Float[Array, "slots places"]
    arrive: Float[Array, "slots places 3"]
    rest: Float[Array, "slots 4"]


class GoalNetwork(nn.Module):
    """One network, tied across slots and values. It gives the moves, and the next value and slot memories."""

    settings: DynamicSettings
    vocabulary: Vocabulary

    @nn.compact
    def __call__(
        self, goals: Goals, admission: Admission, turn: EncodedTurn, summary: Float[Array, " width"]
    ) -> tuple[Moves, Float[Array, "slots places units"], Float[Array, "slots units"]]:
        heard = admission.by_place(self._events(turn))
        given = heard[..., Feature.INFORMED] + heard[..., Feature.AFFIRMED]
        context = self._slot_layer(goals, heard, given, turn, summary)
        hidden = self._value_layers(goals, heard, given, turn, admission, context)
        of_value, value_memory = _remember(goals.value_memory, hidden, 5, "value_out")
        of_slot, slot_memory = _remember(goals.slot_memory, context, 4, "slot_out")

        # The outputs correct the focus rule, by which a value arrives with its evidence and stays with what is left.
        left = jnp.maximum(1.0 - given.sum(-1, keepdims=True), 0.0) + 0.02

        moves = Moves(
            stay=jnp.log(left + given) + of_value[..., 0],
            leave=of_value[..., 1],
            arrive=jnp.log(given + _spoken(heard) + 0.003)[..., None] + of_value[..., 2:],
            rest=jnp.log(left) + jnp.array([0.0, -4.0, 0.0, -4.0]) + of_slot,
        )
        if "memory" in self.settings.without:
            return moves, goals.value_memory, goals.slot_memory
        return moves, value_memory, slot_memory

    def _events(self, turn: EncodedTurn) -> Float[Array, "slots mentions events"]:
        without = self.settings.without
        used = [feature < Feature.CONFIRMING or "system_values" not in without for feature in Feature]
        used[Feature.DENIED] = False  # The update applies denials itself.
        used[Feature.IMPLYING] &= "impl-conf" in self.vocabulary.system_acts
        events = turn.value_features * jnp.array(used)
        return jnp.concatenate([events, with_spread(turn.value_signs)], -1) if self.settings.use_asr else events

    def _slot_layer(
        self, goals: Goals, heard: Heard, given: ByPlace, turn: EncodedTurn, summary: Float[Array, " width"]
    ) -> Float[Array, "slots width"]:
        unlisted = jnp.full_like(turn.few_values, 1.0 - turn.methods.sum())  # Every hypothesis counts for one method.
        events = [
            turn.slot_features,
            jnp.column_stack([turn.few_values, unlisted]),
            heard.max(1),
            (goals.values[..., None] * heard).sum(1),
        ]
        if self.settings.use_asr:
            events.append(with_spread(turn.cued_slots[:, None]))
        masses = jnp.column_stack([given.sum(-1), goals.unsaid, goals.unheard, goals.values.max(-1)])
        layer = summary + dense(self.settings.width, events, [with_spread(masses), goals.slot_memory], "of_slot")
        names = self.param("slots", zeros, (len(self.vocabulary.slots), self.settings.width))
        return nn.relu(layer + look_up(names, turn.slot_ids, UNNAMED + 1))

    def _value_layers(
        self,
        goals: Goals,
        heard: Heard,
        given: ByPlace,
        turn: EncodedTurn,
        admission: Admission,
        context: Float[Array, "slots width"],
    ) -> Float[Array, "slots places width"]:
        width = self.settings.width
        standing = [
            given,
            spread(given),
            given - given.max(-1, keepdims=True),
            given / (given.sum(-1, keepdims=True) + 1e-3),
            goals.values,
            spread(goals.values),
            goals.values - goals.values.max(-1, keepdims=True),
            admission.fresh,
            admission.numbers == DONTCARE_NUMBER,
        ]
        if self.settings.use_asr:
            either = given + _spoken(heard)
            standing += [either - either.max(-1, keepdims=True), _spoken(heard) - _spoken(heard).max(-1, keepdims=True)]
        layer = dense(width, [heard], [jnp.stack(standing, -1), goals.value_memory], "of_value")
        layer += nn.Dense(width, use_bias=False, name="of_context")(context)[:, None]
        if self.vocabulary.values:
            names = self.param("values", zeros, (len(self.vocabulary.values), _NAME_UNITS))
            value_ids = admission.by_place(turn.value_ids[..., None])[..., 0]
            layer += nn.Dense(width, use_bias=False, name="of_name")(look_up(names, value_ids))
        return nn.relu(nn.Dense(width, name="hidden")(nn.relu(layer)))


def _spoken(heard: Heard) -> ByPlace:
    """One figure for how strongly the words point to each value; 0 for a model that reads none."""
    signs = heard[..., len(Feature) : len(Feature) + len(Sign)]
    return (signs[..., : Sign.INSIDE].sum(-1) / 4) + signs[..., Sign.CUED :].sum(-1)


def _remember(
    memory: Float[Array, "... units"], hidden: Float[Array, "... width"], outputs: int, name: str
) -> tuple[Float[Array, "... outputs"], Float[Array, "... units"]]:
    """`outputs` corrections, and a gated update of `memory`, which `hidden` has seen."""
    units = memory.shape[-1]
    gate, proposal = jnp.split(jnp.tanh(nn.Dense(2 * units, name=f"{name}_memory")(hidden)), 2, -1)
    return log_weights(hidden, outputs, name), memory + (0.5 + 0.5 * gate) * (proposal - memory)
