"""The names that a model has weights for, and how training chooses them."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from jaxdst.dialog.meaning import Pair
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Label
from jaxdst.features.acts import ActFeatures, Hypothesis
from jaxdst.settings import Settings

UNKNOWN = 1
"""The vocabulary id of a slot that is in use but has no weights of its own. Known slots follow it."""
LEAST_COUNT = 5
_LEAST_ACT_SHARE = 0.003
"""A few examples of an act type teach noise, which a system that uses it often would bring out."""
_MOST_ACT_TYPES = 64
_MOST_NAMES = 2000

Name = TypeVar("Name", bound=Hashable)
VocabularyT = TypeVar("VocabularyT", bound="Vocabulary")


class Vocabulary(Struct, frozen=True):
    """Each list is in the order of its weights. Anything that is not listed has none, and adds nothing to a sum.

    Attributes:
        ontology: The ontology of the training data, if the model knows names or reads words.
    """

    user_acts: tuple[str, ...] = ()
    system_acts: tuple[str, ...] = ()
    slots: tuple[str, ...] = ()
    requests: tuple[str, ...] = ()
    values: tuple[Pair, ...] = ()
    ontology: dict[str, Any] | None = None


class OpenOntology(Ontology):
    """The ontology that a model was trained on, standing in where the user gives none: it rules nothing out."""

    def allows(self, slot: str, value: str) -> bool:
        return True


class VocabularyCounter:
    """Counts over the training dialogs. A tracker with features of its own counts them in a subclass.

    Attributes:
        slots, requests, values: How many dialogs each comes up in.
        ontology: That of all the training sets, if they have the same.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.labelled_turns = 0
        self.user_acts, self.system_acts, self.slots, self.requests = (Counter[str]() for _ in range(4))
        self.values = Counter[Pair]()
        self.ontology: Ontology | None = None

    def add_turn(self, prompt: ActFeatures, hypotheses: Sequence[Hypothesis]) -> None:
        self.system_acts.update(prompt.types)
        self.user_acts.update([act_type for _, _, acts in hypotheses for act_type in acts.types])

    def add_label(self, label: Label) -> None:
        self.labelled_turns += 1

    def common_names(self, fine_tuning: bool) -> dict[str, Sequence[Any]]:
        """The names that are worth weights, by the vocabulary's field."""
        least = max(LEAST_COUNT, round(_LEAST_ACT_SHARE * self.labelled_turns))
        names: dict[str, Sequence[Any]] = {
            "user_acts": commonest(self.user_acts, least, _MOST_ACT_TYPES),
            "system_acts": commonest(self.system_acts, least, _MOST_ACT_TYPES),
        }
        if self.settings.names:
            names["slots"], names["requests"] = commonest(self.slots, 1), commonest(self.requests, 1)
            names["values"] = commonest(self.values, LEAST_COUNT)
        return names

    def extend(self, old: VocabularyT, fine_tuning: bool) -> VocabularyT:
        """`old` with the common names added at the end of its lists, so that its weights keep their meaning."""
        found = self.common_names(fine_tuning)
        new = replace(old, **{name: tuple(dict.fromkeys([*getattr(old, name), *found[name]])) for name in found})
        knows_names = new.slots or self.settings.uses_asr
        return replace(new, ontology=self.ontology.to_dict() if self.ontology and knows_names else None)


def commonest(counts: Mapping[Any, float], least: float, most: int = _MOST_NAMES) -> list[Any]:
    return sorted((name for name in counts if counts[name] >= least), key=lambda name: (-counts[name], name))[:most]


def ids(names: Iterable[Name], first: int = 1) -> dict[Name, int]:
    return {name: index for index, name in enumerate(names, first)}
