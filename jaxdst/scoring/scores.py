"""What scoring returns: every official row, and the figures that the official scorers lack."""

import math
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import ClassVar, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from jaxdst.dialog.meaning import Pair
from jaxdst.dialog.printing import printable
from jaxdst.dialog.strays import StrayLabels
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike, atomic_write
from jaxdst.scoring import confidence
from jaxdst.scoring.bootstrap import Interval, PerDraw, ResampledCases, Times, central, resampled_mean, resamplings
from jaxdst.scoring.cases import Cases, select
from jaxdst.scoring.confidence import ROC_STATS, Bin, Confidences, Roc, Threshold
from jaxdst.scoring.dstc2_truth import folded
from jaxdst.scoring.errors import ERROR_KINDS, History, SlotError

_FORMULA_START = re.compile(r"(?:^|(?<=[,;]))(?=[\s\"]*[=+\-@])")

Estimator = Callable[[Times], PerDraw]


class Row(NamedTuple):
    """One row of a score file. `value` is NaN where it is undefined."""

    component: str
    stat: str
    schedule: int
    scheme: str
    cases: int
    value: float


class Difference(NamedTuple):
    """One tracker's figure minus another's, with its 95% interval."""

    value: float
    low: float
    high: float


class Scores(ABC):
    """One tracker's scores on one corpus. An undefined figure is NaN.

    Either challenge's name for the joint goal (`goal.joint`, `joint`) and for accuracy (`acc`, `accuracy`) will do.

    Attributes:
        rules: The challenge whose scorer applies.
        schedules: Which turns each of its schedules counts.
        schedule: The featured schedule, which methods use unless they are given another.
        dataset: The corpus's name.
        dialog_ids: Its dialogs, in order.
        wall_time: The seconds that the track file says tracking took, or NaN.
        slots: Each goal slot's component.
        headline: The component behind each group of featured figures.
        stray_labels: The labels that the corpus's ontology lacks, or None if there are none.
        read_as_unsaid: Each slot and value, such as `none`, that the labels write for a slot that has not been said.
        history: What had been labelled and heard by each turn, which tells the kinds of error apart.
        other_dataset: The dataset that the track file names, if that is another and the ids are mere positions.
    """

    rules: ClassVar[str]
    schedules: ClassVar[Mapping[int, str]]
    stats: ClassVar[Sequence[str]]
    _aliases: ClassVar[Mapping[str, str]]
    slots: Mapping[str, str]
    headline: Mapping[str, str]
    schedule: int = 2
    stray_labels: StrayLabels | None = None
    read_as_unsaid: tuple[Pair, ...] = ()
    other_dataset: str | None = None
    history: History
    _whole_slots: Mapping[str, str] = {}
    """The slot with several values that each of its folded parts belongs to."""

    def __init__(self, dataset: str, dialog_ids: list[str], lengths: list[int], wall_time: float | None) -> None:
        self.dataset, self.dialog_ids = dataset, dialog_ids
        self.wall_time = math.nan if wall_time is None else wall_time
        self.turns = sum(lengths)
        self._dialog_of_turn = np.repeat(np.arange(len(lengths)), np.array(lengths, int))
        self._cached_errors = lru_cache(1)(self._errors)
        self._cached_cases = lru_cache(4)(self._cases)
        self._cached_resamples = lru_cache(self._resamples)

    @property
    def featured(self) -> dict[str, float]:
        """The headline figures, with keys such as `joint_accuracy`, `joint_l2` and `joint_ece`."""
        stats = {"accuracy": "acc", "l2": "l2", "roc": "roc.v2_ca05"}
        figures = {
            f"{group}_{name}": self.get(component, stat)
            for group, component in self.headline.items()
            for name, stat in stats.items()
        }
        return figures | {"joint_ece": self.get("joint", "ece")}

    def get(self, component: str, stat: str, schedule: int | None = None, scheme: str = "a") -> float:
        """An official stat, or `ece`, the expected calibration error of the first entry in ten equal-count bins."""
        stat, cases = self._stat(stat), self._lookup(component, schedule, scheme)
        if stat in cases:
            return _mean(cases[stat])
        ranked = _confidences(cases)
        return confidence.calibration_error(ranked) if stat == "ece" else self._roc(ranked).stat(stat)

    def count(self, component: str, schedule: int | None = None, scheme: str = "a") -> int:
        """The N of a component's rows."""
        return len(self._lookup(component, schedule, scheme)["turn"])

    def interval(
        self, component: str, stat: str, schedule: int | None = None, scheme: str = "a", seed: int = 0
    ) -> Interval:
        """The 95% percentile bootstrap interval, resampling whole dialogs."""
        return central(self.resamples(component, stat, schedule, scheme, seed))

    def resamples(
        self, component: str, stat: str, schedule: int | None = None, scheme: str = "a", seed: int = 0
    ) -> PerDraw:
        """The figure in each resampling of the dialogs. The same seed gives every tracker the same ones."""
        return self._cached_resamples(self._key(component, schedule, scheme), self._stat(stat), seed).copy()

    def difference(
        self, other: "Scores", component: str, stat: str, schedule: int | None = None, scheme: str = "a", seed: int = 0
    ) -> Difference:
        """This figure minus `other`'s, with an interval from resampling the same dialogs for both."""
        if other.dialog_ids != self.dialog_ids:
            raise JaxdstError(f"a paired difference needs the same dialogs, not {self.dataset} and {other.dataset}")
        row = (component, stat, schedule or self.schedule, scheme)
        interval = central(self.resamples(*row, seed) - other.resamples(*row, seed))
        return Difference(self.get(*row) - other.get(*row), *interval)

    def threshold(self, false_accepts: float = 0.05, component: str = "joint") -> Threshold | None:
        """The lowest live probability at which at most this share of the accepted cases is wrong, if one is usable.

        The cases are the answers of `Belief.joint(1)`, or for a slot those of `Belief.top`.
        """
        if not 0.0 <= false_accepts <= 1.0:
            raise JaxdstError(f"the rate of false accepts is a share from 0 to 1, such as 0.05, not {false_accepts:g}")
        component, schedule, _ = self._key(component, None, "a")
        return confidence.lowest_threshold(_confidences(self._live_cases(component, schedule)), false_accepts)

    def reliability(self, component: str = "joint") -> list[Bin]:
        """The bins behind `ece`."""
        return confidence.reliability(_confidences(self._lookup(component)))

    def roc_curve(
        self, component: str = "joint", schedule: int | None = None, scheme: str = "a"
    ) -> tuple[Float[np.ndarray, " points"], Float[np.ndarray, " points"]]:
        """The share of wrong cases accepted, and of right ones, at each threshold from the highest down."""
        cases = _confidences(self._lookup(component, schedule, scheme))
        roc = confidence.roc_at(cases, np.concatenate([[0], confidence.run_ends(cases.score)]))
        return roc.false_accepts / max(roc.wrong, 1), roc.true_accepts / max(roc.right, 1)

    def outcomes(self, component: str = "joint", schedule: int | None = None) -> Cases:
        """Each case's `dialog` (an index into `dialog_ids`), `turn` within it, `confidence` and `correct`."""
        cases = self._lookup(component, schedule)
        dialog = self._dialog_of_turn[cases["turn"]]
        turn = cases["turn"] - np.searchsorted(self._dialog_of_turn, dialog)
        return {"dialog": dialog, "turn": turn, "confidence": cases["confidence"], "correct": cases["correct"]}

    def errors(self, schedule: int | None = None) -> list[SlotError]:
        """Each wrong slot of each wrong top joint goal, with its kind. Values that no ontology spells are folded."""
        return list(self._cached_errors(schedule or self.schedule))

    def error_counts(self, schedule: int | None = None) -> dict[str, int]:
        """How many of `errors` there are of each kind."""
        counts = Counter(error.kind for error in self.errors(schedule))
        return {kind: counts[kind] for kind in ERROR_KINDS}

    def rows(self) -> Iterator[Row]:
        """The official rows, in the official order."""
        for component, schedule, scheme in self._keys():
            cases = self._cases(component, schedule, scheme)
            roc = self._roc(_confidences(cases))
            for stat in self.stats:
                value = roc.stat(stat) if stat in ROC_STATS else _mean(cases[stat])
                yield Row(component, stat, schedule, scheme, len(cases["turn"]), value)

    def write_csv(self, path: PathLike) -> None:
        """Writes the score file, laid out as the challenge's own scorer does."""
        with atomic_write(path) as file:
            file.write("".join(f"{line}\n" for line in self._csv_lines()).encode())

    @abstractmethod
    def _keys(self) -> list[tuple[str, int, str]]:
        """Each (component, schedule, scheme), in the score file's order."""

    @abstractmethod
    def _cases(self, component: str, schedule: int, scheme: str) -> Cases: ...

    @abstractmethod
    def _live_cases(self, component: str, schedule: int) -> Cases:
        """The `confidence` and `correct` of the tracker's own answers, which the official lists may not show."""

    @abstractmethod
    def _answers(self, joint_cases: Cases) -> Iterator[Mapping[str, str]]:
        """Each case's top joint goal, folded."""

    @abstractmethod
    def _roc(self, cases: Confidences) -> Roc: ...

    @abstractmethod
    def _csv_lines(self) -> Iterator[str]: ...

    def _errors(self, schedule: int) -> list[SlotError]:
        cases, outcomes = self._lookup("joint", schedule), self.outcomes("joint", schedule)
        wrong, outcomes = select(cases, ~cases["correct"]), select(outcomes, ~cases["correct"])
        places = zip(wrong["turn"].tolist(), outcomes["dialog"].tolist(), outcomes["turn"].tolist(), strict=True)
        slots = {folded(slot): slot for slot in self.slots} | dict(self._whole_slots)
        return [
            SlotError(self.dialog_ids[dialog], turn, slots[slot], kind, answer, truth)
            for (number, dialog, turn), answers in zip(places, self._answers(wrong), strict=True)
            for slot, kind, answer, truth in self.history.errors(number, answers)
            if slot in slots
        ]

    def _basics(self) -> dict[str, str]:
        return {
            "total_wall_time": self._number(self.wall_time),
            "sessions": str(len(self.dialog_ids)),
            "turns": str(self.turns),
            "wall_time_per_turn": self._number(_ratio(self.wall_time, self.turns)),
            "dataset": text_cell(self.dataset),
        }

    @abstractmethod
    def _number(self, value: float) -> str: ...

    def _lookup(self, component: str, schedule: int | None = None, scheme: str = "a") -> Cases:
        return self._cached_cases(*self._key(component, schedule, scheme))

    def _key(self, component: str, schedule: int | None, scheme: str) -> tuple[str, int, str]:
        schedule = schedule or self.schedule
        key = (self._aliases.get(component, component), schedule, scheme)
        if key not in (keys := self._keys()):
            known = ", ".join(dict.fromkeys(name for name, _, _ in keys))
            raise JaxdstError(
                f"no score for {component!r} at schedule {schedule!r}, scheme {scheme!r}; there are {known}"
            )
        return key

    def _stat(self, name: str) -> str:
        stat = self._aliases.get(name, name)
        if stat != "ece" and stat not in self.stats:
            raise JaxdstError(f"there is no stat {stat!r}; there are {', '.join(self.stats)} and ece")
        return stat

    def _resamples(self, key: tuple[str, int, str], stat: str, seed: int) -> PerDraw:
        cases = self._cached_cases(*key)
        chunks = resamplings(len(self.dialog_ids), len(cases["turn"]), seed)
        return np.concatenate([[], *map(self._estimator(cases, stat), chunks)])

    def _estimator(self, cases: Cases, stat: str) -> Estimator:
        dialog = self._dialog_of_turn[cases["turn"]]
        if stat in cases:
            total, count = (np.bincount(dialog, term, len(self.dialog_ids)) for term in _terms(cases[stat]))
            return partial(resampled_mean, total, count)
        ranked, dialog = _confidences(cases), dialog[_by_confidence(cases)]
        if stat == "ece":
            return lambda times: ResampledCases(ranked, dialog, times).calibration_error()
        return lambda times: self._resampled_roc(ranked, dialog, times, stat)

    def _resampled_roc(self, cases: Confidences, dialog: Int[np.ndarray, " cases"], times: Times, stat: str) -> PerDraw:
        repeated = (Confidences(*(np.repeat(column, drawn[dialog]) for column in cases)) for drawn in times)
        return np.array([self._roc(each).stat(stat) for each in repeated])


def text_cell(text: str) -> str:
    """A printable CSV cell that no spreadsheet takes for a formula, whether it splits at commas or semicolons."""
    text = _FORMULA_START.sub("'", printable(text))
    return '"' + text.replace('"', '""') + '"' if re.search('[",]', text) else text


def _by_confidence(cases: Cases) -> Int[np.ndarray, " cases"]:
    return np.argsort(-cases["confidence"], kind="stable")


def _confidences(cases: Cases) -> Confidences:
    order = _by_confidence(cases)
    return Confidences(cases["confidence"][order], cases["correct"][order])


def _terms(values: Float[np.ndarray, " cases"]) -> tuple[Float[np.ndarray, " cases"], Float[np.ndarray, " cases"]]:
    """What each case adds to the numerator and the denominator of a mean."""
    counts = ~np.isnan(values)
    return np.where(counts, values, 0.0), counts.astype(float)


def _mean(values: Float[np.ndarray, " cases"]) -> float:
    return _ratio(*map(np.sum, _terms(values)))


def _ratio(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator else math.nan
