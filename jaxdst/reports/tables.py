"""The featured figures as plain text."""

from jaxdst.reports.text import figure, printable
from jaxdst.scoring.confidence import LEAST_COVERAGE, THRESHOLD_DECIMALS
from jaxdst.scoring.placeholders import placeholder_note
from jaxdst.scoring.scores import Scores

GROUP_TITLES = {"joint": "Joint goal", "method": "Method", "requested": "Requested", "all": "All slots"}
DEFAULT_FALSE_ACCEPTS = 0.05


def featured_table(scores: Scores, false_accepts: float = DEFAULT_FALSE_ACCEPTS) -> str:
    """What `jaxdst score` prints: the featured figures, the calibration error and the confidence threshold."""
    rows = [[f"schedule {scores.schedule}", "cases", "accuracy", "95% interval", "L2", "ROC v2 CA05"]]
    for group, component in scores.headline.items():
        accuracy, l2, roc = (figure(scores.get(component, stat), ".7f") for stat in ("acc", "l2", "roc.v2_ca05"))
        interval = " to ".join(map(figure, scores.interval(component, "acc"))).replace("- to -", "-")
        rows.append([GROUP_TITLES[group], f"{scores.count(component):,}", accuracy, interval, l2, roc])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]
    return "\n".join(
        [
            f"{printable(scores.dataset)}: {size_line(scores)}",
            "",
            *lines,
            "",
            rules_line(scores),
            f"Expected calibration error of the top joint goal: {figure(scores.get('joint', 'ece'), '.4f')}",
            _threshold_line(scores, false_accepts),
            *map(printable, warning_lines(scores)),
        ]
    )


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
