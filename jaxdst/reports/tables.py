"""Scores and comparisons as plain text."""

import math
from collections.abc import Sequence

from jaxdst.reports.text import figure, printable
from jaxdst.scoring.comparison import Comparison
from jaxdst.scoring.confidence import LEAST_COVERAGE, THRESHOLD_DECIMALS
from jaxdst.scoring.errors import ERROR_KINDS
from jaxdst.scoring.placeholders import placeholder_note
from jaxdst.scoring.scores import Difference, Scores

GROUP_TITLES = {"joint": "Joint goal", "method": "Method", "requested": "Requested", "all": "All slots"}
DEFAULT_FALSE_ACCEPTS = 0.05
LOWER_IS_BETTER = frozenset(["l2", "l2.binary", "neglogp", "ece", "roc.v1_eer"])
_NEITHER_IS_BETTER = frozenset(["hypcount", "nonempty"])


def featured_table(scores: Scores, false_accepts: float = DEFAULT_FALSE_ACCEPTS) -> str:
    """What `jaxdst score` prints: the featured figures, errors by kind, calibration and the confidence threshold."""
    rows = [[f"schedule {scores.schedule}", "cases", "accuracy", "95% interval", "L2", "ROC v2 CA05"]]
    for group, component in scores.headline.items():
        accuracy, l2, roc = (figure(scores.get(component, stat), ".7f") for stat in ("acc", "l2", "roc.v2_ca05"))
        interval = _interval(*scores.interval(component, "acc"))
        rows.append([GROUP_TITLES[group], f"{scores.count(component):,}", accuracy, interval, l2, roc])
    return "\n".join(
        [
            f"{printable(scores.dataset)}: {size_line(scores)}",
            "",
            *_aligned(rows),
            "",
            *_error_lines(scores),
            rules_line(scores),
            f"Expected calibration error of the top joint goal: {figure(scores.get('joint', 'ece'), '.4f')}",
            _threshold_line(scores, false_accepts),
            *map(printable, warning_lines(scores)),
        ]
    )


def comparison_table(
    comparison: Comparison, component: str = "joint", stats: Sequence[str] = ("accuracy", "l2")
) -> str:
    """What `jaxdst compare` prints: each group's mean and spread, and its difference from the first group."""
    first, scores = next(iter(comparison.groups)), comparison.runs[0]
    lines = [f"{printable(scores.dataset)}: {size_line(scores)}", ""]
    for stat in stats:
        rows = [[f"{component} {stat}", "runs", "mean", "spread", "95% interval", "difference", "95% interval", ""]]
        for name, runs in comparison.groups.items():
            mean, spread, low, high = comparison.summary(name, component, stat)
            row = [name, str(len(runs)), figure(mean, ".4f"), figure(spread, ".4f"), _interval(low, high, ".4f")]
            if name == first:
                rows.append([*row, "", "", ""])
            else:
                gap = comparison.difference(name, first, component, stat)
                rows.append([*row, figure(gap.value, "+z.4f"), _interval(*gap[1:], "+z.4f"), verdict(gap, stat)])
        lines += [*_aligned(rows), ""]
    warnings = dict.fromkeys(line for run in comparison.runs for line in warning_lines(run))
    return "\n".join([*lines, rules_line(scores), *map(printable, [seeds_line(comparison), *warnings])])


def verdict(difference: Difference, stat: str) -> str:
    """Empty unless the interval excludes zero."""
    if not (difference.low > 0 or difference.high < 0):
        return ""
    if stat in _NEITHER_IS_BETTER:
        return "higher" if difference.low > 0 else "lower"
    return "better" if (difference.low > 0) != (stat in LOWER_IS_BETTER) else "worse"


def seeds_line(comparison: Comparison) -> str:
    """What the intervals count. The line holds users' text as it is."""
    singles = comparison.single_runs
    if len(singles) == len(comparison.groups):
        return (
            "These are single runs, so the intervals resample dialogs and do not count seeds: "
            "two seeds of one model can differ by as much."
        )
    line = "The intervals resample each group's runs, and the same dialogs for all groups."
    return f"{line} They do not count the seed of a single run: {', '.join(singles)}." if singles else line


def size_line(scores: Scores) -> str:
    counts = {"dialog": len(scores.dialog_ids), "turn": scores.turns}
    return ", ".join(f"{count:,} {noun}{'' if count == 1 else 's'}" for noun, count in counts.items())


def warning_lines(scores: Scores) -> list[str]:
    """What makes the figures doubtful. The lines hold users' text as it is."""
    lines = [f"Warning: {scores.stray_labels}"] if scores.stray_labels else []
    if scores.read_as_unsaid:
        lines.append(placeholder_note(scores.read_as_unsaid))
    if scores.other_dataset is not None:
        lines.append(other_dataset_line(scores.other_dataset, scores.dataset))
    return lines


def other_dataset_line(tracked: str, dataset: str) -> str:
    return (
        f"Warning: the track file was written for {tracked!r:.100}, not {dataset!r:.100}; "
        "its ids are only positions, so it may be for other dialogs."
    )


def rules_line(scores: Scores) -> str:
    counted, labelled = scores.count("joint"), scores.count("joint", 1)
    return (
        f"Scored by {scores.rules}'s rules. Schedule {scores.schedule} counts {counted:,} of {labelled:,} labelled "
        f"turns for the joint goal: {scores.schedules[scores.schedule]}."
    )


def _error_lines(scores: Scores) -> list[str]:
    counts = scores.error_counts()
    if not (total := sum(counts.values())):
        return []
    rows = [[ERROR_KINDS[kind], f"{count:,}", f"{count / total:.0%}"] for kind, count in counts.items()]
    return [*_aligned([["errors in the top joint goal", "slots", "share"], *rows]), ""]


def _aligned(rows: list[list[str]]) -> list[str]:
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in rows]


def _interval(low: float, high: float, form: str = ".3f") -> str:
    return "-" if math.isnan(low) else f"{low:{form}} to {high:{form}}"


def _threshold_line(scores: Scores, false_accepts: float) -> str:
    """When a bot can act on the top joint goal without confirming it."""
    aim = f"at most {false_accepts * 100:g}% of accepted joint goals wrong"
    if (threshold := scores.threshold(false_accepts)) is None:
        return f"No confidence threshold is usable: none that {LEAST_COVERAGE:.0%} of turns reach leaves {aim}."
    line = (
        f"For {aim}: threshold {threshold.confidence:.{THRESHOLD_DECIMALS}f}, "
        f"coverage {threshold.coverage:.1%} of turns ({threshold.false_accepts:.1%} wrong)."
    )
    accepted = round(threshold.coverage * scores.count("joint"))
    too_few = 0 < accepted * false_accepts < 1
    return f"{line} That rests on only {accepted:,} of them, too few to show such a rate." if too_few else line
