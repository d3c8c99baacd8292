"""What the dynamic tracker's networks share.

Weights that read a name or a kind of event start at zero, so whatever training never shows has no effect.
"""

import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float

from jaxdst.trackers.dynamic.inputs import DynamicInputs
from jaxdst.trackers.dynamic.settings import DynamicSettings

zeros = nn.initializers.zeros


class TurnNetwork(nn.Module):
    """Sums a turn up for another network, from its act types and what its words say of them.

    With `faint_acts` it also tells small scores apart, which helps requests and methods but overfits goals.
    """

    settings: DynamicSettings
    faint_acts: bool = False

    @nn.compact
    def __call__(self, turn: DynamicInputs) -> Float[Array, " width"]:
        # Each has weights of its own, so that fine-tuning can add act types at the end of either list.
        inputs = {"user_acts": turn.user_acts, "system_acts": jnp.minimum(turn.system_acts, 1.0)}
        if self.faint_acts:
            inputs["faint_acts"] = spread(turn.user_acts)
        if self.settings.use_asr:
            inputs["words"] = jnp.concatenate([turn.speech, with_spread(turn.acts_by_ngrams)])
        width = self.settings.width
        return sum(
            (each @ self.param(name, zeros, (len(each), width)) for name, each in inputs.items()), jnp.zeros(width)
        )


def dense(
    width: int, events: list[Float[Array, "... _"]], others: list[Float[Array, "... _"]], name: str
) -> Float[Array, "... width"]:
    """One layer over both kinds of input, whose weights for `events` start at zero."""
    first_other = sum(event.shape[-1] for event in events)

    def kernel_init(key: Array, shape: tuple[int, ...], dtype: jnp.dtype) -> Array:
        return nn.initializers.lecun_normal()(key, shape, dtype).at[:first_other].set(0.0)

    return nn.Dense(width, kernel_init=kernel_init, name=name)(jnp.concatenate([*events, *others], -1))


def log_weights(hidden: Float[Array, "... width"], count: int, name: str) -> Float[Array, "... count"]:
    """Corrections that start at zero, and are bounded so that their exponentials stay finite."""
    return 12.0 * jnp.tanh(nn.Dense(count, kernel_init=zeros, name=name)(hidden) / 12.0)


def spread(probability: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
    """A log scale on which small probabilities differ, from 0 to about 1."""
    return jnp.log1p(probability * 1e3) / 7.0


def with_spread(probabilities: Float[Array, "*rows count"]) -> Float[Array, "*rows 2*count"]:
    return jnp.concatenate([probabilities, spread(probabilities)], -1)
