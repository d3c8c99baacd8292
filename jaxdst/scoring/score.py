"""Scoring a tracker's output against a corpus's labels."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.strays import StrayCounter
from jaxdst.dialog.turns import Dialog
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike
from jaxdst.scoring.dstc1 import Dstc1Scores, Verdicts
from jaxdst.scoring.dstc2 import Dstc2Scores
from jaxdst.scoring.dstc2_table import Table
from jaxdst.scoring.errors import History
from jaxdst.scoring.multivalued import ScoredSplit
from jaxdst.scoring.placeholders import WithoutPlaceholders
from jaxdst.scoring.scores import Scores
from jaxdst.scoring.trackfile import IN_MEMORY, TrackFile, paired_in_memory

DEFAULT_ROCBINS = 10_000
MAX_ROCBINS = 1_000_000


def score(
    corpus: Corpus,
    tracked: PathLike | Iterable[Sequence[Belief]] | Mapping[str, Sequence[Belief]],
    rocbins: int = DEFAULT_ROCBINS,
    schedule: int | None = None,
) -> Scores:
    """Scores a track file, or each dialog's beliefs by id or in order, as the corpus's own challenge does.

    Args:
        rocbins: How many thresholds DSTC1's ROC figures try.
        schedule: The one to feature. By default the challenges' 2, and for other data 1: every labelled turn.
    """
    if not 2 <= rocbins <= MAX_ROCBINS:
        raise JaxdstError(f"rocbins must be from 2 to {MAX_ROCBINS:,}, not {rocbins:,}")
    kind = Dstc1Scores if corpus.kind == "dstc1" else Dstc2Scores
    if schedule is not None and schedule not in kind.schedules:
        choices = "; ".join(f"{number}, {turns}" for number, turns in kind.schedules.items())
        raise JaxdstError(f"{kind.rules}'s rules have no schedule {schedule!r}, only {choices}")
    corpus.require_ontology()
    corpus = WithoutPlaceholders(corpus)
    if isinstance(tracked, str | os.PathLike):
        trackfile = TrackFile(tracked, corpus)
        scores = _score(corpus, trackfile.paired(), trackfile.path, trackfile.wall_time, rocbins)
        scores.other_dataset = trackfile.other_dataset
    else:
        scores = _score(corpus, paired_in_memory(corpus, tracked), IN_MEMORY, None, rocbins)
    scores.schedule = schedule or (1 if corpus.kind == "plain" else 2)
    return scores


def _score(
    corpus: WithoutPlaceholders,
    paired: Iterable[tuple[Dialog, list[Any]]],
    source: str,
    wall_time: float | None,
    rocbins: int,
) -> Scores:
    split = ScoredSplit(corpus.ontology) if corpus.ontology and corpus.ontology.multivalued else None
    if split and corpus.kind == "dstc1":
        raise JaxdstError(f"{corpus.name}: DSTC1's labels cannot judge a slot with several values")
    ontology = split.ontology if split else corpus.ontology
    strays, history = StrayCounter(corpus.ontology), History(ontology)
    paired = _noted(paired, strays.add)
    paired = _noted(split.paired(paired, source) if split else paired, history.add)
    scores: Scores
    if corpus.kind == "dstc1":
        scores = Dstc1Scores(corpus.name, Verdicts(paired, source), wall_time, rocbins)
    else:
        table = Table(corpus, paired, source, split)
        if table.turns and all(truth.goal is None for truth in table.truth["a"].distinct):
            raise JaxdstError(f"{corpus.name}: no turn has a label to score against")
        scores = Dstc2Scores(corpus.name, table, wall_time)
    scores.stray_labels, scores.read_as_unsaid = strays.found, tuple(corpus.unsaid)
    if not history.has_slu:
        history = History(ontology, map(split.labelled, corpus) if split else corpus, from_words=True)
    scores.history = history
    return scores


def _noted(
    paired: Iterable[tuple[Dialog, list[Any]]], note: Callable[[Dialog], None]
) -> Iterator[tuple[Dialog, list[Any]]]:
    for dialog, turns in paired:
        note(dialog)
        yield dialog, turns
