"""The dynamic tracker, as the rest of the package sees it."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.ontology import Ontology
from jaxdst.trackers.components import chosen_components, register_component
from jaxdst.trackers.dynamic.settings import DynamicSettings, DynamicVocabulary
from jaxdst.trackers.spec import TrackerSpec

if TYPE_CHECKING:
    from jaxdst.features.encoder import Block
    from jaxdst.features.words.phrases import PhraseFinder
    from jaxdst.features.words.targets import Target
    from jaxdst.filtering.model import Model
    from jaxdst.trackers.format1 import Format1


class Dynamic(TrackerSpec):
    names = ("dynamic",)
    settings = DynamicSettings
    vocabulary = DynamicVocabulary
    roles = ("goal_network", "request_network", "method_network", "matcher")

    def model(self, settings: DynamicSettings, vocabulary: DynamicVocabulary) -> "Model[Any]":
        from jaxdst.trackers.dynamic.model import DynamicModel

        networks = {role: each for role, each in chosen_components(settings).items() if role != "matcher"}
        return DynamicModel(settings, vocabulary, **networks)

    def blocks(
        self, settings: DynamicSettings, vocabulary: DynamicVocabulary, ontology: Ontology | None
    ) -> "list[Block]":
        from jaxdst.trackers.dynamic.inputs import blocks

        return blocks(settings, vocabulary, ontology)

    def fit_inputs(
        self, settings: DynamicSettings, vocabulary: DynamicVocabulary, corpora: Sequence[Corpus]
    ) -> tuple[DynamicVocabulary, list[DynamicVocabulary]]:
        if not settings.use_asr:
            return vocabulary, [vocabulary]
        from jaxdst.features.words.fitting import fit_ngrams
        from jaxdst.trackers.dynamic.inputs import phrase_finder

        whole, by_fold = fit_ngrams(corpora, partial(phrase_finder, settings, vocabulary), vocabulary.ngrams)
        return replace(vocabulary, ngrams=whole), [replace(vocabulary, ngrams=each) for each in by_fold]

    def format1(self) -> "Format1":
        from jaxdst.trackers.dynamic.format1 import DynamicFormat1

        return DynamicFormat1()


@register_component("no-matches")
def no_matches(vocabulary: DynamicVocabulary, ontology: Ontology | None) -> "PhraseFinder[Target]":
    """A `matcher` that finds nothing, which leaves the words to the n-gram regressions."""
    from jaxdst.features.words.phrases import PhraseFinder

    return PhraseFinder(())
