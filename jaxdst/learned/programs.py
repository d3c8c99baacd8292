"""A trained model as functions from one packed array to another, ready to compile."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from jaxtyping import Array, Float, Int

from jaxdst.encoding.encoder import Encoder
from jaxdst.encoding.report import Report
from jaxdst.learned.model_file import TrainedModel
from jaxdst.models.build import build_model
from jaxdst.models.model import Params
from jaxdst.models.scan import filter_batch


class Programs:
    """A live call is handed only the turn, the weights being constants. A batch program serves any seed's weights."""

    def __init__(self, trained: TrainedModel, encoder: Encoder) -> None:
        self._model = build_model(trained.settings, trained.vocabulary, trained.members)
        self._params, self._encoder = trained.params, encoder

    def batch(self, params: Params, turns: Float[Array, "rows turns width"]) -> Float[Array, "rows turns report_width"]:
        reports = filter_batch(self._model, params, self._encoder.layout.unpack(turns))
        return jax.vmap(jax.vmap(_pack))(reports)

    def first_state(self) -> Float[Array, " state_width"]:
        return ravel_pytree(self._model.init(self._encoder.room))[0].astype(np.float32)

    def step(self, turn_and_state: Float[Array, " width"]) -> Float[Array, " report_and_state_width"]:
        return self._advance(self._model.step, turn_and_state)

    def assign(
        self, turn_and_state: Float[Array, " width"], row: Int[Array, ""]
    ) -> Float[Array, " report_and_state_width"]:
        return self._advance(partial(self._model.assign, row=row), turn_and_state)

    def _advance(
        self, update: Callable[[Any, Any, Any], tuple[Any, Report]], packed: Float[Array, " width"]
    ) -> Float[Array, " report_and_state_width"]:
        layout = self._encoder.layout
        like, unravel = ravel_pytree(self._model.init(self._encoder.room))
        state, report = update(self._params, unravel(packed[layout.width :].astype(like.dtype)), layout.unpack(packed))
        return jnp.concatenate([_pack(report), ravel_pytree(state)[0].astype(np.float32)])


def _pack(report: Report) -> Float[Array, " report_width"]:
    """Rounding must not lift a probability over 1."""
    numbers = {"numbers": report.numbers, "patterns": report.patterns}
    clipped = jax.tree.map(lambda array: jnp.minimum(array, 1.0), report)._replace(**numbers)
    return ravel_pytree(clipped)[0].astype(np.float32)
