"""What kind of mistake each wrong slot of a top joint goal is. Names are folded."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from jaxdst.dialog.acts import DONTCARE
from jaxdst.dialog.meaning import Pair, interpret, read_utterance
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.spelling import Spelling, keyed_dialog
from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.scoring.dstc2_truth import Goal, folded, scheme_a, stretches

ERROR_KINDS = {
    "never_heard": "the truth never heard",
    "missed_change": "a missed change of goal",
    "dontcare": "dontcare, missed or spurious",
    "spurious": "a spurious value",
    "no_value": "heard, but no value given",
    "wrong_value": "heard, but another value given",
}
"""Each kind with its title. An error is of the first kind that fits it."""


class SlotError(NamedTuple):
    """One wrong slot. `answer` is None for no value, and `truth` is empty for a slot that has not been said."""

    dialog: str
    turn: int
    slot: str
    kind: str
    answer: str | None
    truth: tuple[str, ...]


class _Firsts(NamedTuple):
    """For the values in the labels of one stretch of dialog: the first turn that each was labelled at, and heard at."""

    labelled: dict[Pair, int]
    heard: dict[Pair, int]


class History:
    """What had been labelled and heard by each turn of a corpus.

    Args:
        from_words: A value is heard if the recogniser's words contain it. Otherwise an SLU hypothesis must give it.
    """

    def __init__(self, ontology: Ontology | None, dialogs: Iterable[Dialog] = (), from_words: bool = False) -> None:
        self.has_slu = False
        self._ontology, self._spelling, self._from_words = ontology, Spelling(ontology), from_words
        self._goals: list[Goal | None] = []
        self._firsts: list[_Firsts] = []
        for dialog in dialogs:
            self.add(dialog)

    def add(self, dialog: Dialog) -> None:
        dialog = keyed_dialog(dialog, self._ontology)
        labels = dialog.labels or [None] * len(dialog.turns)
        self.has_slu = self.has_slu or any(turn.user for turn in dialog.turns)
        for stretch in stretches(dialog):
            start, goals = len(self._goals), [truth.goal for truth in scheme_a(labels[stretch])]
            firsts = _Firsts({}, {})
            met: set[Goal] = set()
            for number, goal in enumerate(goals, start):
                if goal and goal not in met:
                    met.add(goal)
                    for pair in [(slot, value) for slot, values in goal for value in values]:
                        firsts.labelled.setdefault(pair, number)
            awaited = set(firsts.labelled)
            for number, turn in enumerate(dialog.turns[stretch], start):
                if not awaited:
                    break
                if heard := (_in_words if self._from_words else _in_acts)(awaited, turn):
                    firsts.heard.update(dict.fromkeys(heard, number))
                    awaited -= heard
            self._goals += goals
            self._firsts += [firsts] * len(goals)

    def errors(self, turn: int, answers: Mapping[str, str]) -> Iterator[tuple[str, str, str | None, tuple[str, ...]]]:
        """The slot, kind, answer and truth of each error at a turn, which is numbered through the corpus."""
        goal = dict(self._goals[turn] or ())
        for slot in {**goal, **answers}:
            answer, truth = answers.get(slot), goal.get(slot, ())
            if answer not in truth:
                kind, true_values = (
                    self._kind(turn, slot, answer, truth),
                    [self._spelled(slot, value) for value in truth],
                )
                yield slot, kind, answer and self._spelled(slot, answer), tuple(true_values)

    def _spelled(self, slot: str, value: str) -> str:
        return self._spelling.listed_value(slot, value) or value

    def _kind(self, turn: int, slot: str, answer: str | None, truth: tuple[str, ...]) -> str:
        labelled, heard = self._firsts[turn]
        if truth and all(heard.get((slot, value), turn + 1) > turn for value in truth):
            return "never_heard"
        if answer is not None and labelled.get((slot, answer), turn) < turn:
            return "missed_change"
        if DONTCARE in (answer, *truth):
            return "dontcare"
        if not truth:
            return "spurious"
        return "no_value" if answer is None else "wrong_value"


def _in_acts(awaited: set[Pair], turn: Turn) -> set[Pair]:
    context = read_utterance(turn.system).context
    return {pair for acts, _ in turn.user for pair in interpret(acts, context).sets.items() if pair in awaited}


def _in_words(awaited: set[Pair], turn: Turn) -> set[Pair]:
    """No fixed words say `dontcare`, so it counts as heard."""
    words = "\n".join([folded(text) for text, _ in turn.asr])
    return {(slot, value) for slot, value in awaited if value == DONTCARE or value in words}
