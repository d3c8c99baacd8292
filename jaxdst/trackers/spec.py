"""The one description of a tracker that training, model files and live use go by."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.ontology import Ontology
from jaxdst.features.vocabulary import Vocabulary, VocabularyCounter
from jaxdst.settings import Settings

if TYPE_CHECKING:
    from jaxdst.features.encoder import Block, Encoder
    from jaxdst.features.symbols import SymbolTable
    from jaxdst.features.turn import Capacity
    from jaxdst.filtering.model import Model
    from jaxdst.trackers.format1 import Format1


class TrackerSpec(ABC):
    """A tracker needs its `names` and its `model`; the rest has defaults.

    The stock specs import JAX only inside their methods, so that `--help` and settings need none.

    Attributes:
        names: What `--tracker` calls it. Saved states pass between models of any of these names.
        roles: The parts that the `components` setting can replace.
        can_average: Whether several seeds can make an ensemble, which takes independent slots.
    """

    names: ClassVar[tuple[str, ...]]
    settings: ClassVar[type[Settings]] = Settings
    vocabulary: ClassVar[type[Vocabulary]] = Vocabulary
    counter: ClassVar[type[VocabularyCounter]] = VocabularyCounter
    roles: ClassVar[tuple[str, ...]] = ()
    can_average: ClassVar[bool] = True

    @abstractmethod
    def model(self, settings: Any, vocabulary: Any) -> "Model[Any]":
        """The tracker's pure functions."""

    def blocks(self, settings: Any, vocabulary: Any, ontology: Ontology | None) -> "list[Block]":
        """What writes the model's inputs. `ontology` is that of the dialogs being tracked."""
        from jaxdst.features.act_block import ActBlock

        return [ActBlock(settings, vocabulary)]

    def fit_inputs(self, settings: Any, vocabulary: Any, corpora: Sequence[Corpus]) -> tuple[Any, list[Any]]:
        """For blocks that learn from the labels: the vocabulary to keep, and one for each fold of the training set."""
        return vocabulary, [vocabulary]

    def explain(self, state: Mapping[str, Any], symbols: "SymbolTable") -> list[str]:
        """Lines that show what a state holds beyond its belief. `state` has its arrays, by their paths."""
        return []

    def format1(self) -> "Format1 | None":
        """How to read this tracker's models and states of format 1, if it had any."""
        return None

    def encoder(self, settings: Any, vocabulary: Any, ontology: Ontology | None, capacity: "Capacity") -> "Encoder":
        from jaxdst.features.encoder import Encoder

        return Encoder(self.blocks(settings, vocabulary, ontology), vocabulary, ontology, capacity, settings.mentions)
