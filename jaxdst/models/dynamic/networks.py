"""The component models of the dynamic tracker. Weights that belong to a name start at zero."""

from typing import NamedTuple

import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float

from jaxdst.dialog.ontology import METHODS
from jaxdst.encoding.layout import DONTCARE_NUMBER, EMPTY, UNNAMED, EncodedTurn, RequestFeature
from jaxdst.encoding.layout import ValueFeature as Feature
from jaxdst.encoding.vocabulary import Vocabulary
from jaxdst.models.model import look_up
from jaxdst.models.places import Admission
from jaxdst.settings import DynamicSettings

_zeros = nn.initializers.zeros


class Goals(NamedTuple):
    """Each slot's partitions: its held values, "unsaid", and "unheard" for every other value; and their histories."""

    numbers: Float[Array, "slots places"]
    values: Float[Array, "slots places"]
    unsaid: Float[Array, " slots"]
    unheard: Float[Array, " slots"]
    value_memory: Float[Array, "slots places units"]
    slot_memory: Float[Array, "slots units"]


class Evidence(NamedTuple):
    """One turn's factors, each a probability of the goal's next move times the likelihood of what was heard, in logs.

    Attributes:
        stay: A held value stays the goal.
        leave: A held value is given up.
        arrive: A held value is taken up, coming from another held value, from unsaid and from unheard.
        rest: Unsaid stays; unsaid becomes unheard; unheard stays; a held value becomes unheard.
    """

    stay: Float[Array, "slots places"]
    leave: Float[Array, "slots places"]
    arrive: Float[Array, "slots places 3"]
    rest: Float[Array, "slots 4"]


class TurnNetwork(nn.Module):
    """Sums a turn up for the other networks, from its act types and words."""

    settings: DynamicSettings
    vocabulary: Vocabulary

    @nn.compact
    def __call__(self, turn: EncodedTurn) -> Float[Array, " width"]:
        width = self.settings.width
        summary = turn.user_acts @ self.param("user_acts", _zeros, (len(turn.user_acts), width))
        summary += jnp.minimum(turn.system_acts, 1.0) @ self.param(
            "system_acts", _zeros, (len(turn.system_acts), width)
        )
        if turn.word_ids.size:
            summary += (turn.word_weights[0] > 0) * self.param("has_words", _zeros, (width,))
        if turn.word_ids.size and "words" not in self.settings.without:
            words = look_up(self.param("words", _zeros, (len(self.vocabulary.words), width)), turn.word_ids)
            summary += self.settings.x.get("word_scale", 0.3) * (turn.word_weights[:, None] * words).sum(0)
        return summary


