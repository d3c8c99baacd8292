"""Scores, comparisons and reports."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from jaxdst.api.arguments import Dataset, as_corpus
from jaxdst.api.runs import Groups, as_groups
from jaxdst.dialog.belief import Belief
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike
from jaxdst.scoring import comparison
from jaxdst.scoring import score as scoring
from jaxdst.scoring.comparison import Comparison, in_memory
from jaxdst.scoring.scores import Scores

Tracked = Iterable[tuple[str, Sequence[Belief]]] | Iterable[Sequence[Belief]] | Mapping[str, Sequence[Belief]]


def score(
    dataset: Dataset, tracked: PathLike | Tracked, rocbins: int = scoring.DEFAULT_ROCBINS, schedule: int | None = None
) -> Scores:
    """Scores a tracker as the dataset's own challenge does. Plain files are scored as DSTC2 is.

    Args:
        tracked: A track file, what `track` returns or a dict of it, or each dialog's beliefs in the dataset's order.
        rocbins: How many thresholds DSTC1's ROC figures try.
        schedule: The one to feature. By default the challenges' 2, and for other data 1: every labelled turn.
    """
    corpus = as_corpus(dataset)
    if isinstance(tracked, str | os.PathLike | Mapping):
        return scoring.score(corpus, tracked, rocbins, schedule)
    if not isinstance(tracked, Iterable):
        raise JaxdstError(f"expected a track file or what `track` returns, not {type(tracked).__name__}")
    ids: list[str | None] = []
    scores = scoring.score(corpus, _without_ids(tracked, ids), rocbins, schedule)
    for given, expected in zip(ids, scores.dialog_ids, strict=True):
        if given not in (None, expected):
            raise JaxdstError(f"the beliefs are for dialog {given} where {corpus.name} has dialog {expected}")
    return scores


def compare(dataset: Dataset, groups: Groups, schedule: int | None = None) -> Comparison:
    """Compares groups of runs, such as the seeds of each model, by resampling both the runs and the dialogs.

    Args:
        groups: Each name with a run or a list of runs. A run is a track file, its `Scores`, or what `track` takes as a
            model.
        schedule: As for `score`.
    """
    corpus = in_memory(as_corpus(dataset))
    return comparison.compare(corpus, as_groups(groups, corpus.name), schedule)


def report(path: PathLike, dataset: Dataset, trackfiles: Groups, schedule: int | None = None) -> None:
    """Writes one self-contained HTML page that compares trackers with the first of them.

    Args:
        trackfiles: Their paths, or groups of runs as for `compare`, but not as `Scores`, which hold no beliefs.
        schedule: As for `score`.
    """
    from jaxdst.reports.report import write_report

    corpus = as_corpus(dataset)
    groups: dict[str, Any] = as_groups(trackfiles, corpus.name, output=path)
    if any(isinstance(run, Scores) for runs in groups.values() for run in runs):
        raise JaxdstError("a report shows beliefs, so it takes track files or models, not Scores")
    write_report(path, corpus, groups, schedule)


def _without_ids(tracked: Iterable[Any], ids: list[str | None]) -> Iterator[Sequence[Belief]]:
    """Each dialog's beliefs. Its id, or None if it came without one, is added to `ids`."""
    for item in tracked:
        has_id = isinstance(item, tuple) and len(item) == 2 and isinstance(item[0], str)
        ids.append(item[0] if has_id else None)
        yield item[1] if has_id else item
