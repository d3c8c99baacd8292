"""The settings of Henderson's tracker, its training schedule, and the names that it has weights for."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta

from jaxdst.features.vocabulary import Vocabulary, VocabularyCounter
from jaxdst.settings import Candidates, Epochs, LearningRate, Mentions, Regularisation, Settings, Stage

_VALUE_FUNCTIONS = {"F1": 1, "F2": 6, "F3": 6, "F4": 7}
_SYSTEM_SLOT_FUNCTIONS = 3


class HendersonSettings(Settings, frozen=True, kw_only=True):
    fine_tunable: ClassVar = Settings.fine_tunable | {"shared_epochs", "patience"}

    candidates: Candidates = 12
    mentions: Mentions = 8
    window: Annotated[int, Meta(ge=1, le=100, description="T, the turns that are seen one by one.")] = 10
    features: Annotated[Literal["F1", "F2", "F3", "F4"], Meta(description="The set of feature functions.")] = "F4"
    hidden: Annotated[
        tuple[Annotated[int, Meta(ge=1, le=1024)], ...], Meta(description="Hidden layer sizes; empty for none.")
    ] = (20, 10, 2)
    initialisation: Annotated[
        Literal["separate", "single", "shared"],
        Meta(description="A network per slot, one for all, or one and then many."),
    ] = "shared"
    epochs: Epochs = 30
    shared_epochs: Annotated[int, Meta(ge=0, le=100_000, description="Passes before the slots part ways.")] = 10
    patience: Annotated[int, Meta(ge=1, description="Stop after this many passes with no held-out gain.")] = 3
    learning_rate: LearningRate = 0.005
    regularisation: Regularisation = 1e-3

    @property
    def has_slot_networks(self) -> bool:
        return self.names and self.initialisation != "single"

    def function_counts(self, vocabulary: Vocabulary) -> tuple[int, int]:
        """How many functions the feature set has of a value (1 to 6, and 9), and of a slot (10 to 12, 7 and 8)."""
        act_types = len(vocabulary.user_acts) + len(vocabulary.system_acts)
        of_slot = {"F3": act_types, "F4": _SYSTEM_SLOT_FUNCTIONS + act_types}.get(self.features, 0)
        return _VALUE_FUNCTIONS[self.features], of_slot

    def stages(self) -> list[Stage]:
        """Section 4.4."""
        per_slot = Stage(
            "per slot", "adam", self.epochs, self.learning_rate, frozen=("shared",), patience=self.patience
        )
        shared = per_slot._replace(name="shared", frozen=("own",))
        if not self.has_slot_networks:
            return [shared]
        if self.initialisation == "separate":
            return [per_slot]
        return [shared._replace(passes=self.shared_epochs), per_slot]


class HendersonCounter(VocabularyCounter):
    settings: HendersonSettings

    def common_names(self, fine_tuning: bool) -> dict[str, Sequence[Any]]:
        """No value has weights. Act types lie in the middle of the input layer, so fine-tuning cannot add any."""
        kept = [] if fine_tuning else ["user_acts", "system_acts"]
        kept += ["slots", "requests"] if self.settings.has_slot_networks else []
        return {field: names for field, names in super().common_names(fine_tuning).items() if field in kept}
