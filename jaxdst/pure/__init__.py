"""A learned tracker's pure `init`, `step` and `loss`, with arrays to call them on, for your own JAX code."""

from jaxdst.features.labels import EncodedLabel
from jaxdst.features.turn import EncodedTurn, capacity_of
from jaxdst.filtering.model import Model, Params
from jaxdst.filtering.posterior import Posterior, is_right
from jaxdst.filtering.scan import filter_batch, filter_turns, total_loss
from jaxdst.pure.array_tracker import ArrayTracker
from jaxdst.pure.array_turns import DONTCARE, SYSTEM_ACTS, USER_ACTS, ArrayAct, ArrayTurn
from jaxdst.pure.models import build, load, trained

__all__ = [
    "DONTCARE",
    "SYSTEM_ACTS",
    "USER_ACTS",
    "ArrayAct",
    "ArrayTracker",
    "ArrayTurn",
    "EncodedLabel",
    "EncodedTurn",
    "Model",
    "Params",
    "Posterior",
    "Report",
    "build",
    "capacity_of",
    "filter_batch",
    "filter_turns",
    "is_right",
    "load",
    "room_of",
    "total_loss",
    "trained",
]

Report, room_of = Posterior, capacity_of
