"""Algorithm 1 as one pure step, its loss, and the two-step schedule."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float, Int, PRNGKeyArray

from jaxdst.encoding.layout import DONTCARE_NUMBER, EncodedLabel, EncodedTurn, Room, ValueFeature
from jaxdst.encoding.report import Report
from jaxdst.encoding.vocabulary import Vocabulary
from jaxdst.models.generative.components import (
    Consistency,
    Memory,
    ObservationModel,
    PeepholeLstm,
    Prior,
    UserActionModel,
    of_class,
)
from jaxdst.models.generative.partitions import (
    OPEN,
    Partitions,
    at_places,
    only_root,
    recombine,
    refinement_probability,
    split,
)
from jaxdst.models.model import Model, Params, Stage, call, fitting_slots, report_of, right_partitions, room_of
from jaxdst.models.places import Admission, admit, first_numbers, highest
from jaxdst.settings import GenerativeSettings

LEAST_MASS = 1e-24
"""Added to every partition, so that float32 never rules a goal out for good."""
_ROOM_TO_CHANGE = 1e-4


class GenerativeState(NamedTuple):
    """`belief` is the paper's b(partition, history)."""

    numbers: Float[Array, "slots places"]
    value_ids: Float[Array, "slots places"]
    partitions: Partitions
    belief: Float[Array, "partitions histories"]
    memory: Memory


