"""The dynamic tracker's update and loss."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float, Int, PRNGKeyArray

from jaxdst.dialog.ontology import METHODS
from jaxdst.encoding.layout import EMPTY, UNNAMED, EncodedLabel, EncodedTurn, Room
from jaxdst.encoding.report import Report
from jaxdst.encoding.vocabulary import Vocabulary
from jaxdst.models.dynamic.networks import Evidence, GoalNetwork, Goals, MethodNetwork, RequestNetwork, TurnNetwork
from jaxdst.models.model import Model, Params, Stage, report_of, right_places, room_of, with_row
from jaxdst.models.places import Admission, admit, first_numbers
from jaxdst.settings import DynamicSettings


class DynamicState(NamedTuple):
    goals: Goals
    requested: Float[Array, " requests"]
    method: Float[Array, " methods"]


class DynamicModel(Model[DynamicState]):
    """Slots have partitions of their own, and the joint goal is their product."""

    def __init__(self, settings: DynamicSettings, vocabulary: Vocabulary) -> None:
        self.settings = settings
        self.turn_network: nn.Module = TurnNetwork(settings, vocabulary)
        self.goal_network: nn.Module = GoalNetwork(settings, vocabulary)
        self.request_network: nn.Module = RequestNetwork(settings, vocabulary)
        self.method_network: nn.Module = MethodNetwork(settings)

    def init_params(self, key: PRNGKeyArray, turn: EncodedTurn) -> Params:
        state, keys, summary = self.init(room_of(turn)), jax.random.split(key, 4), jnp.zeros(self.settings.width)
        admission, goals = _admit(state.goals, turn)
        return {
            "turn": self.turn_network.init(keys[0], turn)["params"],
            "goal": self.goal_network.init(keys[1], goals, admission, turn, summary)["params"],
            "request": self.request_network.init(keys[2], state.requested, turn, summary)["params"],
            "method": self.method_network.init(keys[3], state.method, turn, summary, jnp.zeros(1))["params"],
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
        )
        return DynamicState(goals, jnp.zeros(room.requests), jnp.zeros(len(METHODS)).at[0].set(1.0))

    def step(self, params: Params, state: DynamicState, turn: EncodedTurn) -> tuple[DynamicState, Report]:
        admission, goals = _admit(state.goals, turn)
        summary = self.turn_network.apply({"params": params["turn"]}, turn)
        evidence, value_memory, slot_memory = self.goal_network.apply(
            {"params": params["goal"]}, goals, admission, turn, summary
        )
        before = goals
        goals = self._update(goals._replace(value_memory=value_memory, slot_memory=slot_memory), evidence)
        goals = with_row(state.goals, goals, turn.slot_ids != EMPTY)
        moved = jnp.maximum(goals.values - before.values, 0).sum(-1).max()[None]
        state = DynamicState(
            goals,
            self.request_network.apply({"params": params["request"]}, state.requested, turn, summary),
            self.method_network.apply(
                {"params": params["method"]}, state.method, turn, summary, jax.lax.stop_gradient(moved)
            ),
        )
        return state, _report(state)

    def loss(self, report: Report, label: EncodedLabel) -> Float[Array, ""]:
        """The L2 distance of the joint goal, and log losses."""
        X = self.settings.x.get
        right = right_places(report, label)
        said, held = label.said > 0, right.any(-1)
        unheard_is_right = jnp.where(said, ~held, label.open_world > 0) & ("unheard" not in self.settings.without)
        right_mass = (report.values * right).sum(-1) + ~said * report.unsaid
        likelihood = right_mass + unheard_is_right * report.unheard
        # In a track file, unheard mass is spread too thin to count, right or wrong.
        hit = jnp.where(said, right_mass, likelihood)
        squares = hit**2 + (report.values**2 * ~right).sum(-1) + said * report.unsaid**2
        joint_l2 = 1.0 - 2.0 * hit.prod() + squares.prod()
        goal_log = -jnp.where(said & ~held & ~unheard_is_right, 0.0, jnp.log(likelihood + 1e-6)).sum()
        request_log = -jnp.log(jnp.where(label.requested > 0, report.requested, 1.0 - report.requested) + 1e-6).sum()
        method_log = -(label.method * jnp.log(report.method + 1e-6)).sum()
        return label.has_goal * (X("l2", 0.0) * joint_l2 + X("log", 1.0) * goal_log) + X("aux", 1.0) * (
            label.has_requests * request_log + method_log
        )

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
            )
        ]

    def augment(self, turns: EncodedTurn, key: PRNGKeyArray) -> EncodedTurn:
        """Hides names and words at random, so that the model also learns to do without them."""
        if "dropout" in self.settings.without:
            return turns
        X = self.settings.x.get
        draws, used = (
            jax.random.uniform(
                key,
                (
                    *turns.restart.shape,
                    1
                    + sum(
                        getattr(turns, n)[0, 0].size
                        for n in ("slot_ids", "few_values", "request_ids", "value_ids", "word_ids", "neighbour_ids")
                    ),
                ),
            ),
            0,
        )

        def hidden(shape: tuple[int, ...], rate: float = self.settings.dropout) -> Array:
            nonlocal used
            size = math.prod(shape[2:])
            used += size
            return draws[:, : shape[1], used - size : used].reshape(shape) < rate

        def unnamed(ids: Array) -> Array:
            return jnp.where(hidden((len(ids), 1, ids.shape[-1]), X("slotdrop", 0.1)), jnp.minimum(ids, UNNAMED), ids)

        no_asr = hidden(turns.restart.shape, X("asrdrop", 0.05))

        def with_asr(array: Array) -> Array:
            return array * ~no_asr.reshape(*no_asr.shape, *[1] * (array.ndim - no_asr.ndim))

        return turns._replace(
            slot_ids=unnamed(turns.slot_ids),
            few_values=turns.few_values * ~hidden((len(turns.restart), 1, turns.few_values.shape[-1]), 0.2),
            request_ids=unnamed(turns.request_ids),
            value_ids=turns.value_ids * ~hidden(turns.value_ids.shape),
            word_ids=turns.word_ids * ~hidden(turns.word_ids.shape),
            word_weights=with_asr(turns.word_weights),
            cue_features=with_asr(turns.cue_features),
            request_cues=with_asr(turns.request_cues),
            neighbour_ids=with_asr(turns.neighbour_ids) * ~hidden(turns.neighbour_ids.shape),
        )

    def _update(self, goals: Goals, evidence: Evidence) -> Goals:
        """Equation 5, with the goal transition that equation 3 drops: b'(g') is the sum over g of b(g) w(g, g')."""
        stay, leave, arrive, rest = map(jnp.exp, evidence)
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
    return admission, goals._replace(
        numbers=admission.numbers,
        values=goals.values * ~admission.fresh,
        unheard=goals.unheard + (goals.values * admission.fresh).sum(-1),
        value_memory=goals.value_memory * ~admission.fresh[..., None],
    )


def _report(state: DynamicState) -> Report:
    numbers, values, unsaid, unheard, _, _ = state.goals
    return report_of(
        numbers=numbers, values=values, unsaid=unsaid, unheard=unheard, requested=state.requested, method=state.method
    )
