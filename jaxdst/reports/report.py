"""One self-contained HTML page that compares track files."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from jaxdst.corpora.corpus import Corpus
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike, atomic_write
from jaxdst.reports import html_tables
from jaxdst.reports.html_dialogs import worst_dialogs
from jaxdst.reports.html_plots import joint_goal_plots
from jaxdst.reports.tables import DEFAULT_FALSE_ACCEPTS, rules_line, size_line, warning_lines
from jaxdst.reports.text import escaped
from jaxdst.scoring.bootstrap import RESAMPLES
from jaxdst.scoring.placeholders import WithoutPlaceholders
from jaxdst.scoring.score import score


def write_report(
    path: PathLike,
    corpus: Corpus,
    trackfiles: PathLike | Sequence[PathLike] | Mapping[str, PathLike],
    schedule: int | None = None,
) -> None:
    """Writes the page. Differences are taken from the first track file.

    Args:
        trackfiles: Their paths, or a map from the names to show to their paths.
    """
    if isinstance(trackfiles, str | os.PathLike):
        trackfiles = [trackfiles]
    named = trackfiles if isinstance(trackfiles, Mapping) else _named(trackfiles, corpus.name)
    if not named:
        raise JaxdstError("a report needs at least one track file")
    with atomic_write(path) as file:
        file.write("\n".join(_page(corpus, named, schedule)).encode())


def _page(corpus: Corpus, trackfiles: Mapping[str, PathLike], schedule: int | None) -> Iterator[str]:
    dialogs = list(corpus)
    corpus = Corpus(corpus.name, corpus.kind, corpus.ontology, lambda labels, asr: iter(dialogs))
    trackers = {name: score(corpus, path, schedule=schedule) for name, path in trackfiles.items()}
    first_name, first = next(iter(trackers.items()))
    title = f"Trackers on {escaped(corpus.name)}"
    yield '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    yield """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
    style = files(__package__).joinpath("report.css").read_text("utf-8")
    yield f"<title>{title}</title><style>\n{style}</style></head>"
    yield f"<body><h1>{title}</h1>"
    yield f"<p>{size_line(first)}. {rules_line(first)}</p>"
    for line in dict.fromkeys(line for scores in trackers.values() for line in warning_lines(scores)):
        yield f"<p><strong>{escaped(line)}</strong></p>"
    yield _heading(
        "Featured figures",
        f"Each has its 95% interval, from {RESAMPLES:,} resamplings of whole dialogs; arrows point to the better side. "
        f"Of the top joint goals at or above the threshold, at most {DEFAULT_FALSE_ACCEPTS:.0%} are wrong.",
    )
    yield html_tables.featured(trackers)
    if len(trackers) > 1:
        yield _heading(
            f"Paired differences from {escaped(first_name)}",
            "Both trackers get the same resampled dialogs. A difference is marked if its interval excludes zero.",
        )
        yield html_tables.differences(trackers)
    yield _heading(
        "The top joint goal",
        "A higher ROC curve tells right from wrong better. A reliability curve below the diagonal is overconfident.",
    )
    yield joint_goal_plots(trackers)
    yield _heading(
        "Accuracy by slot", "From each slot's own list: a track file with only a joint list scores as empty."
    )
    yield html_tables.by_slot(trackers)
    yield _heading(
        "Worst dialogs",
        "Those with the most wrong joint goals over all trackers. A green bar is a value that the label accepts.",
    )
    yield worst_dialogs(WithoutPlaceholders(corpus), trackers, trackfiles)
    yield "</body></html>\n"


def _heading(title: str, explanation: str) -> str:
    return f"<h2>{title}</h2><p>{explanation}</p>"


def _named(paths: Sequence[PathLike], dataset: str) -> dict[str, PathLike]:
    """`focus.dstc2_dev.track.json.gz` is `focus`. Where that would confuse two files, paths are shown whole."""
    whole = [os.fspath(path) for path in paths]
    if repeated := [path for path in whole if whole.count(path) > 1]:
        raise JaxdstError(f"{repeated[0]}: the track file is given twice")
    endings = rf"(?<=.)([._-]{re.escape(dataset)})?(\.track)?(\.json)?(\.gz)?$"
    short = [re.sub(endings, "", Path(path).name) for path in whole]
    return dict(zip(short if len(set(short)) == len(short) else whole, paths, strict=True))
