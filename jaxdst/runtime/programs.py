"""A trained model as functions of packed buffers, ready to compile."""

from functools import cached_property, partial
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Int, Int32

from jaxdst.features.layout import Layout
from jaxdst.features.turn import Capacity, EncodedTurn
from jaxdst.filtering.model import Model, Params
from jaxdst.filtering.posterior import Posterior
from jaxdst.filtering.scan import filter_turns
from jaxdst.runtime import xla
from jaxdst.runtime.model_file import TrainedModel
from jaxdst.runtime.packing import layout_of, pack, unpack, words_of
from jaxdst.runtime.weights import grown

POSTERIOR, STATE, HELD = "posterior.", "state.", "held_value_ids"
"""What a live conversation carries from turn to turn is arrays with these names, or with a path after them."""

Words = Int32[Array, " words"]


class Programs:
    """A live call is handed a turn followed by the carry, and gives the next carry. Its weights are constants."""

    def __init__(self, trained: TrainedModel, turn_layout: Layout, capacity: Capacity) -> None:
        self._model = trained.build()
        self._turn_layout, self._capacity = turn_layout, capacity
        self._shapes = weight_shapes(self._model, turn_layout)
        self._params = grown(trained.params, self._shapes)

    def batch(self, params: Params, turns: Int32[Array, "rows turns words"]) -> dict[str, Array]:
        """The posteriors' arrays by name. It serves any seed's weights."""
        filter_row = partial(filter_turns, self._model, grown(params, self._shapes), unpack=self._turn)
        return _named(jax.vmap(filter_row)(turns))

    def start(self) -> dict[str, Array]:
        """The carry before the first turn, whose arrays also tell its layout."""
        first = self._model.init(self._capacity)
        return self._carry(first, self._model.posterior(first))

    def step(self, words: Words) -> Words:
        return self._packed(*xla.with_narrow_products(self._model.step)(self._params, *self._state_and_turn(words)))

    def assign(self, words: Words, row: Int[Array, ""]) -> Words:
        state = self._model.assign(self._params, *self._state_and_turn(words), jnp.arange(self._capacity.slots) == row)
        return self._packed(state, self._model.posterior(state))

    def resume(self, carry: Words) -> Words:
        """Reads only the carry's posterior."""
        posterior = Posterior(**under(POSTERIOR, unpack(self._carry_layout, carry)))
        state = self._model.resume(self._model.init(self._capacity), posterior)
        return self._packed(state, self._model.posterior(state))

    @cached_property
    def _carry_layout(self) -> Layout:
        return layout_of(jax.eval_shape(self.start))

    @cached_property
    def _state_shapes(self) -> Any:
        return jax.eval_shape(lambda: self._model.init(self._capacity))

    def _state_and_turn(self, words: Words) -> tuple[Any, EncodedTurn]:
        arrays = unpack(self._carry_layout, words[self._turn_layout.dtype.itemsize // 4 :])
        state = jax.tree.map_with_path(lambda path, like: arrays[_name(path)].astype(like.dtype), self._state_shapes)
        return state, self._turn(words)

    def _turn(self, words: Words) -> EncodedTurn:
        return EncodedTurn(**unpack(self._turn_layout, words))

    def _carry(self, state: Any, posterior: Posterior) -> dict[str, Array]:
        carry = {POSTERIOR + name: array for name, array in _named(posterior).items()}
        carry |= {_name(path): array for path, array in jax.tree.leaves_with_path(state)}
        return carry | {HELD: self._model.held_value_ids(state)}

    def _packed(self, state: Any, posterior: Posterior) -> Words:
        return pack(self._carry_layout, self._carry(state, posterior))


def weight_shapes(model: Model[Any], turn_layout: Layout) -> Params:
    def init_params(words: Words) -> Params:
        return model.init_params(jax.random.key(0), EncodedTurn(**unpack(turn_layout, words)))

    return jax.eval_shape(init_params, words_of(turn_layout.zeros(1))[0])


def under(prefix: str, arrays: dict[str, Any]) -> dict[str, Any]:
    """The arrays whose names start with `prefix`, without it."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def _name(path: Any) -> str:
    return STATE + jax.tree_util.keystr(path, simple=True, separator=".")


def _named(posterior: Posterior) -> dict[str, Array]:
    """Rounding must not lift a probability over 1."""
    return {
        name: jnp.minimum(array, 1.0) if jnp.issubdtype(array.dtype, jnp.floating) else array
        for name, array in posterior._asdict().items()
        if array is not None
    }
