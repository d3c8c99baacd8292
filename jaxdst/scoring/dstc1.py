"""The DSTC1 scorer. Values are compared as written, case included."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar

import numpy as np
from jaxtyping import Bool

from jaxdst.corpora.decoding import located
from jaxdst.corpora.dstc1_values import GROUPS
from jaxdst.dialog.turns import Dialog, Label
from jaxdst.errors import JaxdstError
from jaxdst.scoring.cases import Cases, pool, select
from jaxdst.scoring.confidence import ROC_STATS, Confidences, Roc, roc_at
from jaxdst.scoring.dstc1_format import JOINT, Hypothesis, TrackedTurn, grouped
from jaxdst.scoring.dstc2_truth import folded
from jaxdst.scoring.ranking import REST, Lists
from jaxdst.scoring.scores import Scores

SCORER_VERSION = "1.7"
"""The version of the official scorer whose figures these are."""
_RIGHT, _WRONG = 1, 2
_LISTS = (*sorted(GROUPS), JOINT)


class Verdicts:
    """Whether each tracked hypothesis is right, found in one pass over a corpus and its track."""

    def __init__(self, paired: Iterable[tuple[Dialog, list[TrackedTurn]]], source: str) -> None:
        self.dialog_ids: list[str] = []
        self.lengths: list[int] = []
        self._lists = {name: Lists() for name in _LISTS}
        self._labels: list[Label] = []
        self._ends: list[bool] = []
        self.is_product: list[bool] = []
        self.best_joint: dict[int, Mapping[str, str]] = {}
        first_negative, highest = None, 0.0
        for dialog, tracked in paired:
            self.dialog_ids.append(dialog.id)
            self.lengths.append(len(tracked))
            for index, (turn, label) in enumerate(zip(tracked, dialog.labels or (), strict=True)):
                assert label is not None, "DSTC1 labels every turn"
                scores = self._add(turn, label)
                self._ends.append(index + 1 == len(tracked) or dialog.turns[index + 1].restart)
                highest = max([highest, *scores])
                if first_negative is None and min(scores, default=0.0) < 0.0:
                    first_negative = dialog.id, index
        if first_negative and not highest:
            cause = "a score is negative and none is positive; scores are probabilities, not log scores"
            raise located(source, first_negative[0], JaxdstError(f"turn {first_negative[1]}: {cause}"))

    def _add(self, turn: TrackedTurn, label: Label) -> list[float]:
        """Returns the turn's scores as written."""
        written = []
        for name, listed in turn.items():
            if listed and listed.hyps:
                ordered = sorted(listed.hyps, key=lambda hypothesis: -hypothesis.score)
                verdicts = [_RIGHT if _is_right(hypothesis, name, label.goal) else _WRONG for hypothesis in ordered]
                scores = [hypothesis.score for hypothesis in ordered]
                self._lists[name].add(len(self._labels), verdicts, [max(0.0, score) for score in scores])
                written += scores
                if name == JOINT:
                    self.best_joint[len(self._labels)] = grouped(ordered[0].slots) or {}
        self._labels.append(label)
        self.is_product.append(JOINT in turn and turn[JOINT].is_product)
        return written

    def cases(self, name: str) -> Cases:
        """Every turn of a group or of the joint goal, with a column for each schedule."""
        labels = self._labels

        def covers(groups: Iterable[Iterable[str] | None]) -> Bool[np.ndarray, " turns"]:
            return np.array([bool(some) and (name == JOINT or name in (some or ())) for some in groups], bool)

        ranked = self._lists[name].entries().ranked(len(labels), rest_wins_ties=True)
        rest_is_right = ~covers(label.goal for label in labels)
        right = np.where(ranked.code == REST, rest_is_right[ranked.turn], ranked.code == _RIGHT)
        mrr, avgp = ranked.best(right)
        hypotheses = ranked.total(ranked.code != REST)
        return {
            "turn": np.arange(len(labels)),
            "confidence": ranked.score[ranked.first],
            "correct": right[ranked.first],
            "is_rest": ranked.code[ranked.first] == REST,
            "accuracy": right[ranked.first].astype(float),
            "avgp": avgp,
            "mrr": mrr,
            "l2": math.sqrt(2.0) * np.abs(1.0 - ranked.total(ranked.score * right)),
            "hypcount": hypotheses,
            "nonempty": np.minimum(hypotheses, 1.0),
            "schedule1": np.ones(len(labels), bool),
            "schedule2": covers(label.mentioned for label in labels),
            "schedule3": covers(label.judged for label in labels) & np.array(self._ends, bool),
        }


