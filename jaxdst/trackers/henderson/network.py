"""The network of Figure 1."""

import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float

from jaxdst.features.vocabulary import Vocabulary
from jaxdst.trackers.henderson.settings import HendersonSettings


class Scorer(nn.Module):
    """E(t, v) = w · tanh(... tanh(W f + b)) for each of a slot's values v, and B, the score of "other"."""

    settings: HendersonSettings
    vocabulary: Vocabulary

    @nn.compact
    def __call__(
        self, value_window: Float[Array, "candidates window functions"], slot_window: Float[Array, "window functions"]
    ) -> tuple[Float[Array, " candidates"], Float[Array, ""]]:
        first, *later = (*self.settings.hidden, 1)
        # One input layer in two parts, as most inputs are the same for every value. Those start at zero, so that an
        # act type which training never puts in some part of the window has no random effect there.
        layer = nn.Dense(first, name="of_value")(value_window.reshape(len(value_window), -1))
        if slot_window.size:
            of_slot = nn.Dense(first, use_bias=False, kernel_init=nn.initializers.zeros, name="of_slot")
            layer += of_slot(slot_window.T.ravel())
        for width in later:
            layer = nn.Dense(width)(jnp.tanh(layer))
        return layer[:, 0], self.param("other", nn.initializers.zeros, ())
