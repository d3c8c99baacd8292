"""Writes one self-contained HTML page that compares track files: scores with intervals, plots and the worst dialogs."""

import jaxdst
from jaxdst.commands.common import DATASET_FLAGS, open_dataset
from jaxdst.commands.flags import Flag, Options
from jaxdst.commands.score import SCHEDULE

FLAGS = [
    *DATASET_FLAGS,
    Flag("trackfile", "repeated", "A track file. Differences are taken from the first.", required=True, file="input"),
    Flag("output", "text", "The HTML file to write.", required=True, file="output"),
    SCHEDULE,
]


def run(options: Options) -> None:
    jaxdst.report(options.output, open_dataset(options), options.trackfile, options.schedule)
