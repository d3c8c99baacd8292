"""Scoring a tracker's output against a corpus's labels."""

import os
from collections.abc import Iterable, Sequence

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.belief import Belief
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike
from jaxdst.scoring.dstc1 import Dstc1Scores, Verdicts
from jaxdst.scoring.dstc2 import Dstc2Scores
from jaxdst.scoring.dstc2_table import Table
from jaxdst.scoring.scores import Scores
from jaxdst.scoring.trackfile import IN_MEMORY, TrackFile, paired_in_memory

DEFAULT_ROCBINS = 10_000
MAX_ROCBINS = 1_000_000


def score(corpus: Corpus, tracked: PathLike | Iterable[Sequence[Belief]], rocbins: int = DEFAULT_ROCBINS) -> Scores:
    """Scores a track file, or each dialog's beliefs in the corpus's order, as the corpus's own challenge does.

    Args:
        rocbins: How many thresholds DSTC1's ROC figures try.
    """
    if not 2 <= rocbins <= MAX_ROCBINS:
        raise JaxdstError(f"rocbins must be from 2 to {MAX_ROCBINS:,}, not {rocbins:,}")
    if isinstance(tracked, str | os.PathLike):
        trackfile = TrackFile(tracked, corpus)
        paired, source, wall_time = trackfile.paired(), trackfile.path, trackfile.wall_time
    else:
        paired, source, wall_time = paired_in_memory(corpus, tracked), IN_MEMORY, None
    if corpus.kind == "dstc1":
        return Dstc1Scores(corpus.name, Verdicts(paired, source), wall_time, rocbins)
    table = Table(corpus, paired, source)
    if table.turns and all(truth.goal is None for truth in table.truth["a"].distinct):
        raise JaxdstError(f"{corpus.name}: no turn has a label to score against")
    return Dstc2Scores(corpus.name, table, wall_time)
