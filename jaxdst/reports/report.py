"""One self-contained HTML page that compares trackers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.resources import files

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.turns import Dialog
from jaxdst.files import PathLike, atomic_write
from jaxdst.reports import html_tables
from jaxdst.reports.borrowed import borrowed_from_focus
from jaxdst.reports.html_dialogs import DialogViews
from jaxdst.reports.html_plots import joint_goal_plots
from jaxdst.reports.names import named_by_file
from jaxdst.reports.tables import DEFAULT_FALSE_ACCEPTS, rules_line, seeds_line, size_line, warning_lines
from jaxdst.reports.text import escaped
from jaxdst.scoring.bootstrap import RESAMPLES
from jaxdst.scoring.comparison import Comparison, Track, compare, in_memory
from jaxdst.scoring.placeholders import WithoutPlaceholders
from jaxdst.scoring.trackfile import TrackFile


def write_report(
    path: PathLike,
    corpus: Corpus,
    trackfiles: PathLike | Sequence[PathLike] | Mapping[str, Track | list[Track]],
    schedule: int | None = None,
) -> None:
    """Writes the page. Differences are taken from the first tracker.

    Args:
        trackfiles: Their paths, or a map from the names to show to a run or a list of runs.
    """
    named = trackfiles if isinstance(trackfiles, Mapping) else named_by_file(trackfiles, corpus.name)
    groups = {name: runs if isinstance(runs, list) else [runs] for name, runs in named.items()}
    with atomic_write(path) as file:
        file.write("\n".join(_page(in_memory(corpus), groups, schedule)).encode())


def _page(corpus: Corpus, groups: Mapping[str, list[Track]], schedule: int | None) -> Iterator[str]:
    comparison = compare(corpus, groups, schedule)
    typical = {name: comparison.typical(name) for name in groups}
    trackers = {name: comparison.groups[name][run] for name, run in typical.items()}
    beliefs = {name: _beliefs_of(groups[name][run], corpus) for name, run in typical.items()}
    title = f"Trackers on {escaped(corpus.name)}"
    yield '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    yield """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
    style = files(__package__).joinpath("report.css").read_text("utf-8")
    yield f"<title>{title}</title><style>\n{style}</style></head>"
    yield f"<body><h1>{title}</h1>"
    yield f"<p>{size_line(comparison.runs[0])}. {rules_line(comparison.runs[0])}</p>"
    if len(comparison.single_runs) < len(groups):
        yield (
            "<p>A group's figures are means over its runs, and ± is their standard deviation. "
            "Its threshold, plots and dialogs are those of the run with the median joint accuracy.</p>"
        )
    for line in dict.fromkeys(line for scores in comparison.runs for line in warning_lines(scores)):
        yield f"<p><strong>{escaped(line)}</strong></p>"
    has_parts_to_borrow = not {"method", "requested"}.isdisjoint(comparison.runs[0].headline)
    borrowed = {name: borrowed_from_focus(corpus, beliefs[name]) if has_parts_to_borrow else set() for name in groups}
    yield from _figures(comparison, borrowed)
    yield _heading(
        "The top joint goal",
        "A higher ROC curve tells right from wrong better. A reliability curve below the diagonal is overconfident.",
    )
    yield joint_goal_plots(trackers)
    yield _heading(
        "Accuracy by slot", "From each slot's own list: a track file with only a joint list scores as empty."
    )
    yield html_tables.by_slot(comparison)
    yield from _dialogs(DialogViews(list(WithoutPlaceholders(corpus)), trackers, list(beliefs.values())))
    yield "</body></html>\n"


def _figures(comparison: Comparison, borrowed: html_tables.Borrowed) -> Iterator[str]:
    yield _heading(
        "Featured figures",
        f"Each has its 95% interval, from {RESAMPLES:,} resamplings; arrows point to the better side. "
        f"Of the top joint goals at or above the threshold, at most {DEFAULT_FALSE_ACCEPTS:.0%} are wrong.",
    )
    yield html_tables.featured(comparison, borrowed)
    if any(borrowed.values()):
        yield f"<p>{html_tables.BORROWED} Borrowed: this part of the track is what the rules of focus give.</p>"
    if len(comparison.groups) > 1:
        yield _heading(
            f"Paired differences from {escaped(next(iter(comparison.groups)))}",
            f"{escaped(seeds_line(comparison))} A difference is marked if its interval excludes zero.",
        )
        yield html_tables.differences(comparison, borrowed)
    yield _heading(
        "Errors by kind", "The wrong slots of the top joint goals, each counted under the first kind that fits it."
    )
    yield html_tables.errors(comparison)


def _dialogs(views: DialogViews) -> Iterator[str]:
    green = "A green bar is a value that the label accepts."
    if views.disputed:
        yield _heading(
            "Where the trackers disagree",
            f"The dialogs with the most turns that one tracker gets right and another wrong. {green}",
        )
        yield views.html(views.disputed, open_first=True)
    if views.worst:
        which = "Of the others, those" if views.disputed else "Those"
        yield _heading("Worst dialogs", f"{which} with the most wrong joint goals over all trackers. {green}")
        yield views.html(views.worst, open_first=not views.disputed)
    elif not views.disputed:
        yield _heading("Worst dialogs", "No tracker gets a joint goal wrong.")


def _beliefs_of(track: Track, corpus: Corpus) -> Callable[[Dialog], Sequence[Belief]]:
    if not callable(track):
        return TrackFile(track, corpus).beliefs
    tracked = track(corpus)
    return lambda dialog: tracked[dialog.id]


def _heading(title: str, explanation: str) -> str:
    return f"<h2>{title}</h2><p>{explanation}</p>"
