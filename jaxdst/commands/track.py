"""Tracks every dialog of a dataset, and writes the official track file of its challenge."""

import jaxdst
from jaxdst.commands.common import DATASET_FLAGS, TRACKER_FLAGS, chosen_model, open_dataset
from jaxdst.commands.flags import Flag, Options

FLAGS = [
    *DATASET_FLAGS,
    Flag(
        "trackfile",
        "text",
        "The JSON file to write, gzipped if its name ends in .gz.",
        required=True,
        file="output",
        can_gzip=True,
    ),
    *TRACKER_FLAGS,
]


def run(options: Options) -> None:
    model = chosen_model(options)
    corpus = open_dataset(options)
    jaxdst.write_trackfile(options.trackfile, corpus, jaxdst.track(corpus, model, options.max_slots))
