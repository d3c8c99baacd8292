"""The dynamic tracker's networks for requested slots and the method."""

import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float

from jaxdst.dialog.ontology import METHODS
from jaxdst.features.acts import RequestFeature
from jaxdst.features.symbols import EMPTY
from jaxdst.features.vocabulary import UNKNOWN
from jaxdst.filtering.model import look_up
from jaxdst.trackers.dynamic.inputs import DynamicInputs
from jaxdst.trackers.dynamic.layers import dense, log_weights, with_spread, zeros
from jaxdst.trackers.dynamic.settings import DynamicSettings, DynamicVocabulary

_FLOOR = 2e-3
"""Keeps a request or a method possible whatever the SLU says."""


class RequestNetwork(nn.Module):
    """The probability that each slot is being asked for. With zero outputs, it is the turn's evidence."""

    settings: DynamicSettings
    vocabulary: DynamicVocabulary

    @nn.compact
    def __call__(
        self, before: Float[Array, " requests"], turn: DynamicInputs, summary: Float[Array, " width"]
    ) -> Float[Array, " requests"]:
        width, asked = self.settings.width, turn.request_features[:, RequestFeature.REQUESTED]
        masses = jnp.maximum(jnp.column_stack([asked, before, asked.sum() - asked, before.sum() - before]), 0.0)
        rank = jnp.column_stack([asked - asked.max(), asked / (asked.sum() + 1e-3), asked > 0])
        events = [turn.request_features]
        if self.settings.use_asr:
            events.append(with_spread(turn.request_evidence))
        layer = dense(width, events, [with_spread(masses), rank], "of_request")
        layer += nn.Dense(width, use_bias=False, name="of_turn")(summary)
        # A request's own name, and those of the requests that were heard, which may be mishearings of it.
        names = self.param("requests", zeros, (len(self.vocabulary.requests), 2, width))
        names = look_up(names, turn.request_vocab_ids, UNKNOWN + 1)
        layer += names[:, 0] + (asked[:, None] * names[:, 1]).sum(0)
        odds = (asked + _FLOOR) / (jnp.maximum(1.0 - asked, 0.0) + _FLOOR)
        return nn.sigmoid(jnp.log(odds) + _corrections(layer, 1)[:, 0]) * (turn.request_vocab_ids != EMPTY)


class MethodNetwork(nn.Module):
    """The distribution over methods: a turn shows one, or shows `none` and leaves the last in force."""

    settings: DynamicSettings
    vocabulary: DynamicVocabulary

    @nn.compact
    def __call__(
        self, before: Float[Array, " methods"], turn: DynamicInputs, summary: Float[Array, " width"]
    ) -> Float[Array, " methods"]:
        layer = dense(self.settings.width, [with_spread(turn.methods)], [before, summary], "of_turn")
        of_shown, of_kept = jnp.split(_corrections(layer, 2 * len(METHODS)), 2)
        heard = turn.methods.at[0].add(jnp.maximum(1.0 - turn.methods.sum(), 0.0))
        shown = (heard + _FLOOR) * jnp.exp(of_shown)
        weights = shown.at[0].set(0.0) + shown[0] * before * jnp.exp(of_kept)
        return weights / weights.sum()


def _corrections(layer: Float[Array, "... width"], count: int) -> Float[Array, "... count"]:
    hidden = layer + nn.Dense(layer.shape[-1], name="hidden")(nn.relu(layer))
    return log_weights(nn.relu(hidden), count, "out")
