"""Runs any model's `step` over rows of turns."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from jaxdst.encoding.layout import EncodedLabel, EncodedTurn
from jaxdst.encoding.report import Report
from jaxdst.models.model import Model, Params, room_of


def filter_turns(
    model: Model[Any], params: Params, turns: EncodedTurn, simple: bool | Bool[Array, ""] = False
) -> Report:
    """The report after each of a row of turns, starting afresh at each `restart`.

    Differentiating this gives the cascading gradient (equation 20). With `simple`, each turn takes the incoming state
    as a constant (equation 21).
    """
    first = model.init(room_of(turns))

    def advance(state: Any, turn: EncodedTurn) -> tuple[Any, Report]:
        if simple is not False:
            state = jax.tree.map(lambda array: jnp.where(simple, jax.lax.stop_gradient(array), array), state)
        state = jax.tree.map(lambda fresh, array: jnp.where(turn.restart > 0, fresh, array), first, state)
        return model.step(params, state, turn)

    return jax.lax.scan(advance, first, turns)[1]


def filter_batch(
    model: Model[Any], params: Params, turns: EncodedTurn, simple: bool | Bool[Array, ""] = False
) -> Report:
    """`filter_turns` for arrays that start with `rows, turns`."""
    return jax.vmap(lambda row: filter_turns(model, params, row, simple))(turns)


def total_loss(model: Model[Any], reports: Report, labels: EncodedLabel) -> Float[Array, ""]:
    """The loss summed over `rows, turns`."""
    return jax.vmap(jax.vmap(model.loss))(reports, labels).sum()
