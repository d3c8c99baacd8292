"""One turn of Henderson's tracker, and its loss."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from jaxdst.features.act_block import ActInputs, given
from jaxdst.features.acts import ValueFeature
from jaxdst.features.labels import EncodedLabel
from jaxdst.features.turn import Capacity, capacity_of
from jaxdst.features.vocabulary import UNKNOWN, Vocabulary
from jaxdst.filtering.candidates import admit, first_candidates
from jaxdst.filtering.model import Model, Params, call, init_params_of, look_up, with_rows
from jaxdst.filtering.posterior import Posterior, right_candidates
from jaxdst.trackers.henderson.inputs import slide, slot_functions, value_functions
from jaxdst.trackers.henderson.network import Scorer
from jaxdst.trackers.henderson.settings import HendersonSettings


class HendersonState(NamedTuple):
    """A window has the last T turns, latest first, then the sum of all older ones.

    Attributes:
        hypothesised: The candidates that have been SLU hypotheses: the paper's S.
        held: A belief from outside the network, as after `set`, which stands until the user brings the slot up again.
    """

    value_ids: Int[Array, "slots candidates"]
    hypothesised: Bool[Array, "slots candidates"]
    belief: Float[Array, "slots candidates"]
    held: Float[Array, "slots candidates"]
    value_window: Float[Array, "slots candidates window value_functions"]
    slot_window: Float[Array, "slots window slot_functions"]


class HendersonModel(Model[HendersonState]):
    """A slot's network is the `shared` weights plus its `own`. A slot unseen in training gets the mean of those."""

    settings: HendersonSettings

    def __init__(
        self,
        settings: HendersonSettings,
        vocabulary: Vocabulary,
        scorer: Callable[[HendersonSettings, Vocabulary], nn.Module] = Scorer,
    ) -> None:
        super().__init__(settings, vocabulary)
        self.scorer = scorer(settings, vocabulary)

    def init_params(self, key: PRNGKeyArray, turn: ActInputs) -> Params:
        state = self.init(capacity_of(turn))
        shared = init_params_of(self.scorer, key, state.value_window[0], state.slot_window[0])
        own = jax.tree.map(lambda leaf: jnp.zeros((len(self.vocabulary.slots), *leaf.shape)), shared)
        return {"shared": shared, "own": own}

    def init(self, capacity: Capacity) -> HendersonState:
        candidates, window = (capacity.slots, self.settings.candidates), self.settings.window + 1
        of_value, of_slot = self.settings.function_counts(self.vocabulary)
        return HendersonState(
            first_candidates(*candidates),
            jnp.zeros(candidates, bool),
            jnp.zeros(candidates),
            jnp.zeros(candidates),
            jnp.zeros((*candidates, window, of_value)),
            jnp.zeros((capacity.slots, window, of_slot)),
        )

    def step(self, params: Params, state: HendersonState, turn: ActInputs) -> tuple[HendersonState, Posterior]:
        """P(v) = exp E(t, v) / Z for v in S, and P(other) = exp B / Z."""
        admission = admit(state.value_ids, state.belief, turn.value_ids)
        heard = admission.by_candidate(turn.value_features)
        of_value = value_functions(heard, turn, self.vocabulary)[..., : state.value_window.shape[-1]]
        of_slot = slot_functions(heard, turn)
        of_slot = of_slot[:, of_slot.shape[-1] - state.slot_window.shape[-1] :]
        value_window = slide(jnp.where(admission.fresh[..., None, None], 0.0, state.value_window), of_value)
        slot_window = slide(state.slot_window, of_slot)
        hypothesised = (state.hypothesised & ~admission.fresh) | (given(heard) > 0)

        scores, other = self._score(params, turn.slot_vocab_ids, value_window, slot_window)
        belief = jax.nn.softmax(jnp.column_stack([jnp.where(hypothesised, scores, -1e9), other]))[:, :-1]
        user_is_silent = heard[..., : ValueFeature.CHECKED].sum((1, 2)) == 0
        held = state.held * user_is_silent[:, None] * ~admission.fresh
        belief = jnp.where(held.any(-1, keepdims=True), held, belief)
        state = HendersonState(admission.value_ids, hypothesised, belief, held, value_window, slot_window)
        # The belief reaches later turns only by ranking the candidates, which has no gradient.
        return state._replace(belief=jax.lax.stop_gradient(belief)), self.posterior(state)

    def posterior(self, state: HendersonState) -> Posterior:
        """The scorers read "other" as nothing said."""
        other = jnp.maximum(1.0 - state.belief.sum(-1), 0.0)
        return Posterior(state.value_ids, state.belief, other, jnp.zeros_like(other))

    def resume(self, first: HendersonState, posterior: Posterior) -> HendersonState:
        """The window is all of this tracker's memory, so the belief enters it as one turn's SLU scores."""
        belief = posterior.values
        window = first.value_window.at[:, :, 0, 0].set(belief)
        return HendersonState(posterior.value_ids, belief > 0, belief, belief, window, first.slot_window)

    def loss(self, posterior: Posterior, label: EncodedLabel) -> Float[Array, ""]:
        """-Σ_slots log P(the right values together), or log P(other) where no value of S is right."""
        right = right_candidates(posterior, label) & (posterior.values > 0)
        likelihood = jnp.where(right.any(-1), (posterior.values * right).sum(-1), posterior.unsaid)
        return -(label.has_goal * jnp.log(likelihood + 1e-7).sum())

    def assign(
        self, params: Params, state: HendersonState, turn: ActInputs, chosen: Bool[Array, " slots"]
    ) -> HendersonState:
        told, _ = self.step(params, self.init(capacity_of(turn)), turn)
        certain = told.hypothesised.astype(told.belief.dtype)
        return with_rows(state, told._replace(belief=certain, held=certain), chosen)

    def _score(
        self,
        params: Params,
        slot_vocab_ids: Int[Array, " slots"],
        value_window: Float[Array, "slots candidates window functions"],
        slot_window: Float[Array, "slots window functions"],
    ) -> tuple[Float[Array, "slots candidates"], Float[Array, " slots"]]:
        """Every slot's scores from that slot's own network."""

        def score(weights: Params, values: Array, slot: Array) -> tuple[Array, Array]:
            return call(self.scorer, weights, values, slot)

        if not self.vocabulary.slots:
            return jax.vmap(score, (None, 0, 0))(params["shared"], value_window, slot_window)

        def weights_by_row(shared: Array, own: Array) -> Array:
            return shared + own.mean(0) + look_up(own - own.mean(0), slot_vocab_ids, UNKNOWN + 1)

        return jax.vmap(score)(jax.tree.map(weights_by_row, params["shared"], params["own"]), value_window, slot_window)