class Dstc1Scores(Scores):
    rules = "DSTC1"
    schedules: ClassVar = {
        1: "every turn",
        2: "the turns that mention a slot",
        3: "the last turn before a restart or the end",
    }
    stats = tuple(sorted(("accuracy", "avgp", "hypcount", "l2", "mrr", "nonempty", *ROC_STATS)))
    _aliases: ClassVar = {"goal.joint": JOINT, "goal.all": "all", "acc": "accuracy"}

    def __init__(self, dataset: str, verdicts: Verdicts, wall_time: float | None, rocbins: int) -> None:
        super().__init__(dataset, verdicts.dialog_ids, verdicts.lengths, wall_time)
        self._rocbins, self._best_joint = rocbins, verdicts.best_joint
        self._is_product = np.array(verdicts.is_product, bool)
        self._parts = {name: verdicts.cases(name) for name in _LISTS}
        self.slots = {group: group for group in GROUPS}
        self.headline = {"joint": JOINT, "all": "all"}

    def _keys(self) -> list[tuple[str, int, str]]:
        return [(name, schedule, "a") for name in (*_LISTS, "all") for schedule in (1, 2, 3)]

    def _cases(self, component: str, schedule: int, scheme: str) -> Cases:
        parts = [self._parts[name] for name in (GROUPS if component == "all" else [component])]
        return pool([select(part, part[f"schedule{schedule}"]) for part in parts])

    def _live_cases(self, component: str, schedule: int) -> Cases:
        """A joint list that was cut short gives REST too much, so the product is taken from the groups."""
        cases = self._cases(component, schedule, "a")
        if component != JOINT:
            return cases
        turns = cases["turn"]
        confidence, correct = (
            np.stack([self._parts[group][name][turns] for group in GROUPS]) for name in ("confidence", "correct")
        )
        return {
            "confidence": np.where(self._is_product[turns], confidence.prod(axis=0), cases["confidence"]),
            "correct": np.where(self._is_product[turns], correct.all(axis=0), cases["correct"]),
        }

    def _answers(self, joint_cases: Cases) -> Iterator[Mapping[str, str]]:
        for turn, is_rest in zip(joint_cases["turn"].tolist(), joint_cases["is_rest"].tolist(), strict=True):
            yield {} if is_rest else {group: folded(value) for group, value in self._best_joint[turn].items()}

    def _roc(self, cases: Confidences) -> Roc:
        """Evenly spaced thresholds from the lowest score to the highest, where everything is rejected."""
        rising = cases.score[::-1]
        thresholds = np.linspace(rising[0], rising[-1], self._rocbins)[:-1] if len(rising) else rising
        return roc_at(cases, np.append(len(rising) - np.searchsorted(rising, thresholds), 0))

    def _csv_lines(self) -> Iterator[str]:
        for row in self.rows():
            yield f"{row.component},schedule{row.schedule},{row.stat},{row.cases},{self._number(row.value)}"
        basics = self._basics() | {"scorer_version": SCORER_VERSION}
        yield from (f"basic,,{name},,{value}" for name, value in basics.items())

    def _number(self, value: float) -> str:
        return "None" if math.isnan(value) else str(float(f"{value:.12g}"))


def _is_right(hypothesis: Hypothesis, name: str, truth: Mapping[str, tuple[str, ...]]) -> bool:
    """A hypothesis names exactly the groups that it should, each with a value that was judged true."""
    values = grouped(hypothesis.slots)
    expected = truth.keys() if name == JOINT else {name}
    if not values or values.keys() != expected:
        return False
    return all(value in truth.get(group, ()) for group, value in values.items())
