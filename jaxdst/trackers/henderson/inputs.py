"""The feature functions of section 3.1, and the window that holds them."""

import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxdst.features.act_block import ActInputs
from jaxdst.features.acts import SlotFeature, ValueFeature
from jaxdst.features.vocabulary import Vocabulary

Heard = Float[Array, "slots candidates features"]


def value_functions(heard: Heard, turn: ActInputs, vocabulary: Vocabulary) -> Float[Array, "slots candidates 7"]:
    """f(t, v) for each candidate v. A score is the SLU's probability that the user did that."""

    def score_of(act_type: str) -> Float[Array, ""] | float:
        return turn.user_acts[vocabulary.user_acts.index(act_type)] if act_type in vocabulary.user_acts else 0.0

    informed, implied = heard[..., ValueFeature.INFORMED], heard[..., ValueFeature.IMPLYING]
    rank = 1 + (informed[:, None, :] > informed[:, :, None] + 1e-6).sum(-1)
    go_back, negate = score_of("goback"), score_of("negate")
    contradicted = informed.sum(-1, keepdims=True) - informed + heard[..., ValueFeature.DENIED] + go_back + negate
    functions = [
        informed,  # 1: the SLU score
        (informed > 0) / rank,  # 2: the rank score
        heard[..., ValueFeature.AFFIRMED],  # 3: the affirm score
        heard[..., ValueFeature.NEGATED],  # 4: the negate score
        go_back * jnp.maximum(implied, heard[..., ValueFeature.CONFIRMING]),  # 5: the go-back score
        implied * jnp.maximum(1.0 - contradicted, 0.0),  # 6: the implicit score
        heard[..., ValueFeature.REFUSING],  # 9: the system cannot help with v
    ]
    return jnp.stack(functions, -1)


def slot_functions(heard: Heard, turn: ActInputs) -> Float[Array, "slots functions"]:
    """Functions 10 to 12 (the system confirmed, requested or informed the slot), then 7 and 8 (each act type)."""
    confirmed = (heard[..., ValueFeature.CONFIRMING] + heard[..., ValueFeature.IMPLYING]).max(-1)
    informed = (heard[..., ValueFeature.STATING] - heard[..., ValueFeature.IMPLYING]).max(-1)
    act_types = jnp.tile(jnp.concatenate([turn.user_acts, turn.system_acts]), (len(heard), 1))
    return jnp.column_stack([confirmed, turn.slot_features[:, SlotFeature.ASKED], informed, act_types])


def slide(
    window: Float[Array, "*rows window functions"], latest: Float[Array, "*rows functions"]
) -> Float[Array, "*rows window functions"]:
    """f(t), ..., f(t - T + 1), and the sum of f(0), ..., f(t - T)."""
    older = window[..., -2:, :].sum(-2, keepdims=True)
    return jnp.concatenate([latest[..., None, :], window[..., :-2, :], older], -2)
