"""Trains every combination of some settings, each with its seeds, and compares them on a dev set.

The same command resumes an interrupted grid, and trains only the combinations that --folder lacks.
The settings are those of `jaxdst train`.
"""

import sys
from collections.abc import Sequence
from typing import Any

import jaxdst
from jaxdst.commands import flags, train
from jaxdst.commands.common import DATAROOT, ONTOLOGY, PLUGIN, use_compilation_cache
from jaxdst.commands.flags import Flag, Options, UsageError
from jaxdst.commands.hosts import use_cores
from jaxdst.commands.progress import showing_progress
from jaxdst.reports.text import printable

_PASSED_ON = [flag for flag in train.PASSED_ON if flag.name not in ("hold_out", "ensemble")]
FLAGS = [
    train.DATASETS,
    Flag("dev_dataset", "text", "The data to compare on.", required=True, file="input"),
    DATAROOT,
    PLUGIN,
    ONTOLOGY,
    Flag(
        "vary",
        "repeated",
        "A setting and its values, as in learning_rate=0.01,0.03 or tracker=sc,lsc. Join a list's items with +.",
        required=True,
    ),
    Flag("folder", "text", "Where to keep a folder of models for each combination.", required=True),
    Flag("records", "switch", "Keep each combination's losses and dev scores, pass by pass, in records.jsonl."),
    Flag("tensorboard", "switch", "Keep them for TensorBoard."),
    train.INIT_MODEL,
    *_PASSED_ON,
]


def run(options: Options) -> None:
    vary = varied(options.vary)
    datasets, [dev] = train.opened(options, [options.dev_dataset])
    use_compilation_cache()
    start = train.starting_model(options)
    use_cores(options.seeds or (start.members if start else 1))
    try:
        with showing_progress() as progress:
            result = jaxdst.grid(
                datasets,
                vary,
                dev=dev,
                folder=train.home_expanded(options.folder),
                records=bool(options.records),
                tensorboard=bool(options.tensorboard),
                progress=progress,
                starting=lambda name: print(f"Training {printable(name)}", file=sys.stderr, flush=True),
                init_model=start,
                **train.given(options, _PASSED_ON),
            )
    except KeyboardInterrupt as interrupt:
        interrupt.add_note("the same command resumes")
        raise
    print(jaxdst.comparison_table(result.comparison))
    for name, falls in result.still_falling.items():
        if falls:
            print(f"{printable(name)}: {train.falling_note(falls)}")


def varied(written: Sequence[str]) -> dict[str, list[Any]]:
    """Each value is read as its own flag would read it."""
    known = {flag.name: flag for flag in _PASSED_ON}
    vary: dict[str, list[Any]] = {}
    for text in written:
        name, _, values = text.partition("=")
        if (name := name.strip()) not in known or not values.strip(", "):
            raise UsageError(f"--vary takes a setting and its values, as in learning_rate=0.01,0.03, not {text!r}")
        for value in filter(None, map(str.strip, values.split(","))):
            typed = value.replace("+", ",") if known[name].kind == "list" else value
            vary.setdefault(name, []).append(getattr(flags.parse([known[name]], [f"--{name}={typed}"]), name))
    return vary
