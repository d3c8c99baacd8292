"""The part of the feature φ(u, ψ, a) that depends on the partition: whether each side's act agrees with it."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Int, Shaped

from jaxdst.features.acts import ValueFeature
from jaxdst.features.symbols import DONTCARE_ID
from jaxdst.filtering.candidates import Admission
from jaxdst.trackers.lee_kim.inputs import LeeKimInputs
from jaxdst.trackers.lee_kim.partitions import OPEN, flag_of_value
from jaxdst.trackers.lee_kim.patterns import CLASSES


class Consistency(NamedTuple):
    """How a turn's acts stand to each partition, as wholes and slot by slot."""

    user: Bool[Array, "acts pieces"]
    system: Bool[Array, " pieces"]
    slot_is_open: Bool[Array, "slots pieces"]
    user_by_slot: Bool[Array, "slots acts pieces"]
    system_by_slot: Bool[Array, "slots pieces"]


def consistency_of(turn: LeeKimInputs, admission: Admission, patterns: Int[Array, "slots pieces"]) -> Consistency:
    """A user's act agrees with a partition that has all its values; a system's, with one that has some and no rival."""
    candidates = jnp.arange(1, admission.mention.shape[-1] + 1, dtype=jnp.int32)
    about_candidate = ((admission.mention[:, None, :] == turn.about[:, :, None]) * candidates).sum(-1)
    user_by_slot = (turn.about[:, :, None] > 0) & (about_candidate[:, :, None] == patterns[:, None, :])
    stated = admission.by_candidate(turn.value_features[:, :, ValueFeature.CONFIRMING :].sum(-1)) > 0
    system_by_slot = flag_of_value(stated, patterns)
    rival = flag_of_value(stated.any(-1, keepdims=True) & ~stated & (admission.value_ids != DONTCARE_ID), patterns)
    return Consistency(
        user=(user_by_slot | (turn.about[:, :, None] == 0)).all(0),
        system=system_by_slot.any(0) & ~rival.any(0),
        slot_is_open=patterns == OPEN,
        user_by_slot=user_by_slot,
        system_by_slot=system_by_slot,
    )


def of_class(
    by_class: Shaped[Array, "*acts classes"], user: Bool[Array, "... pieces"], system: Bool[Array, "... pieces"]
) -> Shaped[Array, "*acts pieces"]:
    """The entry of each partition's class, by selection: a gather's gradient is far slower."""
    neither, user_only, system_only, both = (by_class[..., index, None] for index in range(CLASSES))
    return jnp.where(system, jnp.where(user, both, system_only), jnp.where(user, user_only, neither))
