"""Lee and Kim's tracker, as the rest of the package sees it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from jaxdst.dialog.ontology import Ontology
from jaxdst.features.symbols import SymbolTable
from jaxdst.trackers.components import chosen_components
from jaxdst.trackers.lee_kim.settings import LeeKimSettings
from jaxdst.trackers.lee_kim.vocabulary import LeeKimCounter, LeeKimVocabulary
from jaxdst.trackers.spec import TrackerSpec

if TYPE_CHECKING:
    from jaxdst.features.encoder import Block
    from jaxdst.filtering.model import Model
    from jaxdst.trackers.format1 import Format1


class LeeKim(TrackerSpec):
    names = ("lsc", "lc", "sc", "c")
    settings = LeeKimSettings
    vocabulary = LeeKimVocabulary
    counter = LeeKimCounter
    roles = ("observation", "prior", "lstm", "user_action", "unheard")
    can_average = False

    def model(self, settings: LeeKimSettings, vocabulary: LeeKimVocabulary) -> "Model[Any]":
        from jaxdst.trackers.lee_kim.model import LeeKimModel

        return LeeKimModel(settings, vocabulary, **chosen_components(settings))

    def blocks(
        self, settings: LeeKimSettings, vocabulary: LeeKimVocabulary, ontology: Ontology | None
    ) -> "list[Block]":
        from jaxdst.trackers.lee_kim.inputs import NBestBlock

        return [*super().blocks(settings, vocabulary, ontology), NBestBlock(settings, vocabulary)]

    def explain(self, state: Mapping[str, Any], symbols: SymbolTable) -> list[str]:
        from jaxdst.trackers.lee_kim.explanation import explain

        return explain(state, symbols)

    def format1(self) -> "Format1":
        from jaxdst.trackers.lee_kim.format1 import LeeKimFormat1

        return LeeKimFormat1()
