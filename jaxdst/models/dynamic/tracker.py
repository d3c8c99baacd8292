"""The dynamic tracker's update and loss."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float, Int, PRNGKeyArray

from jaxdst.dialog.ontology import METHODS
from jaxdst.encoding.layout import EMPTY, UNNAMED, EncodedLabel, EncodedTurn, Room, ValueFeature
from jaxdst.encoding.report import Report
from jaxdst.encoding.vocabulary import Vocabulary
from jaxdst.models.dynamic.goals import GoalNetwork, Goals, Moves
from jaxdst.models.dynamic.intents import MethodNetwork, RequestNetwork
from jaxdst.models.dynamic.layers import TurnNetwork
from jaxdst.models.model import Model, Params, Stage, call, report_of, right_places, room_of, with_row
from jaxdst.models.places import Admission, admit, first_numbers
from jaxdst.settings import DynamicSettings

_ADAM_EPSILON = 1e-3
"""Large, so that the weights of rare names move no faster than their evidence warrants."""


_DENIAL = 0.9
"""The share of its probability that a value loses when it is surely denied. Many corpora have too few to learn from."""
_FADING = 0.8


class DynamicState(NamedTuple):
    goals: Goals
    requested: Float[Array, " requests"]
    method: Float[Array, " methods"]


class DynamicModel(Model[DynamicState]):
    """Slots have partitions of their own, and the joint goal is their product."""

    def __init__(self, settings: DynamicSettings, vocabulary: Vocabulary) -> None:
        self.settings = settings
        self.turn_for_goals: nn.Module = TurnNetwork(settings)
        self.turn_for_intents: nn.Module = TurnNetwork(settings, faint_acts=True)
        self.goal_network: nn.Module = GoalNetwork(settings, vocabulary)
        self.request_network: nn.Module = RequestNetwork(settings, vocabulary)
        self.method_network: nn.Module = MethodNetwork(settings)

    def init_params(self, key: PRNGKeyArray, turn: EncodedTurn) -> Params:
        state, keys, summary = self.init(room_of(turn)), jax.random.split(key, 4), jnp.zeros(self.settings.width)
        admission, goals = _admit(state.goals, turn)
        return {
            "turn_for_goals": self.turn_for_goals.init(keys[0], turn)["params"],
            "turn_for_intents": self.turn_for_intents.init(keys[0], turn)["params"],
            "goal": self.goal_network.init(keys[1], goals, admission, turn, summary)["params"],
            "request": self.request_network.init(keys[2], state.requested, turn, summary)["params"],
            "method": self.method_network.init(keys[3], state.method, turn, summary)["params"],
        }

    def init(self, room: Room) -> DynamicState:
        slots, places, units = room.slots, self.settings.places, self.settings.units
        goals = Goals(
            first_numbers(slots, places),
            jnp.zeros((slots, places)),
            jnp.ones(slots),
            jnp.zeros(slots),
            jnp.zeros((slots, places, units)),
            jnp.zeros((slots, units)),
            jnp.ones(slots),
        )
        return DynamicState(goals, jnp.zeros(room.requests), jnp.zeros(len(METHODS)).at[0].set(1.0))

    def step(self, params: Params, state: DynamicState, turn: EncodedTurn) -> tuple[DynamicState, Report]:
        admission, goals = _admit(state.goals, turn)
        summary = call(self.turn_for_goals, params["turn_for_goals"], turn)
        moves, value_memory, slot_memory = call(self.goal_network, params["goal"], goals, admission, turn, summary)

        updated = self._update(goals._replace(value_memory=value_memory, slot_memory=slot_memory), moves)
        updated = _after_denials(updated, admission.by_place(turn.value_features))
        goals = with_row(state.goals, _faded(goals, updated, turn), turn.slot_ids != EMPTY)

        summary = call(self.turn_for_intents, params["turn_for_intents"], turn)
        state = DynamicState(
            goals,
            call(self.request_network, params["request"], state.requested, turn, summary),
            call(self.method_network, params["method"], state.method, turn, summary),
        )
        return state, _report(state)

    def loss(self, report: Report, label: EncodedLabel) -> Float[Array, ""]:
        """Minus the log likelihood of each slot's right values together, of each request, and of the method."""
        right = right_places(report, label)
        said, held = label.said > 0, right.any(-1)
        unheard_is_right = jnp.where(said, ~held, label.open_world > 0)
        likelihood = (report.values * right).sum(-1) + ~said * report.unsaid + unheard_is_right * report.unheard
        counts = held | ~said | ("unheard" not in self.settings.without)
        goal_log = -(counts * jnp.log(likelihood + 1e-6)).sum()
        request_log = -jnp.log(jnp.where(label.requested > 0, report.requested, 1.0 - report.requested) + 1e-6).sum()
        method_log = -(label.method * jnp.log(report.method + 1e-6)).sum()
        return label.has_goal * goal_log + label.has_requests * request_log + method_log

    def assign(
        self, params: Params, state: DynamicState, turn: EncodedTurn, row: Int[Array, ""]
    ) -> tuple[DynamicState, Report]:
        first = self.init(room_of(turn))
        told = self.step(params, first, turn)[0].goals
        certain = ((told.numbers == turn.numbers[:, :1]) & (told.numbers != EMPTY)).astype(told.values.dtype)
        told = told._replace(values=certain, unsaid=jnp.zeros_like(told.unsaid), unheard=jnp.zeros_like(told.unheard))
        goals = with_row(first.goals, told, certain.any(-1))
        state = state._replace(goals=with_row(state.goals, goals, jnp.arange(len(certain)) == row))
        return state, _report(state)

    def stages(self) -> list[Stage]:
        settings = self.settings
        return [
            Stage(
                settings.gradient,
                "adam",
                settings.epochs,
                settings.learning_rate,
                settings.gradient,
                weight_decay=settings.weight_decay,
                epsilon=_ADAM_EPSILON,
            )
        ]

    def augment(self, turns: EncodedTurn, key: PRNGKeyArray) -> EncodedTurn:
        """Hides names and words at random, so that the model also learns to do without them."""
        keys = iter(jax.random.split(key, 5))
        rows, rate = len(turns.restart), self.settings.dropout

        def kept(shape: tuple[int, ...], hidden_share: float) -> Array:
            return ~jax.random.bernoulli(next(keys), hidden_share, shape)

        # A slot's name and size are hidden for a whole row, as they would be for a whole conversation.
        named = kept((rows, 1, 1), rate / 3)
        turns = turns._replace(
            slot_ids=jnp.where(named, turns.slot_ids, jnp.minimum(turns.slot_ids, UNNAMED)),
            request_ids=jnp.where(named, turns.request_ids, jnp.minimum(turns.request_ids, UNNAMED)),
            few_values=turns.few_values * kept((rows, 1, 1), rate),
            system_acts=turns.system_acts * kept((*turns.restart.shape, 1), rate / 3),
            value_ids=turns.value_ids * kept(turns.value_ids.shape, rate),
        )
        if not self.settings.use_asr:
            return turns
        has_asr = kept((*turns.restart.shape, 1), rate / 6)
        return turns._replace(
            # A value that only the words brought up goes with them, or its mere presence would give it away.
            numbers=turns.numbers * (has_asr[..., None] | turns.value_features.any(-1)),
            value_signs=turns.value_signs * has_asr[..., None, None],
            request_signs=turns.request_signs * has_asr[..., None],
            cued_slots=turns.cued_slots * has_asr,
            cued_acts=turns.cued_acts * has_asr,
            speech=turns.speech * has_asr,
        )

    def _update(self, goals: Goals, moves: Moves) -> Goals:
        """Equation 5, with the goal transition that equation 3 drops: b'(g') is the sum over g of b(g) w(g, g')."""
        stay, leave, arrive, rest = map(jnp.exp, moves)
        if "transition" in self.settings.without:
            leave *= 0.0
        if "unheard" in self.settings.without:
            rest *= jnp.array([1.0, 0.0, 1.0, 0.0])
        leaving = goals.values * leave
        all_leaving = leaving.sum(-1)
        values = goals.values * stay + (goals.numbers != EMPTY) * (
            arrive[..., 0] * jnp.maximum(all_leaving[:, None] - leaving, 0.0)
            + arrive[..., 1] * goals.unsaid[:, None]
            + arrive[..., 2] * goals.unheard[:, None]
        )
        unsaid = goals.unsaid * rest[:, 0]
        unheard = goals.unsaid * rest[:, 1] + goals.unheard * rest[:, 2] + all_leaving * rest[:, 3]
        total = values.sum(-1) + unsaid + unheard
        return goals._replace(values=values / total[:, None], unsaid=unsaid / total, unheard=unheard / total)


