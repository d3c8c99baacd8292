"""Henderson's tracker's models and states of format 1."""

from typing import Any, ClassVar

import numpy as np

from jaxdst.features.turn import Capacity
from jaxdst.features.vocabulary import Vocabulary
from jaxdst.filtering.posterior import Posterior
from jaxdst.trackers.format1 import Format1, StateArrays, StoredModel
from jaxdst.trackers.henderson.settings import HendersonSettings


class HendersonFormat1(Format1):
    default_sizes: ClassVar = {"candidates": 12, "window": 10, "features": "F4"}

    def upgrade(self, model: StoredModel) -> StoredModel:
        return model

    def state_shapes(
        self, settings: HendersonSettings, vocabulary: Vocabulary, capacity: Capacity
    ) -> dict[str, tuple[int, ...]]:
        candidates, (of_value, of_slot) = (capacity.slots, settings.candidates), settings.function_counts(vocabulary)
        return dict.fromkeys(("value_ids", "hypothesised", "belief", "held"), candidates) | {
            "value_window": (*candidates, settings.window + 1, of_value),
            "slot_window": (capacity.slots, settings.window + 1, of_slot),
        }

    def posterior(self, state: StateArrays) -> Posterior:
        other = 1.0 - state["belief"].sum(-1)
        arrays: list[Any] = [state["value_ids"], state["belief"], other, np.zeros_like(other)]
        return Posterior(*arrays)
