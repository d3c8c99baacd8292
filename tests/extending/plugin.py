"""A tracker with a memory and an input of its own, and a component, written with public names alone."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float

from jaxdst import extend


class RankInputs:
    reciprocal_ranks: Float[Array, "slots mentions"]


class RankBlock(extend.Block):
    writes = RankInputs

    def write(self, turn):
        for rank, (_, _, acts) in enumerate(turn.hypotheses, 1):
            for pair, feature in acts.values:
                if feature == extend.ValueFeature.INFORMED and (position := turn.mention(pair, acts.spellings)):
                    turn.out.reciprocal_ranks[turn.index, *position] += 1 / rank


class RecurrentSettings(extend.Settings, frozen=True, kw_only=True):
    cells: int = 4
    learning_rate: float = 0.05


class State(NamedTuple):
    belief: extend.Posterior
    memory: Float[Array, "slots candidates cells"]


class Cell(nn.Module):
    cells: int

    @nn.compact
    def __call__(self, memory, heard):
        memory, output = nn.GRUCell(self.cells)(memory, heard)
        return memory, nn.Dense(1)(output)[..., 0]


class RecurrentModel(extend.Model):
    def init_params(self, key, turn):
        state = self.init(extend.capacity_of(turn))
        return Cell(self.settings.cells).init(key, state.memory, self._heard(state.belief, turn)[1])["params"]

    def init(self, capacity):
        belief = extend.Posterior.nothing_said(capacity.slots, self.settings.candidates)
        return State(belief, jnp.zeros((*belief.values.shape, self.settings.cells)))

    def step(self, params, state, turn):
        admission, heard = self._heard(state.belief, turn)
        kept = ~admission.fresh
        memory, scores = Cell(self.settings.cells).apply({"params": params}, state.memory * kept[..., None], heard)
        scores += jnp.log(state.belief.values * kept + extend.given(heard) + 1e-9)
        belief = jax.nn.softmax(jnp.column_stack([scores, jnp.log(state.belief.unsaid + 1e-3)]))
        after = extend.Posterior(admission.value_ids, belief[:, :-1], belief[:, -1], state.belief.unheard)
        return State(after, memory), after

    def posterior(self, state):
        return state.belief

    def resume(self, first, posterior):
        return first._replace(belief=posterior)

    def _heard(self, belief, turn):
        admission = extend.admit(belief.value_ids, belief.values, turn.value_ids)
        return admission, admission.by_candidate(jnp.dstack([turn.value_features, turn.reciprocal_ranks]))


@extend.register_tracker
class Recurrent(extend.TrackerSpec):
    names = ("recurrent",)
    settings = RecurrentSettings

    def model(self, settings, vocabulary):
        return RecurrentModel(settings, vocabulary)

    def blocks(self, settings, vocabulary, ontology):
        return [*super().blocks(settings, vocabulary, ontology), RankBlock()]


@extend.register_component("doubled")
class Doubled(extend.Scorer):
    """It has the stock scorer's weights, so only its name can tell a file that it is another network."""

    def __call__(self, value_window, slot_window):
        scores, other = super().__call__(value_window, slot_window)
        return 2 * scores, other