class GenerativeModel(Model[GenerativeState]):
    """The trackers `c`, `sc`, `lc` and `lsc`. Each component can be replaced by a flax module with the same call."""

    def __init__(self, settings: GenerativeSettings, vocabulary: Vocabulary) -> None:
        self.settings = settings
        self.observation: nn.Module = ObservationModel(settings, vocabulary)
        self.prior: nn.Module = Prior(settings, vocabulary)
        self.lstm: nn.Module = PeepholeLstm(settings, vocabulary)
        self.user_action: nn.Module = UserActionModel(settings, vocabulary)

    def init_params(self, key: PRNGKeyArray, turn: EncodedTurn) -> Params:
        state, keys = self.init(room_of(turn)), jax.random.split(key, 4)
        consistency = _consistency(turn, admit(state.numbers, state.numbers, turn.numbers), state.partitions.patterns)
        params = {
            "observation": self.observation.init(keys[0], turn).get("params", {}),
            "prior": self.prior.init(keys[1], turn.slot_ids, state.value_ids).get("params", {}),
        }
        if self.settings.has_lstm:
            params["lstm"] = self.lstm.init(keys[2], state.memory, turn.input_ids[:1])["params"]
        outputs = self._lstm_outputs(params, state.memory, turn)
        return params | {"user_action": self.user_action.init(keys[3], turn, consistency, outputs).get("params", {})}

    def init(self, room: Room) -> GenerativeState:
        settings = self.settings
        histories, units = (settings.histories, settings.units) if settings.has_lstm else (1, 0)
        return GenerativeState(
            first_numbers(room.slots, settings.places),
            jnp.zeros((room.slots, settings.places)),
            only_root(room.slots, settings.partitions),
            jnp.zeros((settings.partitions, histories)).at[0, 0].set(1.0),
            Memory(jnp.zeros((histories, units)), jnp.zeros((histories, units))),
        )

    def step(self, params: Params, state: GenerativeState, turn: EncodedTurn) -> tuple[GenerativeState, Report]:
        admission, state = self._admit(state, turn)
        refinement = split(state.partitions, *_values_to_split(turn, admission))
        prior = call(self.prior, params["prior"], turn.slot_ids, state.value_ids)
        refined = (refinement_probability(refinement, prior, self.settings.partitions) @ state.belief).T

        consistency = _consistency(turn, admission, refinement.pieces.patterns)
        observation = call(self.observation, params["observation"], turn)
        user_action = self._user_action(params, state.memory, turn, consistency)
        posterior = observation[:, None] * user_action * refined[:, None, :]  # Equation 16, before its sums.
        posterior /= posterior.sum()

        if self.settings.has_lstm:
            belief, memory = self._best_histories(params, posterior, state.memory, turn, consistency)
        else:
            belief, memory = posterior.sum(1), state.memory
        return self._recombine(state._replace(memory=memory), refinement.pieces, belief.T)

    def loss(self, report: Report, label: EncodedLabel) -> Float[Array, ""]:
        """Equation 18. Partitions that are all right, being paraphrases, count as one."""
        if self.settings.reward == "equals":
            right = right_partitions(report, label)
        else:
            named = report.patterns != OPEN
            contains = (fitting_slots(report, label) | ~named).all(-1) & (report.partitions > 0)
            right = jnp.arange(len(contains)) == jnp.where(contains, named.sum(-1), -1).argmax()
        missing = 1.0 - jnp.where(right, report.partitions, 0.0).sum()
        return label.has_goal * 0.5 * (missing**2 + jnp.where(right, 0.0, report.partitions**2).sum())

    def assign(
        self, params: Params, state: GenerativeState, turn: EncodedTurn, row: Int[Array, ""]
    ) -> tuple[GenerativeState, Report]:
        admission, state = self._admit(state, turn)
        chosen = (jnp.arange(len(state.numbers)) == row)[:, None]
        place = (admission.mention[row] > 0) @ jnp.arange(1, self.settings.places + 1, dtype=jnp.int32)
        patterns, alive = state.partitions
        pieces = jnp.hstack([jnp.where(chosen, place, patterns), jnp.where(chosen, OPEN, patterns)])
        belief = jnp.vstack([state.belief, _ROOM_TO_CHANGE * state.belief])
        state, _ = self._recombine(state, Partitions(pieces, jnp.tile(alive, 2)), belief)
        # What recombination has just moved to partitions that are open in the slot must not count as "not said".
        fell_open = (chosen & (state.partitions.patterns != place)).any(0)
        scale = jnp.where(fell_open, _ROOM_TO_CHANGE / jnp.maximum(state.belief.sum(-1), _ROOM_TO_CHANGE), 1.0)
        return self._recombine(state, state.partitions, state.belief * scale[:, None])

    def stages(self) -> list[Stage]:
        """Section 4.2. The simple gradient is not the slope of the loss, so its stage has no line search."""
        settings = self.settings
        simple = Stage("simple", "adam", settings.epochs, settings.learning_rate, gradient="simple")
        cascading = Stage("cascading", settings.optimizer, settings.iterations, settings.learning_rate / 3)
        return [simple, cascading] if "s" in settings.tracker else [cascading]

    def _admit(self, state: GenerativeState, turn: EncodedTurn) -> tuple[Admission, GenerativeState]:
        """Finds places for the turn's values. A partition whose value lost its place falls open in that slot."""
        admission = admit(state.numbers, _slot_beliefs(state)[:, 1:], turn.numbers)
        patterns, alive = state.partitions
        partitions = Partitions(jnp.where(at_places(admission.fresh, patterns), OPEN, patterns), alive)
        value_ids = jnp.where(
            admission.mention > 0, admission.by_place(turn.value_ids[..., None])[..., 0], state.value_ids
        )
        return admission, state._replace(numbers=admission.numbers, value_ids=value_ids, partitions=partitions)

    def _lstm_outputs(
        self, params: Params, memory: Memory, turn: EncodedTurn
    ) -> Float[Array, "histories inputs units"] | None:
        if not self.settings.has_lstm:
            return None
        return call(
            self.lstm, params["lstm"], jax.tree.map(lambda array: array[:, None], memory), turn.input_ids
        ).output

    def _user_action(
        self, params: Params, memory: Memory, turn: EncodedTurn, consistency: Consistency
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
        posterior: Float[Array, "histories acts pieces"],
        memory: Memory,
        turn: EncodedTurn,
        consistency: Consistency,
    ) -> tuple[Float[Array, "histories pieces"], Memory]:
        """Section 3.3.2. A new history is an old one and an input, so acts with equal features lead to the same one."""
        histories, inputs = len(posterior), len(turn.input_ids)
        input_of = of_class(turn.input_of, consistency.user, consistency.system)
        mass = jax.lax.stop_gradient(posterior).reshape(histories, -1) @ (input_of.reshape(-1, 1) == jnp.arange(inputs))
        old, new_input = jnp.divmod(highest(mass.ravel(), histories), inputs)
        kept = jnp.where(input_of == new_input[:, None, None], posterior[old], 0.0).sum(1)
        if self.settings.pruned_histories == "moved":
            pruned = jnp.maximum(posterior.sum((0, 1)) - kept.sum(0), 0.0)
            kept += pruned * (kept.sum(1, keepdims=True) / kept.sum())
        memory = jax.tree.map(lambda array: array[old], memory)
        return kept, call(self.lstm, params["lstm"], memory, turn.input_ids[new_input])

    def _recombine(
        self, state: GenerativeState, pieces: Partitions, belief: Float[Array, "pieces histories"]
    ) -> tuple[GenerativeState, Report]:
        belief /= belief.sum()
        partitions, takes_in = recombine(pieces, belief.sum(-1), self.settings.partitions)
        belief = takes_in @ belief + LEAST_MASS * partitions.alive[:, None]
        state = state._replace(partitions=partitions, belief=belief)
        by_slot = _slot_beliefs(state)
        return state, report_of(
            numbers=state.numbers,
            values=by_slot[:, 1:],
            unsaid=by_slot[:, OPEN],
            unheard=jnp.zeros(len(by_slot)),
            patterns=partitions.patterns.T.astype(belief.dtype),
            partitions=belief.sum(-1),
        )


