"""Writes one self-contained HTML page that compares trackers: scores with intervals, errors, plots and dialogs."""

import jaxdst
from jaxdst.commands.common import DATASET_FLAGS, PLUGIN, open_dataset, use_compilation_cache
from jaxdst.commands.compare import GROUP, named_groups
from jaxdst.commands.flags import Flag, Options, UsageError
from jaxdst.commands.score import SCHEDULE
from jaxdst.reports.names import named_by_file

FLAGS = [
    *DATASET_FLAGS,
    Flag("trackfile", "repeated", "A track file: a group of one run, which goes before any --group.", file="input"),
    GROUP,
    Flag("output", "text", "The HTML file to write.", required=True, file="output"),
    SCHEDULE,
    PLUGIN,
]


def run(options: Options) -> None:
    if not (options.trackfile or options.group):
        raise UsageError("--group=NAME=RUNS or --trackfile=PATH must be given")
    use_compilation_cache()
    corpus = open_dataset(options)
    singles = {name: [str(path)] for name, path in named_by_file(options.trackfile or (), corpus.name).items()}
    groups = {**singles, **named_groups(options.group or (), list(singles))}
    jaxdst.report(options.output, corpus, groups, options.schedule)