class GoalNetwork(nn.Module):
    """One network, tied across slots and values."""

    settings: DynamicSettings
    vocabulary: Vocabulary

    @nn.compact
    def __call__(
        self, goals: Goals, admission: Admission, turn: EncodedTurn, summary: Float[Array, " width"]
    ) -> tuple[Evidence, Float[Array, "slots places units"], Float[Array, "slots units"]]:
        settings, vocabulary, without = self.settings, self.vocabulary, self.settings.without
        X = settings.x.get
        width, units = settings.width, settings.units
        held = admission.numbers != EMPTY
        features = jnp.concatenate(
            [
                turn.value_features,
                turn.value_ids[..., None],
                turn.cue_features.reshape(*turn.numbers.shape, -1),
                turn.neighbour_ids.reshape(*turn.numbers.shape, -1),
            ],
            -1,
        )
        heard, value_ids, cues, neighbours = jnp.split(
            admission.by_place(features),
            [len(Feature), len(Feature) + 1, len(Feature) + 1 + turn.cue_features.size // turn.numbers.size],
            -1,
        )
        if cues.size:
            cues *= jnp.array(
                ["matches" not in without, "cues" not in without, X("near", 1), "matches" not in without] * 2, float
            )
            strong = cues[..., 1] + cues[..., 5]
            cues = jnp.concatenate(
                [cues, _log(cues[..., 4:6]), (strong - strong.max(-1, keepdims=True))[..., None]], -1
            )
        if "impl-conf" not in vocabulary.system_acts:
            heard *= jnp.arange(len(Feature)) != Feature.IMPLYING
        if "system_values" in without:
            heard *= jnp.arange(len(Feature)) < Feature.CONFIRMING
        given = heard[..., Feature.INFORMED] + heard[..., Feature.AFFIRMED]
        slot_given = given.sum(-1)
        slot_heard = jnp.concatenate([heard, cues], -1).max(1)
        likeliest = goals.values.max(-1)

        of_slot = [
            turn.slot_features,
            turn.few_values * X("few", 1),
            slot_heard,
            slot_given,
            _log(slot_given),
            goals.unsaid,
            goals.unheard,
            _log(goals.unsaid),
            _log(goals.unheard),
            likeliest,
        ]
        if "coupling" not in without:
            asked = turn.slot_features[:, 0]
            own = jnp.column_stack(
                [
                    given.max(-1),
                    asked,
                    slot_heard[:, Feature.CONFIRMING],
                    slot_heard[:, Feature.REFUSING],
                    slot_heard[:, Feature.NEGATED],
                ]
            )
            of_slot.append(jnp.minimum(own.sum(0) - own, 2.0))
        of_slot.append((goals.values[..., None] * heard).sum(1))
        context = summary + nn.Dense(width, name="of_slot")(jnp.column_stack([*of_slot, goals.slot_memory]))
        context += look_up(self.param("slots", _zeros, (len(vocabulary.slots), width)), turn.slot_ids, UNNAMED + 1)
        context = nn.relu(context)

        scalars = [
            _log(given),
            given - given.max(-1, keepdims=True),
            given / (slot_given[:, None] + 1e-3),
            goals.values,
            _log(goals.values),
            goals.values - likeliest[:, None],
            admission.fresh,
            admission.numbers == DONTCARE_NUMBER,
        ]
        of_value = jnp.concatenate([heard, cues, jnp.stack(scalars, -1), goals.value_memory], -1)
        hidden = (
            nn.Dense(width, name="of_value")(of_value)
            + nn.Dense(width, use_bias=False, name="context")(context)[:, None]
        )
        if vocabulary.values:
            by_name = look_up(
                self.param("values", _zeros, (len(vocabulary.values), int(X("vdim", 8)))), value_ids[..., 0]
            )
            hidden += nn.Dense(width, use_bias=False, name="of_name")(by_name) * X("vscale", 1.0)
        if neighbours.size and "words" not in without and X("nb", 1):
            for side in range(2):
                hidden += X("word_scale", 0.3) * look_up(
                    self.param(f"neighbours_{side}", _zeros, (len(vocabulary.words), width)), neighbours[..., side]
                )
        hidden = nn.relu(hidden) * held[..., None]

        slot_hidden = context
        if "pooling" not in without:
            pooled = jnp.concatenate(
                [(goals.values[..., None] * hidden).sum(1), (given[..., None] * hidden).sum(1), context], -1
            )
            slot_hidden = nn.relu(nn.Dense(width, name="pooled")(pooled))
        if X("deep", 1):
            hidden = nn.relu(
                nn.Dense(width, name="deep")(hidden)
                + nn.Dense(width, use_bias=False, name="back")(slot_hidden)[:, None]
            )

        value_out, value_memory = _remember(goals.value_memory, hidden, 5, "value")
        slot_out, slot_memory = _remember(goals.slot_memory, slot_hidden, 4, "slot")
        if "memory" in without:
            value_memory, slot_memory = goals.value_memory, goals.slot_memory

        # With zero outputs these are the focus rule: a value arrives with its evidence, and stays with what is left.
        quiet = jnp.log(jnp.maximum(1.0 - slot_given, 0.0) + X("floor", 0.02))
        support = given + (cues[..., jnp.array([0, 1, 4, 5])].mean(-1) if cues.size else 0.0)
        arrive = jnp.log(support + X("afloor", 0.003))[..., None] + value_out[..., 2:]
        stay = jnp.log(jnp.maximum(1.0 - slot_given[:, None], 0.0) + given + X("floor", 0.02)) + value_out[..., 0]
        rest = slot_out + jnp.stack([quiet, quiet - 4.0, quiet, quiet - 4.0], -1)
        return Evidence(stay, value_out[..., 1], arrive, rest), value_memory, slot_memory


class RequestNetwork(nn.Module):
    """The probability that each slot is being asked for: a request is new, or stands from an earlier turn."""

    settings: DynamicSettings
    vocabulary: Vocabulary

    @nn.compact
    def __call__(
        self, before: Float[Array, " requests"], turn: EncodedTurn, summary: Float[Array, " width"]
    ) -> Float[Array, " requests"]:
        width = self.settings.width // 2
        asked, answered = (
            turn.request_features[:, RequestFeature.REQUESTED],
            turn.request_features[:, RequestFeature.ANSWERED],
        )
        inputs = [
            asked,
            _log(asked),
            answered,
            before,
            _log(before),
            asked.sum() - asked,
            before.sum() - before,
            answered.max() + 0 * asked,
        ]
        hidden = nn.Dense(width)(jnp.column_stack([*inputs, turn.request_cues.reshape(len(asked), -1)])) + nn.Dense(
            width, use_bias=False
        )(summary)
        hidden += look_up(
            self.param("requests", _zeros, (len(self.vocabulary.requests), width)), turn.request_ids, UNNAMED + 1
        )
        new, stands = nn.Dense(2, kernel_init=_zeros)(nn.relu(hidden)).T
        standing = before * nn.sigmoid(stands + 4.0 - 8.0 * answered)
        arriving = nn.sigmoid(new + jnp.log(asked + 2e-3) - jnp.log(jnp.maximum(1.0 - asked, 0.0) + 2e-3))
        return (standing + (1.0 - standing) * arriving) * (turn.request_ids != EMPTY)


class MethodNetwork(nn.Module):
    """The distribution over methods: a turn shows one, or shows `none` and leaves the last in force."""

    settings: DynamicSettings

    @nn.compact
    def __call__(
        self, before: Float[Array, " methods"], turn: EncodedTurn, summary: Float[Array, " width"], moved
    ) -> Float[Array, " methods"]:
        inputs = jnp.concatenate([turn.methods, _log(turn.methods), before, moved])
        hidden = nn.relu(nn.Dense(self.settings.width)(inputs) + nn.Dense(self.settings.width, use_bias=False)(summary))
        heard = turn.methods.at[0].add(jnp.maximum(1.0 - turn.methods.sum(), 0.0))
        shown = nn.softmax(jnp.log(heard + 2e-3) + nn.Dense(len(METHODS), kernel_init=_zeros)(hidden))
        return shown.at[0].set(0.0) + shown[0] * before


def _remember(memory: Array, hidden: Array, outputs: int, name: str) -> tuple[Array, Array]:
    """A gated update of `memory` from `hidden`, which has seen it, and `outputs` more numbers that start at zero."""
    units = memory.shape[-1]

    def kernel_init(key: Array, shape: tuple[int, ...], dtype: jnp.dtype) -> Array:
        return nn.initializers.lecun_normal()(key, shape, dtype) * (jnp.arange(shape[-1]) < 2 * units)

    layer = nn.Dense(2 * units + outputs, kernel_init=kernel_init, name=f"{name}_out")(hidden)
    gate, proposal = 0.5 + 0.5 * jnp.tanh(layer[..., :units] - 0.5), jnp.tanh(layer[..., units : 2 * units])
    return 12.0 * jnp.tanh(layer[..., 2 * units :] / 12.0), memory + gate * (proposal - memory)


def _log(probability: Array) -> Array:
    """Spreads small probabilities out, from 0 to about 1."""
    return jnp.log1p(probability * 1e3) / 7.0
