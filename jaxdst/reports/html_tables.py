"""The report's tables of figures."""

import math
from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean
from typing import NamedTuple

from jaxdst.reports.tables import DEFAULT_FALSE_ACCEPTS, GROUP_TITLES, LOWER_IS_BETTER, verdict
from jaxdst.reports.text import escaped, figure
from jaxdst.scoring.comparison import Comparison
from jaxdst.scoring.confidence import THRESHOLD_DECIMALS
from jaxdst.scoring.errors import ERROR_KINDS
from jaxdst.scoring.scores import Scores

Trackers = Mapping[str, Scores]
Borrowed = Mapping[str, set[str]]
"""For each tracker, the groups of featured figures that come from the rules of `focus`."""
BORROWED = "†"
# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")


_METRICS = {"accuracy": "acc", "L2": "l2", "ROC v2 CA05": "roc.v2_ca05", "calibration error": "ece"}


class _Row(NamedTuple):
    opening: str
    group: str
    component: str
    stat: str


def table(head: Iterable[str], rows: Iterable[str], kind: str = "figures") -> str:
    """`head` and `rows` are HTML."""
    cells = "".join(f"<th>{cell}</th>" for cell in head)
    body = "\n".join(rows)
    return (
        f'<div class="scroll"><table class="{kind}"><thead><tr>{cells}</tr></thead><tbody>{body}</tbody></table></div>'
    )


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def tracker_heads(trackers: Iterable[str]) -> list[str]:
    return [f'<i class="key" style="background:{colour(i)}"></i>{escaped(name)}' for i, name in enumerate(trackers)]


def bar(share: float, fill: str) -> str:
    width = 0.0 if math.isnan(share) else min(max(share, 0.0), 1.0)
    return f'<span class="bar"><i style="width:{width:.1%};background:{fill}"></i></span>'


def featured(comparison: Comparison, borrowed: Borrowed) -> str:
    rows = []
    for row in _featured_rows(comparison):
        summaries = {name: comparison.summary(name, row.component, row.stat) for name in comparison.groups}
        values = {round(summary.mean, 3) for summary in summaries.values() if not math.isnan(summary.mean)}
        best = (min if row.stat in LOWER_IS_BETTER else max)(values) if len(values) > 1 else None
        cells = []
        for name, (mean, spread, low, high) in summaries.items():
            tag = "b" if round(mean, 3) == best else "span"
            spread_text = "" if math.isnan(spread) else f" ± {spread:.3f}"
            mark = _mark(row.group in borrowed[name])
            cells.append(f"<td><{tag}>{figure(mean)}</{tag}>{spread_text}{mark}{_range(low, high)}</td>")
        rows.append(f"{row.opening}{''.join(cells)}</tr>")
    cells = [
        f"<td>{found.confidence:.{THRESHOLD_DECIMALS}f}<small>covers {found.coverage:.0%}</small></td>"
        if (found := runs[comparison.typical(name)].threshold(DEFAULT_FALSE_ACCEPTS))
        else "<td>none usable</td>"
        for name, runs in comparison.groups.items()
    ]
    title = f"<th>Threshold</th><td>for {DEFAULT_FALSE_ACCEPTS:.0%} wrong</td>"
    rows.append(f'<tr class="group">{title}{"".join(cells)}</tr>')
    return table(["", "", *_group_heads(comparison)], rows)


def differences(comparison: Comparison, borrowed: Borrowed) -> str:
    """Each group minus the first."""
    first, *others = comparison.groups
    rows = []
    for row in _featured_rows(comparison):
        cells = []
        for name in others:
            difference = comparison.difference(name, first, row.component, row.stat)
            word, mark = verdict(difference, row.stat), _mark(row.group in borrowed[name] | borrowed[first])
            cells.append(
                f'<td><span class="{word}">{figure(difference.value, "+z.3f")}</span>{mark}'
                f'{_range(difference.low, difference.high, "+z.3f")}<em class="{word}">{word}</em></td>'
            )
        rows.append(f"{row.opening}{''.join(cells)}</tr>")
    return table(["", "", *_group_heads(comparison)[1:]], rows)


def errors(comparison: Comparison) -> str:
    """The bars share one scale."""
    groups = [[scores.error_counts() for scores in runs] for runs in comparison.groups.values()]
    means = {kind: [fmean(counts[kind] for counts in runs) for runs in groups] for kind in ERROR_KINDS}
    most = max(map(max, means.values())) or 1.0
    rows = []
    for kind, title in ERROR_KINDS.items():
        cells = (
            f'<td><span class="count">{n:,.0f}</span>{bar(n / most, colour(i))}</td>' for i, n in enumerate(means[kind])
        )
        rows.append(f"<tr><th>{title}</th>{''.join(cells)}</tr>")
    totals = (f'<td><span class="count">{sum(column):,.0f}</span></td>' for column in zip(*means.values(), strict=True))
    rows.append(f'<tr class="group"><th>in all</th>{"".join(totals)}</tr>')
    return table(["", *_group_heads(comparison)], rows)


def by_slot(comparison: Comparison) -> str:
    """Without an ontology a slot that only one track names has no figure for the others."""
    rows = []
    counts = {slot: scores.count(component) for scores in comparison.runs for slot, component in scores.slots.items()}
    for slot, cases in counts.items():
        if cases:
            values = [
                fmean(each.get(each.slots[slot], "acc") if slot in each.slots else math.nan for each in runs)
                for runs in comparison.groups.values()
            ]
            cells = "".join(f"<td>{figure(value)}{bar(value, colour(i))}</td>" for i, value in enumerate(values))
            rows.append(f"<tr><th>{escaped(slot)}</th><td>{cases:,}</td>{cells}</tr>")
    return table(["slot", "cases", *_group_heads(comparison)], rows)


def _group_heads(comparison: Comparison) -> list[str]:
    sizes = (f"<small>{len(runs)} runs</small>" if len(runs) > 1 else "" for runs in comparison.groups.values())
    return [head + size for head, size in zip(tracker_heads(comparison.groups), sizes, strict=True)]


def _featured_rows(comparison: Comparison) -> Iterator[_Row]:
    for group, component in comparison.runs[0].headline.items():
        if not all(group in scores.headline for scores in comparison.runs):
            continue  # without an ontology, there are requested slots only if a label or the track names one
        for title, stat in _METRICS.items():
            if stat != "ece" or group == "joint":
                start = f'<tr class="group"><th>{GROUP_TITLES[group]}</th>' if stat == "acc" else "<tr><th></th>"
                yield _Row(f"{start}<td>{title} {'↓' if stat in LOWER_IS_BETTER else '↑'}</td>", group, component, stat)


def _mark(is_borrowed: bool) -> str:
    return f"<sup>{BORROWED}</sup>" if is_borrowed else ""


def _range(low: float, high: float, form: str = ".3f") -> str:
    return "" if math.isnan(low) else f"<small>{low:{form}} to {high:{form}}</small>"
