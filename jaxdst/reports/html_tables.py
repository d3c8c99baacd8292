"""The report's tables of figures."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from jaxdst.reports.tables import DEFAULT_FALSE_ACCEPTS, GROUP_TITLES
from jaxdst.reports.text import escaped, figure
from jaxdst.scoring.confidence import THRESHOLD_DECIMALS
from jaxdst.scoring.scores import Difference, Scores

Trackers = Mapping[str, Scores]
# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")


class _Metric(NamedTuple):
    title: str
    stat: str
    sign: int
    """1 where higher is better, -1 where lower is."""


_ACCURACY, _L2 = _Metric("accuracy", "acc", 1), _Metric("L2", "l2", -1)
_ROC, _ECE = _Metric("ROC v2 CA05", "roc.v2_ca05", 1), _Metric("calibration error", "ece", -1)


def table(head: Iterable[str], rows: Iterable[str], kind: str = "figures") -> str:
    """`head` and `rows` are HTML."""
    cells = "".join(f"<th>{cell}</th>" for cell in head)
    body = "\n".join(rows)
    return (
        f'<div class="scroll"><table class="{kind}"><thead><tr>{cells}</tr></thead><tbody>{body}</tbody></table></div>'
    )


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def tracker_heads(trackers: Trackers) -> list[str]:
    return [f'<i class="key" style="background:{colour(i)}"></i>{escaped(name)}' for i, name in enumerate(trackers)]


def bar(share: float, fill: str) -> str:
    width = 0.0 if math.isnan(share) else min(max(share, 0.0), 1.0)
    return f'<span class="bar"><i style="width:{width:.1%};background:{fill}"></i></span>'


def featured(trackers: Trackers) -> str:
    rows = []
    for opening, component, metric in _featured_rows(trackers):
        values = [round(scores.get(component, metric.stat), 3) for scores in trackers.values()]
        best = max((metric.sign * value for value in values if not math.isnan(value)), default=None)
        cells = []
        for scores, value in zip(trackers.values(), values, strict=True):
            tag = "b" if len(set(values)) > 1 and metric.sign * value == best else "span"
            cells.append(f"<td><{tag}>{figure(value)}</{tag}>{_range(*scores.interval(component, metric.stat))}</td>")
        rows.append(f"{opening}{''.join(cells)}</tr>")
    cells = [
        f"<td>{found.confidence:.{THRESHOLD_DECIMALS}f}<small>covers {found.coverage:.0%}</small></td>"
        if (found := scores.threshold(DEFAULT_FALSE_ACCEPTS))
        else "<td>none usable</td>"
        for scores in trackers.values()
    ]
    title = f"<th>Threshold</th><td>for {DEFAULT_FALSE_ACCEPTS:.0%} wrong</td>"
    rows.append(f'<tr class="group">{title}{"".join(cells)}</tr>')
    return table(["", "", *tracker_heads(trackers)], rows)


def differences(trackers: Trackers) -> str:
    """Each tracker minus the first."""
    first, *others = trackers.values()
    rows = []
    for opening, component, metric in _featured_rows(trackers):
        cells = [_difference(scores.difference(first, component, metric.stat), metric) for scores in others]
        rows.append(f"{opening}{''.join(cells)}</tr>")
    return table(["", "", *tracker_heads(trackers)[1:]], rows)


def by_slot(trackers: Trackers) -> str:
    """Without an ontology a slot that only one track names has no figure for the others."""
    rows = []
    counts = {slot: scores.count(component) for scores in trackers.values() for slot, component in scores.slots.items()}
    for slot, cases in counts.items():
        if cases:
            values = [
                each.get(each.slots[slot], "acc") if slot in each.slots else math.nan for each in trackers.values()
            ]
            cells = "".join(f"<td>{figure(value)}{bar(value, colour(i))}</td>" for i, value in enumerate(values))
            rows.append(f"<tr><th>{escaped(slot)}</th><td>{cases:,}</td>{cells}</tr>")
    return table(["slot", "cases", *tracker_heads(trackers)], rows)


def _featured_rows(trackers: Trackers) -> Iterator[tuple[str, str, _Metric]]:
    """Each row's opening HTML, its component and its metric."""
    for group, component in next(iter(trackers.values())).headline.items():
        if not all(group in scores.headline for scores in trackers.values()):
            continue  # without an ontology, there are requested slots only if a label or the track names one
        for metric in (_ACCURACY, _L2, _ROC, _ECE) if group == "joint" else (_ACCURACY, _L2, _ROC):
            start = f'<tr class="group"><th>{GROUP_TITLES[group]}</th>' if metric is _ACCURACY else "<tr><th></th>"
            yield f"{start}<td>{metric.title} {'↑' if metric.sign > 0 else '↓'}</td>", component, metric


def _difference(difference: Difference, metric: _Metric) -> str:
    value, low, high = difference
    verdict = ("better" if value * metric.sign > 0 else "worse") if low > 0 or high < 0 else ""
    word = f'<em class="{verdict}">{verdict}</em>' if verdict else ""
    return f'<td><span class="{verdict}">{figure(value, "+z.3f")}</span>{_range(low, high, "+z.3f")}{word}</td>'


def _range(low: float, high: float, form: str = ".3f") -> str:
    return "" if math.isnan(low) else f"<small>{low:{form}} to {high:{form}}</small>"
