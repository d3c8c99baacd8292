"""Groups of runs, such as the seeds of each model, compared by resampling both the runs and the dialogs."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from jaxdst.corpora.corpus import Corpus, Joined
from jaxdst.dialog.belief import Belief
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike
from jaxdst.scoring.bootstrap import PerDraw, central
from jaxdst.scoring.score import score
from jaxdst.scoring.scores import Difference, Scores

Track = PathLike | Callable[[Corpus], Mapping[str, Sequence[Belief]]]
"""A track file, or what tracks a corpus."""


class Summary(NamedTuple):
    """A group's mean figure, the standard deviation of its runs (NaN for one), and the mean's 95% interval."""

    mean: float
    spread: float
    low: float
    high: float


class Comparison:
    """Groups of runs that were scored on the same dialogs. The runs of one group are not paired with another's.

    Attributes:
        groups: Each group's name, and the scores of its runs.
        single_runs: The groups of one run, whose intervals cannot count what another seed would have given.
    """

    def __init__(self, groups: Mapping[str, Sequence[Scores]]) -> None:
        if not groups:
            raise JaxdstError("a comparison needs at least one track file or model")
        if empty := [name for name, runs in groups.items() if not runs]:
            raise JaxdstError(f"the group {empty[0]!r} has no runs")
        self.groups = {name: list(runs) for name, runs in groups.items()}
        self.single_runs = [name for name, runs in groups.items() if len(runs) == 1]
        first, *others = self.runs
        for other in others:
            if other.dialog_ids != first.dialog_ids:
                raise JaxdstError(f"a comparison needs the same dialogs, not {first.dataset} and {other.dataset}")
            if other.schedule != first.schedule:
                raise JaxdstError(f"a comparison needs one schedule, not {first.schedule} and {other.schedule}")

    @property
    def runs(self) -> list[Scores]:
        return [scores for runs in self.groups.values() for scores in runs]

    def summary(self, name: str, component: str = "joint", stat: str = "acc", seed: int = 0) -> Summary:
        values = self._values(name, component, stat)
        spread = float(values.std(ddof=1)) if len(values) > 1 else math.nan
        return Summary(float(values.mean()), spread, *central(self._resampled_means(name, component, stat, seed)))

    def difference(
        self, name: str, other: str, component: str = "joint", stat: str = "acc", seed: int = 0
    ) -> Difference:
        """One group's mean minus the other's. Both get the same resampled dialogs."""
        ours, theirs = (self._resampled_means(group, component, stat, seed) for group in (name, other))
        value = self._values(name, component, stat).mean() - self._values(other, component, stat).mean()
        return Difference(float(value), *central(ours - theirs))

    def typical(self, name: str) -> int:
        """Which of a group's runs has the median joint accuracy; of two, the lower."""
        order = np.argsort(self._values(name, "joint", "acc"), kind="stable")
        return int(order[(len(order) - 1) // 2])

    def _values(self, name: str, component: str, stat: str) -> Float[np.ndarray, " runs"]:
        if name not in self.groups:
            raise JaxdstError(f"there is no group {name!r}; there are {', '.join(self.groups)}")
        return np.array([scores.get(component, stat) for scores in self.groups[name]])

    def _resampled_means(self, name: str, component: str, stat: str, seed: int) -> PerDraw:
        values = self._values(name, component, stat)
        over_dialogs = np.mean([scores.resamples(component, stat, seed=seed) for scores in self.groups[name]], axis=0)
        generator = np.random.default_rng([seed, 1 + list(self.groups).index(name)])
        return over_dialogs + _shifts_of_the_mean(values, len(over_dialogs), generator)


def compare(corpus: Corpus, groups: Mapping[str, Sequence[Track | Scores]], schedule: int | None) -> Comparison:
    def scored(run: Track | Scores) -> Scores:
        if not isinstance(run, Scores):
            return score(corpus, run(corpus) if callable(run) else run, schedule=schedule)
        if schedule not in (None, run.schedule):
            raise JaxdstError(f"the scores given feature schedule {run.schedule}, not {schedule}")
        return run

    return Comparison({name: list(map(scored, runs)) for name, runs in groups.items()})


def in_memory(corpus: Corpus) -> Corpus:
    """The corpus, read once for all runs when the first needs it."""
    if (parts := corpus.parts()) != [corpus]:
        return Joined(corpus.name, list(map(in_memory, parts)))
    dialogs = cache(lambda: list(corpus))
    return Corpus(corpus.name, corpus.kind, corpus.ontology, lambda labels, asr: iter(dialogs()))


def _shifts_of_the_mean(values: Float[np.ndarray, " runs"], draws: int, generator: np.random.Generator) -> PerDraw:
    """How far resampling the n runs moves their mean, times sqrt(n / χ²) with n - 1 degrees of freedom.

    A few runs understate their own spread, and know it only roughly. The factor allows for both, as Student's t does.
    """
    runs = len(values)
    if runs == 1:
        return np.zeros(draws)
    shifts = generator.choice(values, (draws, runs)).mean(axis=1) - values.mean()
    return shifts * np.sqrt(runs / generator.chisquare(runs - 1, draws))
