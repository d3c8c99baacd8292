"""One turn of the dynamic tracker: admit its values, ask the networks for the factors, and update."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from jaxdst.dialog.ontology import METHODS
from jaxdst.features.symbols import EMPTY
from jaxdst.features.turn import Capacity, capacity_of
from jaxdst.filtering.candidates import Admission, admit, first_candidates
from jaxdst.filtering.model import Model, Params, call, init_params_of, is_mentioned, with_rows
from jaxdst.filtering.posterior import Posterior
from jaxdst.trackers.dynamic.answers import Evidence, Standing, denial_of, evidence_of, next_standing, spoke_of_values
from jaxdst.trackers.dynamic.goals import GoalMemory, GoalNetwork
from jaxdst.trackers.dynamic.inputs import DynamicInputs, with_dropout
from jaxdst.trackers.dynamic.intents import MethodNetwork, RequestNetwork
from jaxdst.trackers.dynamic.layers import TurnNetwork
from jaxdst.trackers.dynamic.settings import DynamicSettings, DynamicVocabulary
from jaxdst.trackers.dynamic.update import Factors, GoalBelief, Transition, blend, update

Network = Callable[[DynamicSettings, DynamicVocabulary], nn.Module]


class Goals(NamedTuple):
    """`relevance` is 1 in a turn that brings the slot up, and fades with each turn that does not."""

    value_ids: Int[Array, "slots candidates"]
    belief: GoalBelief
    memory: GoalMemory
    relevance: Float[Array, " slots"]
    standing: Standing


class DynamicState(NamedTuple):
    goals: Goals
    requested: Float[Array, " requests"]
    method: Float[Array, " methods"]


class DynamicModel(Model[DynamicState]):
    """Slots have beliefs of their own, and the joint goal is their product."""

    settings: DynamicSettings

    def __init__(
        self,
        settings: DynamicSettings,
        vocabulary: DynamicVocabulary,
        goal_network: Network = GoalNetwork,
        request_network: Network = RequestNetwork,
        method_network: Network = MethodNetwork,
    ) -> None:
        super().__init__(settings, vocabulary)
        self.turn_for_goals = TurnNetwork(settings)
        self.turn_for_intents = TurnNetwork(settings, faint_acts=True)
        self.goal_network = goal_network(settings, vocabulary)
        self.request_network = request_network(settings, vocabulary)
        self.method_network = method_network(settings, vocabulary)

    def init_params(self, key: PRNGKeyArray, turn: DynamicInputs) -> Params:
        state, keys, summary = self.init(capacity_of(turn)), jax.random.split(key, 4), jnp.zeros(self.settings.width)
        admission, goals = _admit(state.goals, turn)
        inputs = (goals.belief, goals.memory, admission, self._evidence(goals, admission, turn), turn, summary)
        return {
            "turn_for_goals": init_params_of(self.turn_for_goals, keys[0], turn),
            "turn_for_intents": init_params_of(self.turn_for_intents, keys[0], turn),
            "goal": init_params_of(self.goal_network, keys[1], *inputs),
            "request": init_params_of(self.request_network, keys[2], state.requested, turn, summary),
            "method": init_params_of(self.method_network, keys[3], state.method, turn, summary),
        }

    def init(self, capacity: Capacity) -> DynamicState:
        slots, candidates, units = capacity.slots, self.settings.candidates, self.settings.units
        goals = Goals(
            first_candidates(slots, candidates),
            GoalBelief(jnp.zeros((slots, candidates)), jnp.ones(slots), jnp.zeros(slots)),
            GoalMemory(jnp.zeros((slots, candidates, units)), jnp.zeros((slots, units))),
            jnp.ones(slots),
            Standing(*jnp.zeros((len(Standing._fields), slots, candidates))),
        )
        return DynamicState(goals, jnp.zeros(capacity.requests), jnp.zeros(len(METHODS)).at[0].set(1.0))

    def step(self, params: Params, state: DynamicState, turn: DynamicInputs) -> tuple[DynamicState, Posterior]:
        goals = with_rows(state.goals, self._step_goals(params, state.goals, turn), turn.slot_vocab_ids != EMPTY)
        summary = call(self.turn_for_intents, params["turn_for_intents"], turn)
        state = DynamicState(
            goals,
            call(self.request_network, params["request"], state.requested, turn, summary),
            call(self.method_network, params["method"], state.method, turn, summary),
        )
        return state, self.posterior(state)

    def posterior(self, state: DynamicState) -> Posterior:
        return Posterior(state.goals.value_ids, *state.goals.belief, state.requested, state.method)

    def resume(self, first: DynamicState, posterior: Posterior) -> DynamicState:
        assert posterior.requested is not None and posterior.method is not None
        belief = GoalBelief(posterior.values, posterior.unsaid, posterior.unheard)
        goals = first.goals._replace(value_ids=posterior.value_ids, belief=belief)
        return DynamicState(goals, posterior.requested, posterior.method)

    def assign(
        self, params: Params, state: DynamicState, turn: DynamicInputs, chosen: Bool[Array, " slots"]
    ) -> DynamicState:
        """The slot's memory becomes that of having just been told the value."""
        first = self.init(capacity_of(turn)).goals
        told = self._step_goals(params, first, turn)
        certain = is_mentioned(told.value_ids, turn.value_ids)
        nothing = jnp.zeros_like(told.belief.unsaid)
        told = told._replace(belief=GoalBelief(certain.astype(nothing.dtype), nothing, nothing))
        return state._replace(goals=with_rows(state.goals, with_rows(first, told, certain.any(-1)), chosen))

    def augment(self, turns: DynamicInputs, key: PRNGKeyArray) -> DynamicInputs:
        return with_dropout(turns, key, self.settings)

    def _step_goals(self, params: Params, goals: Goals, turn: DynamicInputs) -> Goals:
        admission, goals = _admit(goals, turn)
        evidence = self._evidence(goals, admission, turn)
        summary = call(self.turn_for_goals, params["turn_for_goals"], turn)
        transition, memory = call(
            self.goal_network, params["goal"], goals.belief, goals.memory, admission, evidence, turn, summary
        )
        factors = self._factors(transition, goals, evidence, turn)
        return Goals(
            goals.value_ids,
            update(goals.belief, factors),
            blend(goals.memory, memory, factors.relevance),
            factors.relevance,
            next_standing(goals.standing, evidence.acts, turn.replies, jax.lax.stop_gradient(goals.belief.values)),
        )

    def _evidence(self, goals: Goals, admission: Admission, turn: DynamicInputs) -> Evidence:
        heard, belief = admission.by_candidate(turn.value_features), jax.lax.stop_gradient(goals.belief.values)
        return evidence_of(heard, turn.replies, turn.unlisted, belief, goals.standing, self.settings)

    def _factors(self, transition: Transition, goals: Goals, evidence: Evidence, turn: DynamicInputs) -> Factors:
        settings = self.settings
        brought_up = (turn.value_ids != EMPTY).any(-1) | turn.slot_features.any(-1) | (turn.unlisted > 0)
        waiting = settings.answering * goals.standing.on_offer.max(-1)
        spoke = spoke_of_values(evidence.acts, turn.replies, settings.use_asr and turn.speech[0] > 0)
        return Factors(
            transition,
            denial_of(evidence.acts, turn.unlisted, jax.lax.stop_gradient(goals.belief.values), settings),
            relevance=jnp.where(brought_up, 1.0, jnp.maximum(settings.fading * goals.relevance, waiting)),
            speech=1.0 - settings.silence * (1.0 - spoke),
        )


def _admit(goals: Goals, turn: DynamicInputs) -> tuple[Admission, Goals]:
    """Makes the turn's values candidates, and notes its offer. A value that has to give way folds into "unheard"."""
    admission = admit(goals.value_ids, goals.belief.values, turn.value_ids)
    kept, (values, unsaid, unheard) = ~admission.fresh, goals.belief
    on_offer = jnp.where(turn.ends_offer, admission.by_candidate(turn.offered), goals.standing.on_offer * kept)
    return admission, Goals(
        admission.value_ids,
        GoalBelief(values * kept, unsaid, unheard + (values * admission.fresh).sum(-1)),
        goals.memory._replace(values=goals.memory.values * kept[..., None]),
        goals.relevance,
        jax.tree.map(lambda array: array * kept, goals.standing)._replace(on_offer=on_offer),
    )
