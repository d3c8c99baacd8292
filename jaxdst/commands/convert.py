"""Writes a dataset in the plain format, JSON Lines, with its ontology, labels and live ASR lists."""

import jaxdst
from jaxdst.commands.common import DATASET_FLAGS, open_dataset
from jaxdst.commands.flags import Flag, Options

FLAGS = [*DATASET_FLAGS, Flag("output", "text", "The plain file to write.", required=True, file="output")]


def run(options: Options) -> None:
    jaxdst.write_plain(options.output, open_dataset(options))
