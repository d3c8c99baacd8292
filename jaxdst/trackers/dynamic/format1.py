"""The dynamic tracker's models and states of format 1."""

from typing import Any, ClassVar

from jaxdst.dialog.acts import fold
from jaxdst.dialog.ontology import METHODS
from jaxdst.features.acts import SlotFeature, ValueFeature
from jaxdst.features.turn import Capacity
from jaxdst.features.words.targets import WordEvidence
from jaxdst.filtering.posterior import Posterior
from jaxdst.trackers.dynamic.settings import DynamicSettings
from jaxdst.trackers.format1 import Format1, StateArrays, StoredModel

_SHUT = -100.0
"""A bias at which tanh is -1, so that a memory's gate lets nothing in."""


class DynamicFormat1(Format1):
    default_sizes: ClassVar = {"candidates": 8, "units": 16}

    def upgrade(self, model: StoredModel) -> StoredModel:
        """A part that the setting `without` left out becomes weights that have no effect."""
        settings, vocabulary, weights = model
        without = settings.pop("without")
        settings |= {"denial": 0.9, "fading": 0.8, "doubt": 0.0, "answering": 0.0, "silence": 0.0}
        if "transition" in without:
            settings["change_weight"] = 0.0
        if "unheard" in without:
            settings["unheard_weight"] = 0.0
        if "matches" in without:
            settings["components"] = {"matcher": "no-matches"}
        if "memory" in without:
            for layer in ("goal/value_out_memory", "goal/slot_out_memory"):
                weights[f"{layer}/kernel"][...] = 0.0
                weights[f"{layer}/bias"][..., : settings["units"]] = _SHUT
        if "system_values" in without:
            _blind_to_system_values(model)
        if "cues" not in without:
            vocabulary["ngrams"] = _ngrams(vocabulary["cues"])
        return model

    def state_shapes(
        self, settings: DynamicSettings, vocabulary: Any, capacity: Capacity
    ) -> dict[str, tuple[int, ...]]:
        slots, candidates = capacity.slots, settings.candidates
        return {
            "goals.value_ids": (slots, candidates),
            "goals.belief.values": (slots, candidates),
            "goals.belief.unsaid": (slots,),
            "goals.belief.unheard": (slots,),
            "goals.memory.values": (slots, candidates, settings.units),
            "goals.memory.slots": (slots, settings.units),
            "goals.relevance": (slots,),
            "requested": (capacity.requests,),
            "method": (len(METHODS),),
        }

    def posterior(self, state: StateArrays) -> Posterior:
        goals = ("goals.value_ids", "goals.belief.values", "goals.belief.unsaid", "goals.belief.unheard")
        arrays: list[Any] = [state[name] for name in (*goals, "requested", "method")]
        return Posterior(*arrays)


def _blind_to_system_values(model: StoredModel) -> None:
    events = len(ValueFeature) + 2 * len(WordEvidence) * model.settings["use_asr"]
    first_in_slot_layer = len(SlotFeature) + 2
    for layer, first in (("of_value", 0), ("of_slot", first_in_slot_layer), ("of_slot", first_in_slot_layer + events)):
        model.weights[f"goal/{layer}/kernel"][..., first + ValueFeature.CONFIRMING : first + len(ValueFeature), :] = 0.0


def _ngrams(cues: dict[str, Any]) -> dict[str, Any]:
    counts = cues.get("counts", {})
    columns = {target: column for column, target in enumerate(counts)}
    return {
        "targets": [[fold(part) for part in target.split("\t")] for target in counts],
        "counts": list(counts.values()),
        "weights": {
            feature: {columns[target]: weight for target, weight in by_target.items()}
            for feature, by_target in cues.get("weights", {}).items()
        },
    }
