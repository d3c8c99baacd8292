"""Henderson's tracker, as the rest of the package sees it."""

from typing import TYPE_CHECKING, Any

from jaxdst.features.vocabulary import Vocabulary
from jaxdst.trackers.components import chosen_components
from jaxdst.trackers.henderson.settings import HendersonCounter, HendersonSettings
from jaxdst.trackers.spec import TrackerSpec

if TYPE_CHECKING:
    from jaxdst.filtering.model import Model
    from jaxdst.trackers.format1 import Format1


class Henderson(TrackerSpec):
    names = ("dnn",)
    settings = HendersonSettings
    counter = HendersonCounter
    roles = ("scorer",)

    def model(self, settings: HendersonSettings, vocabulary: Vocabulary) -> "Model[Any]":
        from jaxdst.trackers.henderson.model import HendersonModel

        return HendersonModel(settings, vocabulary, **chosen_components(settings))

    def format1(self) -> "Format1":
        from jaxdst.trackers.henderson.format1 import HendersonFormat1

        return HendersonFormat1()