def _slot_beliefs(state: GenerativeState) -> Float[Array, "slots places+1"]:
    """A value has the mass of the partitions that name it. Open ones, and what has been recombined, are unsaid."""
    names = state.partitions.patterns[:, None, :] == jnp.arange(state.numbers.shape[-1] + 1)[:, None]
    return jnp.where(names, state.belief.sum(-1), 0.0).sum(-1)


def _values_to_split(
    turn: EncodedTurn, admission: Admission
) -> tuple[Int[Array, " splits"], Int[Array, " splits"], Int[Array, ""]]:
    """The rows and places of the values that the user may have given, and how many there are."""
    rows, mentions = jnp.divmod(jnp.maximum(turn.splits.astype(jnp.int32) - 1, 0), turn.numbers.shape[-1])
    places = 1 + (admission.mention[rows] == mentions[:, None] + 1).argmax(-1)
    return rows, places.astype(jnp.int32), (turn.splits > 0).sum()


def _consistency(turn: EncodedTurn, admission: Admission, patterns: Int[Array, "slots pieces"]) -> Consistency:
    """A user's act agrees with a partition that has all its values; a system's, with one that has some and no rival."""
    places = jnp.arange(1, admission.mention.shape[-1] + 1, dtype=jnp.int32)
    about_place = ((admission.mention[:, None, :] == turn.about[:, :, None]) * places).sum(-1)
    user_by_slot = (turn.about[:, :, None] > 0) & (about_place[:, :, None] == patterns[:, None, :])
    by_system = turn.value_features[:, :, ValueFeature.CONFIRMING :].sum(-1, keepdims=True)
    stated = admission.by_place(by_system)[..., 0] > 0
    system_by_slot = at_places(stated, patterns)
    rival = at_places(stated.any(-1, keepdims=True) & ~stated & (admission.numbers != DONTCARE_NUMBER), patterns)
    return Consistency(
        user=(user_by_slot | (turn.about[:, :, None] == 0)).all(0),
        system=system_by_slot.any(0) & ~rival.any(0),
        slot_is_open=patterns == OPEN,
        user_by_slot=user_by_slot,
        system_by_slot=system_by_slot,
    )
