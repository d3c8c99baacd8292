"""Algorithm 1 as one pure step."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from jaxdst.features.labels import EncodedLabel
from jaxdst.features.turn import Capacity, capacity_of
from jaxdst.filtering.candidates import Admission, admit, first_candidates, highest
from jaxdst.filtering.model import Model, Params, call, init_params_of
from jaxdst.filtering.posterior import Posterior
from jaxdst.trackers.lee_kim.components import (
    MOST_ODDS,
    Memory,
    ObservationModel,
    PeepholeLstm,
    Prior,
    UnheardModel,
    UserActionModel,
)
from jaxdst.trackers.lee_kim.consistency import Consistency, consistency_of, of_class
from jaxdst.trackers.lee_kim.decoding import posterior_of
from jaxdst.trackers.lee_kim.explanation import NO_ORIGIN
from jaxdst.trackers.lee_kim.inputs import LeeKimInputs
from jaxdst.trackers.lee_kim.loss import turn_loss
from jaxdst.trackers.lee_kim.partitions import (
    OPEN,
    Partitions,
    flag_of_value,
    only_root,
    recombine,
    refinement_probability,
    split,
)
from jaxdst.trackers.lee_kim.patterns import CLASSES
from jaxdst.trackers.lee_kim.settings import LeeKimSettings
from jaxdst.trackers.lee_kim.vocabulary import LeeKimVocabulary

Component = Callable[[LeeKimSettings, LeeKimVocabulary], nn.Module]

LEAST_MASS = 1e-24
"""Added to every partition, so that float32 never rules a goal out for good."""
_LEFT_OPEN = 1e-4
"""What `assign` leaves to other values. The goal is fixed, so without it the user could never change the slot."""


class LeeKimState(NamedTuple):
    """`belief` is the paper's b(ψ, h), and `memory` has the LSTM's state after each history h.

    `unheard_odds` divides what is open in each slot between "another value" and "unsaid". `origins` serves only to
    explain the histories: for each, the one that it extends, the act that did so (from 1; 0 is off-list) and its class.
    """

    value_ids: Int[Array, "slots candidates"]
    value_vocab_ids: Int[Array, "slots candidates"]
    partitions: Partitions
    belief: Float[Array, "partitions histories"]
    memory: Memory
    unheard_odds: Float[Array, " slots"]
    origins: Int[Array, "histories 3"]


class LeeKimModel(Model[LeeKimState]):
    """The trackers `c`, `sc`, `lc` and `lsc`. A component can be any flax module with the same call."""

    settings: LeeKimSettings
    # While the readout is near 0 the LSTM has next to no gradient, and Adam would follow the penalty's to 0.
    unpenalised = ("lstm",)

    def __init__(
        self,
        settings: LeeKimSettings,
        vocabulary: LeeKimVocabulary,
        observation: Component = ObservationModel,
        prior: Component = Prior,
        lstm: Component = PeepholeLstm,
        user_action: Component = UserActionModel,
        unheard: Component = UnheardModel,
    ) -> None:
        super().__init__(settings, vocabulary)
        self.observation = observation(settings, vocabulary)
        self.prior = prior(settings, vocabulary)
        self.lstm = lstm(settings, vocabulary)
        self.user_action = user_action(settings, vocabulary)
        self.unheard = unheard(settings, vocabulary)

    def step(self, params: Params, state: LeeKimState, turn: LeeKimInputs) -> tuple[LeeKimState, Posterior]:
        """Equations 5 and 16: b'(u, ψ', h) = η Pr(o | u) Pr(u | ψ', h, a) Pr(ψ' | ψ) b(ψ, h), for each piece ψ' of ψ.

        η makes the total 1. Each (h, u) then makes a new history, and the M best of those and the P best pieces stay.
        Given no weights for the LSTM, as in the first stages of training, it is the tracker without one.
        """
        admission, state = self._admit(state, turn)
        refinement = split(state.partitions, *_values_to_split(turn, admission))
        prior = call(self.prior, params["prior"], turn.slot_vocab_ids, state.value_vocab_ids)
        refined = (refinement_probability(refinement, prior, self.settings.partitions) @ state.belief).T

        consistency = consistency_of(turn, admission, refinement.pieces.patterns)
        observation = call(self.observation, params["observation"], turn)
        user_action = self._user_action(params, state.memory, turn, consistency)
        updated = observation[:, None] * user_action * refined[:, None, :]
        updated /= updated.sum()

        if "lstm" in params:
            belief, state = self._best_histories(params, updated, state, turn, consistency)
        else:
            belief = updated.sum(1)
        if self.settings.unheard:
            state = state._replace(unheard_odds=call(self.unheard, params["unheard"], state.unheard_odds, turn))
        state = self._recombine(state, refinement.pieces, belief.T)
        return state, self.posterior(state)

    def loss(self, posterior: Posterior, label: EncodedLabel) -> Float[Array, ""]:
        return turn_loss(posterior, label, self.settings)

    def augment(self, turns: LeeKimInputs, key: PRNGKeyArray) -> LeeKimInputs:
        """Hides each of a turn's levels but the most general at random, so that those learn to stand alone."""

        def thinned(ids: Int[Array, "rows turns ... levels"], key: PRNGKeyArray) -> Array:
            shape = (*turns.restart.shape, *[1] * (ids.ndim - 3), ids.shape[-1])
            return ids * ~jax.random.bernoulli(key, self.settings.dropout, shape).at[..., 0].set(False)

        names = ("type_ids", "pattern_ids", "slot_pattern_ids")
        keys = jax.random.split(key, len(names))
        return turns.replace(**{name: thinned(getattr(turns, name), keys[at]) for at, name in enumerate(names)})

    def init_params(self, key: PRNGKeyArray, turn: LeeKimInputs) -> Params:
        state, keys = self.init(capacity_of(turn)), jax.random.split(key, 5)
        consistency = consistency_of(turn, self._admit(state, turn)[0], state.partitions.patterns)
        params = {
            "observation": init_params_of(self.observation, keys[0], turn),
            "prior": init_params_of(self.prior, keys[1], turn.slot_vocab_ids, state.value_vocab_ids),
        }
        if self.settings.has_lstm:
            params["lstm"] = init_params_of(self.lstm, keys[2], state.memory, _feature_ids(turn)[:1])
        if self.settings.unheard:
            params["unheard"] = init_params_of(self.unheard, keys[4], state.unheard_odds, turn)
        outputs = self._lstm_outputs(params, state.memory, turn)
        return params | {"user_action": init_params_of(self.user_action, keys[3], turn, consistency, outputs)}

    def init(self, capacity: Capacity) -> LeeKimState:
        settings = self.settings
        histories, units = (settings.histories, settings.units) if settings.has_lstm else (1, 0)
        value_ids = first_candidates(capacity.slots, settings.candidates)
        return LeeKimState(
            value_ids,
            jnp.zeros_like(value_ids),
            only_root(capacity.slots, settings.partitions),
            jnp.zeros((settings.partitions, histories)).at[0, 0].set(1.0),
            Memory(jnp.zeros((histories, units)), jnp.zeros((histories, units))),
            jnp.zeros(capacity.slots),
            jnp.full((histories * settings.has_lstm, 3), NO_ORIGIN),
        )

    def posterior(self, state: LeeKimState) -> Posterior:
        return posterior_of(state.value_ids, state.partitions.patterns, state.belief, state.unheard_odds)

    def resume(self, first: LeeKimState, posterior: Posterior) -> LeeKimState:
        """Each joint goal becomes a partition with the empty history. The root joins them, as it has to be there."""
        assert posterior.joint is not None and posterior.joint_goals is not None
        patterns = jnp.hstack([first.partitions.patterns[:, :1], posterior.joint_goals.T])
        mass = jnp.append(0.0, posterior.joint)
        pieces = Partitions(patterns, (mass > 0).at[0].set(True))
        odds = posterior.unheard / jnp.maximum(posterior.unsaid, posterior.unheard / MOST_ODDS + LEAST_MASS)
        state = first._replace(value_ids=posterior.value_ids, unheard_odds=odds * self.settings.unheard)
        return self._recombine(state, pieces, mass[:, None] * first.belief[0])

    def assign(
        self, params: Params, state: LeeKimState, turn: LeeKimInputs, chosen: Bool[Array, " slots"]
    ) -> LeeKimState:
        admission, state = self._admit(state, turn)
        state = state._replace(unheard_odds=jnp.where(chosen, 0.0, state.unheard_odds))
        candidate = (admission.mention > 0) @ jnp.arange(1, self.settings.candidates + 1, dtype=jnp.int32)
        chosen, candidate = chosen[:, None], candidate[:, None]
        patterns, alive = state.partitions
        pieces = jnp.hstack([jnp.where(chosen, candidate, patterns), jnp.where(chosen, OPEN, patterns)])
        belief = jnp.vstack([state.belief, _LEFT_OPEN * state.belief])
        state = self._recombine(state, Partitions(pieces, jnp.tile(alive, 2)), belief)
        # What recombination has just moved to partitions that are open in the slot must not count as "not said".
        fell_open = (chosen & (state.partitions.patterns != candidate)).any(0)
        scale = jnp.where(fell_open, _LEFT_OPEN / jnp.maximum(state.belief.sum(-1), _LEFT_OPEN), 1.0)
        return self._recombine(state, state.partitions, state.belief * scale[:, None])

    def _admit(self, state: LeeKimState, turn: LeeKimInputs) -> tuple[Admission, LeeKimState]:
        """Makes the turn's values candidates. A partition whose value has to give way falls open in that slot."""
        admission = admit(state.value_ids, self.posterior(state).values, turn.value_ids)
        patterns, alive = state.partitions
        return admission, state._replace(
            value_ids=admission.value_ids,
            value_vocab_ids=jnp.where(
                admission.mention > 0, admission.by_candidate(turn.value_vocab_ids), state.value_vocab_ids
            ),
            partitions=Partitions(jnp.where(flag_of_value(admission.fresh, patterns), OPEN, patterns), alive),
        )

    def _lstm_outputs(
        self, params: Params, memory: Memory, turn: LeeKimInputs
    ) -> Float[Array, "histories inputs units"] | None:
        if "lstm" not in params:
            return None
        by_history = jax.tree.map(lambda array: array[:, None], memory)
        return call(self.lstm, params["lstm"], by_history, _feature_ids(turn)).output

    def _user_action(
        self, params: Params, memory: Memory, turn: LeeKimInputs, consistency: Consistency
    ) -> Float[Array, "histories acts pieces"]:
        # The LSTM's gates are quicker to compute again than to keep for the backward pass.
        @partial(jax.checkpoint, prevent_cse=False)
        def user_action(params: Params, memory: Memory) -> Array:
            outputs = self._lstm_outputs(params, memory, turn)
            return call(self.user_action, params["user_action"], turn, consistency, outputs)

        return user_action(params, memory)

    def _best_histories(
        self,
        params: Params,
        updated: Float[Array, "histories acts pieces"],
        state: LeeKimState,
        turn: LeeKimInputs,
        consistency: Consistency,
    ) -> tuple[Float[Array, "histories pieces"], LeeKimState]:
        """Section 3.3.2: b'(ψ', h') = Σ b'(u, ψ', h) over the (u, h) with h' = (h, φ(u, ψ', a)), for the M best h'.

        `updated` is b'(u, ψ', h). Acts with equal features lead to the same history.
        """
        histories, inputs = len(updated), len(turn.inputs)
        input_of = of_class(turn.input_of, consistency.user, consistency.system)
        mass = jax.lax.stop_gradient(updated).reshape(histories, -1) @ (input_of.reshape(-1, 1) == jnp.arange(inputs))
        old, new_input = jnp.divmod(highest(mass.ravel(), histories), inputs)
        kept = jnp.where(input_of == new_input[:, None, None], updated[old], 0.0).sum(1)
        if self.settings.pruned_histories == "moved":
            pruned = jnp.maximum(updated.sum((0, 1)) - kept.sum(0), 0.0)
            kept += pruned * (kept.sum(1, keepdims=True) / kept.sum())
        memory = jax.tree.map(lambda array: array[old], state.memory)
        act, consistency_class = jnp.divmod(turn.inputs[new_input], CLASSES)
        return kept, state._replace(
            memory=call(self.lstm, params["lstm"], memory, _feature_ids(turn)[new_input]),
            origins=jnp.stack([old, (act + 1) % len(turn.scores), consistency_class], -1, dtype=state.origins.dtype),
        )

    def _recombine(
        self, state: LeeKimState, pieces: Partitions, belief: Float[Array, "pieces histories"]
    ) -> LeeKimState:
        belief /= belief.sum()
        partitions, takes_in = recombine(pieces, belief.sum(-1), self.settings.partitions)
        return state._replace(partitions=partitions, belief=takes_in @ belief + LEAST_MASS * partitions.alive[:, None])


def _feature_ids(turn: LeeKimInputs) -> Int[Array, "inputs levels"]:
    """φ(u, ψ, a) for each of the turn's LSTM inputs: where it has a 1."""
    act, consistency_class = jnp.divmod(turn.inputs, CLASSES)
    return turn.pattern_ids.at[act].get(mode="clip") * CLASSES + consistency_class[:, None]


def _values_to_split(
    turn: LeeKimInputs, admission: Admission
) -> tuple[Int[Array, " splits"], Int[Array, " splits"], Int[Array, ""]]:
    """The rows and candidates of the values that the user may have given, and how many there are."""
    rows, mentions = turn.splits.T
    candidates = 1 + (admission.mention[rows] == mentions[:, None]).argmax(-1)
    return rows, candidates.astype(jnp.int32), (mentions > 0).sum()
