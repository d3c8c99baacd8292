"""The features that Lee and Kim's tracker has weights for, and how training chooses them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from jaxdst.dialog.acts import fold
from jaxdst.dialog.meaning import Pair
from jaxdst.dialog.turns import Label
from jaxdst.features.acts import ActFeatures, Hypothesis
from jaxdst.features.vocabulary import LEAST_COUNT, Vocabulary, VocabularyCounter, commonest
from jaxdst.trackers.lee_kim.patterns import OFFLIST, Shape, patterns_of, shape_of
from jaxdst.trackers.lee_kim.settings import LeeKimSettings

_LEAST_PATTERN_COUNT = 40


class LeeKimVocabulary(Vocabulary, frozen=True):
    """`types`, `patterns` and `slot_patterns` are the names of `patterns.py`.

    Attributes:
        value_shares: For each of `values`, the share of training turns that had it as a goal.
        slot_sizes: For each of `slots`, how many values it can take.
    """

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
        self._goals = Counter[Pair]()

    def add_turn(self, prompt: ActFeatures, hypotheses: Sequence[Hypothesis]) -> None:
        users = [OFFLIST] + [shape_of(acts, False) for _, _, acts in hypotheses[: self.settings.hypotheses]]
        self._shapes.update([(user, shape_of(prompt, True)) for user in users])

    def add_label(self, label: Label) -> None:
        super().add_label(label)
        self._goals.update((fold(slot), fold(values[0])) for slot, values in label.goal.items() if values)

    def common_names(self, fine_tuning: bool) -> dict[str, Sequence[Any]]:
        """A combination that is too rare for its own weights counts towards its next, more general name."""
        counted = [(patterns_of(*shapes, self.settings.names), count) for shapes, count in self._shapes.items()]
        types = _total((name, count) for patterns, count in counted for name in patterns.types)
        by_slot = _total((name, n) for patterns, n in counted for pair in patterns.slots.values() for name in pair)
        names = commonest(_total((patterns.general, count) for patterns, count in counted), 1)
        for level in range(2):
            totals = _total((patterns.backoff[level], count) for patterns, count in counted)
            common = commonest(totals, _LEAST_PATTERN_COUNT)
            counted = [(patterns, count) for patterns, count in counted if patterns.backoff[level] not in common]
            names += common
        return super().common_names(fine_tuning) | {
            "types": commonest(types, LEAST_COUNT),
            "slot_patterns": commonest(by_slot, LEAST_COUNT),
            "patterns": names,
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


def _total(counts: Iterable[tuple[str, int]]) -> Counter[str]:
    total = Counter[str]()
    for name, count in counts:
        total[name] += count
    return total
