"""Runs any model's `step` over rows of turns."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from jaxdst.features.labels import EncodedLabel
from jaxdst.features.turn import EncodedTurn, capacity_of
from jaxdst.filtering.model import Model, Params
from jaxdst.filtering.posterior import Posterior


def filter_turns(
    model: Model[Any],
    params: Params,
    turns: Any,
    simple: bool | Bool[Array, ""] = False,
    unpack: Callable[[Any], EncodedTurn] = lambda turn: turn,
) -> Posterior:
    """The posterior after each of a row of turns, starting afresh at each `restart`.

    Differentiating this gives Lee and Kim's cascading gradient (equation 20), in which a turn's belief b depends on
    the weights w through the last turn's too: db/dw = ∂b/∂w + ∂b/∂b_last db_last/dw. With `simple`, each turn takes
    the incoming state as a constant (equation 21): db/dw = ∂b/∂w.

    Turns that come packed are given their `unpack`. One at a time, that makes a smaller program than all at once.
    """
    first = model.init(capacity_of(unpack(turns)))

    def advance(state: Any, given: Any) -> tuple[Any, Posterior]:
        turn = unpack(given)
        if simple is not False:
            state = jax.tree.map(lambda array: jnp.where(simple, jax.lax.stop_gradient(array), array), state)
        state = jax.tree.map(lambda fresh, array: jnp.where(turn.restart, fresh, array), first, state)
        return model.step(params, state, turn)

    return jax.lax.scan(advance, first, turns)[1]


def filter_batch(
    model: Model[Any], params: Params, turns: EncodedTurn, simple: bool | Bool[Array, ""] = False
) -> Posterior:
    """`filter_turns` for arrays that start with `rows, turns`."""
    return jax.vmap(lambda row: filter_turns(model, params, row, simple))(turns)


def total_loss(model: Model[Any], posteriors: Posterior, labels: EncodedLabel) -> Float[Array, ""]:
    """The loss summed over `rows, turns`."""
    return jax.vmap(jax.vmap(model.loss))(posteriors, labels).sum()
