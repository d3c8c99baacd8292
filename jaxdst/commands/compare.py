"""Compares groups of runs, such as the seeds of two models, with intervals that count both seeds and dialogs."""

import glob
import os
from collections.abc import Sequence

import jaxdst
from jaxdst.commands.common import DATASET_FLAGS, PLUGIN, open_dataset, use_compilation_cache
from jaxdst.commands.flags import Flag, Options, UsageError
from jaxdst.commands.score import SCHEDULE
from jaxdst.errors import JaxdstError

GROUP = Flag(
    "group",
    "repeated",
    "A name and its runs, as in lsc=a.json,b.json or lsc=seeds/*.model: track files, model files, "
    "focus, baseline or bundled. Differences are taken from the first group.",
)
FLAGS = [
    *DATASET_FLAGS,
    GROUP._replace(required=True),
    Flag("component", "text", "What to compare, as the score file names it.", "joint"),
    Flag("stats", "list", "Which of its stats to compare.", "accuracy,l2"),
    SCHEDULE,
    PLUGIN,
]


def run(options: Options) -> None:
    use_compilation_cache()
    comparison = jaxdst.compare(open_dataset(options), named_groups(options.group), options.schedule)
    print(jaxdst.comparison_table(comparison, options.component, options.stats))


def named_groups(written: Sequence[str], taken: Sequence[str] = ()) -> dict[str, list[str]]:
    """A group without a name is named as it is written."""
    groups: dict[str, list[str]] = {}
    for text in written:
        name, equals, runs = text.partition("=")
        if not equals or os.path.exists(text):  # noqa: PTH110
            name = runs = text
        if name in groups or name in taken:
            raise UsageError(f"two groups are named {name!r}; put commas between the runs of one group")
        parts = [runs] if os.path.exists(runs) else filter(None, map(str.strip, runs.split(",")))  # noqa: PTH110
        groups[name] = [path for part in parts for path in _matching(os.path.expanduser(part))]  # noqa: PTH111
    return groups


def _matching(pattern: str) -> list[str]:
    """A shell leaves the `*` in `--group=name=*.json` alone."""
    if os.path.exists(pattern) or glob.escape(pattern) == pattern:  # noqa: PTH110
        return [pattern]
    if not (paths := sorted(glob.glob(pattern))):  # noqa: PTH207
        raise JaxdstError(f"no file matches {pattern}")
    return paths