def _admit(goals: Goals, turn: EncodedTurn) -> tuple[Admission, Goals]:
    """Finds places for the turn's values. One that loses its place folds into "unheard"."""
    admission = admit(goals.numbers, goals.values, turn.numbers)
    goals = _given_up(goals, admission.fresh)
    return admission, goals._replace(
        numbers=admission.numbers, value_memory=goals.value_memory * ~admission.fresh[..., None]
    )


def _given_up(goals: Goals, share: Float[Array, "slots places"]) -> Goals:
    """Moves a share of each value's probability to "unheard"."""
    lost = goals.values * share
    return goals._replace(values=goals.values - lost, unheard=goals.unheard + lost.sum(-1))


def _after_denials(goals: Goals, heard: Float[Array, "slots places features"]) -> Goals:
    """What a denied or negated value loses goes to the values given in the same turn, and the rest to "unheard"."""
    lost = goals.values * _DENIAL * (heard[..., ValueFeature.DENIED] + heard[..., ValueFeature.NEGATED])
    given, total = heard[..., ValueFeature.INFORMED] + heard[..., ValueFeature.AFFIRMED], lost.sum(-1)
    return goals._replace(
        values=goals.values - lost + given * total[:, None],
        unheard=goals.unheard + total * jnp.maximum(1.0 - given.sum(-1), 0.0),
    )


def _faded(before: Goals, after: Goals, turn: EncodedTurn) -> Goals:
    """Silence about a slot is evidence too, but only for a while: a long talk of other things must not wear it away."""
    brought_up = (turn.numbers != EMPTY).any(-1) | turn.slot_features.any(-1)
    recency = jnp.where(brought_up, 1.0, _FADING * before.recency)

    def blend(old: Array, new: Array) -> Array:
        return old + recency.reshape(-1, *[1] * (old.ndim - 1)) * (new - old)

    return jax.tree.map(blend, before, after)._replace(recency=recency)


def _report(state: DynamicState) -> Report:
    numbers, values, unsaid, unheard = state.goals[:4]
    return report_of(
        numbers=numbers, values=values, unsaid=unsaid, unheard=unheard, requested=state.requested, method=state.method
    )
