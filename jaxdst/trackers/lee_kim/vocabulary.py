"""The features that Lee and Kim's tracker has weights for, and how training chooses them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from jaxdst.dialog.acts import fold
from jaxdst.dialog.meaning import Pair
from jaxdst.dialog.turns import Label
from jaxdst.features.acts import ActFeatures, Hypothesis
from jaxdst.features.vocabulary import LEAST_COUNT, Vocabulary, VocabularyCounter, commonest
from jaxdst.trackers.lee_kim.patterns import OFFLIST, Shape, family, patterns_of, system_shape, user_shape
from jaxdst.trackers.lee_kim.settings import LeeKimSettings

_LEAST_PATTERN_COUNT = 40
"""Each pattern brings the LSTM 200 weights."""
_LEAST_VALUE_COUNT = 2
"""The penalty keeps the weights of a rare value small, and in a small corpus most values are rare."""


class LeeKimVocabulary(Vocabulary, frozen=True):
    """`types`, `patterns` and `slot_patterns` are the names of `patterns.py`.

    Attributes:
        system_types: The types of system act that are common enough to have a meaning.
        value_shares: For each of `values`, the share of training turns that had it as a goal.
        slot_sizes: For each of `slots`, how many values it can take.
    """

    system_types: tuple[str, ...] = ()
    value_shares: tuple[float, ...] = ()
    slot_sizes: tuple[int, ...] = ()
    types: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    slot_patterns: tuple[str, ...] = ()


class LeeKimCounter(VocabularyCounter):
    settings: LeeKimSettings

    def __init__(self, settings: LeeKimSettings) -> None:
        super().__init__(settings)
        self._shapes = Counter[tuple[Shape, Shape]]()
        self._prompts: dict[Shape, ActFeatures] = {}
        self._goals = Counter[Pair]()

    def add_turn(self, prompt: ActFeatures, hypotheses: Sequence[Hypothesis]) -> None:
        system = system_shape(prompt, None)
        self._prompts[system] = prompt
        self.system_acts.update(set(map(family, prompt.types)))
        users = [OFFLIST] + [user_shape(acts) for _, _, acts in hypotheses[: self.settings.hypotheses]]
        self._shapes.update([(user, system) for user in users])

    def add_label(self, label: Label) -> None:
        super().add_label(label)
        self._goals.update((fold(slot), fold(values[0])) for slot, values in label.goal.items() if values)

    def common_names(self, fine_tuning: bool) -> dict[str, Sequence[Any]]:
        names = super().common_names(fine_tuning)
        system_types = names.pop("system_acts")
        known = frozenset(system_types) if self.settings.unknown_acts == "ignored" else None
        types, patterns, slot_patterns = (Counter[str]() for _ in range(3))
        for (user, system), count in self._shapes.items():
            found = patterns_of(user, system_shape(self._prompts[system], known), self.settings.names)
            types.update(dict.fromkeys(found.types, count))
            patterns.update(dict.fromkeys(found.acts, count))
            for levels in found.slots.values():
                slot_patterns.update(dict.fromkeys(levels, count))
        if self.settings.names:
            names["values"] = commonest(self.values, _LEAST_VALUE_COUNT)
        return names | {
            "system_types": system_types,
            "types": commonest(types, LEAST_COUNT),
            "patterns": commonest(patterns, _LEAST_PATTERN_COUNT),
            "slot_patterns": commonest(slot_patterns, LEAST_COUNT),
        }

    def extend(self, old: Any, fine_tuning: bool) -> Any:
        """Adds the counts of equation 7. Beside its values, a slot can be unsaid or dontcare."""
        new = super().extend(old, fine_tuning)
        heard, listed = Counter(slot for slot, _ in self.values), self.ontology.values if self.ontology else {}
        return replace(
            new,
            value_shares=tuple(self._goals[pair] / self.labelled_turns for pair in new.values),
            slot_sizes=tuple(2 + (len(listed.get(slot, ())) or heard[slot]) for slot in new.slots),
        )
