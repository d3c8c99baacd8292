"""Lee and Kim's tracker's models and states of format 1."""

from typing import Any, ClassVar

import numpy as np
from jaxtyping import Float

from jaxdst.features.turn import Capacity
from jaxdst.filtering.posterior import Posterior
from jaxdst.trackers.format1 import Format1, StateArrays, StoredModel
from jaxdst.trackers.lee_kim.patterns import CLASSES, USER_PRIORITY, general_pattern, main_type
from jaxdst.trackers.lee_kim.settings import LeeKimSettings


class LeeKimFormat1(Format1):
    default_sizes: ClassVar = {"candidates": 8, "partitions": 10, "histories": 3, "units": 50}

    def upgrade(self, model: StoredModel) -> StoredModel:
        """Weights that format 1 lacks are zeros, which change nothing."""
        settings = {name: value for name, value in model.settings.items() if name not in ("init_scale", "reward")}
        settings |= {"unheard": False, "unknown_acts": "read", "overflow": "joins"}
        settings |= {"lstm_epochs": 0, "log_loss": 0.0, "dropout": 0.0}
        if settings["prior"] == "slot":
            settings["prior"] = "value"
        return StoredModel(settings, model.vocabulary, model.weights | _by_level(model))

    def state_shapes(self, settings: LeeKimSettings, vocabulary: Any, capacity: Capacity) -> dict[str, tuple[int, ...]]:
        histories, units = (settings.histories, settings.units) if settings.has_lstm else (1, 0)
        return {
            "value_ids": (capacity.slots, settings.candidates),
            "value_vocab_ids": (capacity.slots, settings.candidates),
            "partitions.patterns": (capacity.slots, settings.partitions),
            "partitions.alive": (settings.partitions,),
            "belief": (settings.partitions, histories),
            "memory.cell": (histories, units),
            "memory.output": (histories, units),
        }

    def posterior(self, state: StateArrays) -> Posterior:
        patterns, joint = state["partitions.patterns"], state["belief"].sum(-1)
        by_slot = (patterns[:, None] == np.arange(state["value_ids"].shape[-1] + 1)[:, None]) @ joint
        arrays: list[Any] = [state["value_ids"], by_slot[:, 1:], by_slot[:, 0], np.zeros(len(by_slot))]
        return Posterior(*arrays)._replace(joint_goals=patterns.T, joint=joint)  # type: ignore[arg-type]


def _by_level(model: StoredModel) -> dict[str, Float[np.ndarray, "..."]]:
    """The weights of patterns, as terms of the sum over a general level and a specific one.

    Format 1 took the most specific pattern that it knew, which might be the general one. The LSTM read that alone, and
    the direct edge added the general one to it.
    """
    patterns = model.vocabulary["patterns"]
    user_types = [main_type(name.partition("/")[0].split("+"), USER_PRIORITY) for name in patterns]
    general = np.array([patterns.index(general_pattern(name)) for name in user_types], int)
    is_general = (general == np.arange(len(patterns)))[:, None]
    direct = model.weights["user_action/direct"]
    weights = {"user_action/direct": np.where(is_general, 2 * direct, direct - direct[general])}
    if (compressing := model.weights.get("lstm/compressing")) is not None:
        rows = compressing.reshape(len(patterns), CLASSES * compressing.shape[-1])
        weights["lstm/compressing"] = np.where(is_general, rows, rows - rows[general]).reshape(compressing.shape)
    return weights
