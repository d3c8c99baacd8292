"""Lee and Kim's tracker's models and states of format 1."""

from typing import Any, ClassVar

import numpy as np

from jaxdst.features.turn import Capacity
from jaxdst.filtering.posterior import Posterior
from jaxdst.trackers.format1 import Format1, StateArrays, StoredModel
from jaxdst.trackers.lee_kim.settings import LeeKimSettings


class LeeKimFormat1(Format1):
    default_sizes: ClassVar = {"candidates": 8, "partitions": 10, "histories": 3, "units": 50}

    def upgrade(self, model: StoredModel) -> StoredModel:
        return model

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
