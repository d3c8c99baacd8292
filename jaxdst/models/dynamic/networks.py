"""The component models of the dynamic tracker.

Weights that read a name, a word or a kind of event start at zero, so whatever training never shows has no effect.
"""

from typing import NamedTuple

import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float

from jaxdst.dialog.ontology import METHODS
from jaxdst.encoding.layout import DONTCARE_NUMBER, EMPTY, UNNAMED, CueFeature, EncodedTurn, RequestFeature
from jaxdst.encoding.layout import ValueFeature as Feature
from jaxdst.encoding.vocabulary import Vocabulary
from jaxdst.models.model import look_up
from jaxdst.models.places import Admission
from jaxdst.settings import DynamicSettings

_zeros = nn.initializers.zeros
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


class TurnNetwork(nn.Module):
    """Sums a turn up for another network, from its act types and words. A low `word_scale` slows their learning."""

    settings: DynamicSettings
    vocabulary: Vocabulary
    word_scale: float

    @nn.compact
    def __call__(self, turn: EncodedTurn) -> Float[Array, " width"]:
        width, system_acts = self.settings.width, jnp.minimum(turn.system_acts, 1.0)
        summary = turn.user_acts @ self.param("user_acts", _zeros, (len(turn.user_acts), width))
        summary += system_acts @ self.param("system_acts", _zeros, (len(system_acts), width))
        if self.settings.use_asr:
            summary += (turn.word_weights[0] > 0) * self.param("has_words", _zeros, (width,))
        if self.settings.use_asr and "words" not in self.settings.without:
            words = look_up(self.param("words", _zeros, (len(self.vocabulary.words), width)), turn.word_ids)
            summary += self.word_scale * (turn.word_weights[:, None] * words).sum(0)
        return summary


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
        if not self.settings.use_asr:
            return events
        used = [("cues" if cue == CueFeature.CUE else "matches") not in without for cue in CueFeature]
        cues = turn.cue_features * jnp.array(used * 2)
        return jnp.concatenate([events, cues, _spread(cues[..., len(CueFeature) :])], -1)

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
        masses = jnp.column_stack([given.sum(-1), goals.unsaid, goals.unheard, goals.values.max(-1)])
        layer = summary + _dense(self.settings.width, events, [masses, _spread(masses), goals.slot_memory], "of_slot")
        names = self.param("slots", _zeros, (len(self.vocabulary.slots), self.settings.width))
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
            _spread(given),
            given - given.max(-1, keepdims=True),
            given / (given.sum(-1, keepdims=True) + 1e-3),
            goals.values,
            _spread(goals.values),
            goals.values - goals.values.max(-1, keepdims=True),
            admission.fresh,
            admission.numbers == DONTCARE_NUMBER,
        ]
        if self.settings.use_asr:
            either = given + _spoken(heard)
            standing += [either - either.max(-1, keepdims=True), _spoken(heard) - _spoken(heard).max(-1, keepdims=True)]
        layer = _dense(width, [heard], [jnp.stack(standing, -1), goals.value_memory], "of_value")
        layer += nn.Dense(width, use_bias=False, name="of_context")(context)[:, None]
        if self.vocabulary.values:
            names = self.param("values", _zeros, (len(self.vocabulary.values), _NAME_UNITS))
            value_ids = admission.by_place(turn.value_ids[..., None])[..., 0]
            layer += nn.Dense(width, use_bias=False, name="of_name")(look_up(names, value_ids))
        return nn.relu(nn.Dense(width, name="hidden")(nn.relu(layer)))


class RequestNetwork(nn.Module):
    """The probability that each slot is being asked for. With zero outputs, it is the turn's evidence."""

    settings: DynamicSettings
    vocabulary: Vocabulary

    @nn.compact
    def __call__(
        self, before: Float[Array, " requests"], turn: EncodedTurn, summary: Float[Array, " width"]
    ) -> Float[Array, " requests"]:
        width, asked = self.settings.width, turn.request_features[:, RequestFeature.REQUESTED]
        standing = jnp.column_stack([asked, before, asked.sum() - asked, before.sum() - before])
        events = [turn.request_features, turn.request_cues.reshape(len(asked), -1)]
        layer = _dense(width, events, [standing, _spread(jnp.maximum(standing, 0.0))], "of_request")
        layer += nn.Dense(width, use_bias=False, name="of_turn")(summary)
        layer += look_up(
            self.param("requests", _zeros, (len(self.vocabulary.requests), width)), turn.request_ids, UNNAMED + 1
        )
        correction = nn.Dense(1, kernel_init=_zeros, name="out")(nn.relu(layer))[:, 0]
        odds = (asked + 2e-3) / (jnp.maximum(1.0 - asked, 0.0) + 2e-3)
        return nn.sigmoid(jnp.log(odds) + correction) * (turn.request_ids != EMPTY)


class MethodNetwork(nn.Module):
    """The distribution over methods: a turn shows one, or shows `none` and leaves the last in force."""

    settings: DynamicSettings

    @nn.compact
    def __call__(
        self, before: Float[Array, " methods"], turn: EncodedTurn, summary: Float[Array, " width"]
    ) -> Float[Array, " methods"]:
        layer = _dense(self.settings.width, [turn.methods, _spread(turn.methods)], [before, summary], "of_turn")
        heard = turn.methods.at[0].add(jnp.maximum(1.0 - turn.methods.sum(), 0.0))
        shown = nn.softmax(
            jnp.log(heard + 2e-3) + nn.Dense(len(METHODS), kernel_init=_zeros, name="out")(nn.relu(layer))
        )
        return shown.at[0].set(0.0) + shown[0] * before


def _spoken(heard: Heard) -> ByPlace:
    """One figure for how strongly the words point to each value; 0 for a model that reads none."""
    cues = heard[..., len(Feature) : len(Feature) + 2 * len(CueFeature)]
    return (
        cues[..., CueFeature.MATCH :: len(CueFeature)].sum(-1) / 4
        + cues[..., CueFeature.CUE :: len(CueFeature)].sum(-1) / 4
    )


def _dense(
    width: int, events: list[Float[Array, "... _"]], others: list[Float[Array, "... _"]], name: str
) -> Float[Array, "... width"]:
    """One layer over both kinds of input, whose weights for `events` start at zero."""
    first_other = sum(event.shape[-1] for event in events)

    def kernel_init(key: Array, shape: tuple[int, ...], dtype: jnp.dtype) -> Array:
        return nn.initializers.lecun_normal()(key, shape, dtype).at[:first_other].set(0.0)

    return nn.Dense(width, kernel_init=kernel_init, name=name)(jnp.concatenate([*events, *others], -1))


def _remember(
    memory: Float[Array, "... units"], hidden: Float[Array, "... width"], outputs: int, name: str
) -> tuple[Float[Array, "... outputs"], Float[Array, "... units"]]:
    """`outputs` bounded numbers that start at zero, and a gated update of `memory`, which `hidden` has seen."""
    units = memory.shape[-1]
    gate, proposal = jnp.split(jnp.tanh(nn.Dense(2 * units, name=f"{name}_memory")(hidden)), 2, -1)
    numbers = nn.Dense(outputs, kernel_init=_zeros, name=name)(hidden)
    return 12.0 * jnp.tanh(numbers / 12.0), memory + (0.5 + 0.5 * gate) * (proposal - memory)


def _spread(probability: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
    """A log scale on which small probabilities differ, from 0 to about 1."""
    return jnp.log1p(probability * 1e3) / 7.0
