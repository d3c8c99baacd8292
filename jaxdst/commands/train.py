"""Trains a tracker, or fine-tunes one, and writes its model file.

An interrupted run resumes from MODEL.checkpoint when the same command is given again.
A setting's help ends with the trackers that have it, and its default for each.
"""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jaxdst
from jaxdst.api.tracking import as_model
from jaxdst.api.training import FINE_TUNING_RATE
from jaxdst.commands.common import DATAROOT, ONTOLOGY, PLUGIN, file_or_name, open_dataset, use_compilation_cache
from jaxdst.commands.flags import Flag, Options, UsageError
from jaxdst.commands.hosts import HOST_FLAGS, join_hosts, use_cores
from jaxdst.commands.progress import showing_progress
from jaxdst.commands.setting_flags import setting_flags
from jaxdst.corpora.corpus import Corpus, Joined
from jaxdst.dialog.strays import StrayCounter
from jaxdst.dialog.turns import Dialog
from jaxdst.files import is_stream
from jaxdst.reports.text import printable
from jaxdst.scoring.placeholders import WithoutPlaceholders, placeholder_note
from jaxdst.trackers.registry import SPECS

if TYPE_CHECKING:
    from jaxdst.runtime.model_file import TrainedModel
    from jaxdst.training.train import Training

PASSED_ON = [
    Flag("tracker", "text", f"One of {', '.join(SPECS)}. By default dynamic, or that of --init_model."),
    Flag("hold_out", "switch", "Use a fixed fifth of the training data as dev data."),
    Flag("seeds", "integer", "How many seeds to train. By default one, or one for each member of --init_model."),
    Flag("first_seed", "integer", "The first of the seeds.", 0),
    Flag("ensemble", "switch", "Average the seeds, rather than keep the one with the lowest training objective."),
    Flag("simulated", "integer", "Add this many varied, simulated dialogs of a made-up domain."),
    Flag("degraded", "number", "Add a 1-best and a badly calibrated copy of this share of the dialogs."),
    *setting_flags(),
]
DATASETS = Flag("dataset", "list", "The training data: plain files or datasets' names.", file="input")
INIT_MODEL = Flag(
    "init_model",
    "text",
    f"A model file to fine-tune, or `bundled`. Its settings apply, with a learning rate of {FINE_TUNING_RATE}.",
    file="input",
)
FLAGS = [
    DATASETS,
    Flag("dev_dataset", "list", "Held-out data to measure accuracy on, and for dnn to stop early by.", file="input"),
    DATAROOT,
    PLUGIN,
    ONTOLOGY,
    Flag("model", "text", "The model file to write.", required=True, file="output"),
    Flag("keep_seeds", "text", "A folder in which to keep each seed's model too."),
    Flag("records", "text", "A JSON Lines file for each seed's losses and dev scores, pass by pass.", file="output"),
    Flag("tensorboard", "text", "A folder for the same, as TensorBoard's events."),
    INIT_MODEL,
    *PASSED_ON,
    *HOST_FLAGS,
]


def run(options: Options) -> None:
    result = train_and_save(options)
    if not options.process_id:
        model = result.model
        wrote = f"Wrote {printable(options.model)}: {model.settings.tracker}, {model.parameter_count:,} weights."
        notes = [falling_note(result.still_falling)] if result.still_falling else []
        # Text after a model or records on standard output would spoil them.
        streams = any(path and is_stream(path) for path in (options.model, options.records))
        print(seed_table(result), *notes, wrote, sep="\n", file=sys.stderr if streams else sys.stdout)


def train_and_save(options: Options) -> "Training":
    if options.records and os.path.realpath(options.records) == os.path.realpath(options.model):
        raise UsageError("--records and --model name the same file")
    datasets, dev = opened(options, options.dev_dataset or ())
    use_compilation_cache()
    start = starting_model(options)
    checkpoint = None if is_stream(options.model) else Path(f"{options.model}.checkpoint")
    arguments = given(options, PASSED_ON)
    arguments |= {"dev": dev, "init_model": start, "checkpoint": checkpoint}
    arguments |= {name: home_expanded(getattr(options, name)) for name in ("keep_seeds", "records", "tensorboard")}
    use_cores(options.seeds or (start.members if start else 1), options.processes)
    join_hosts(options, checkpoint)
    if options.process_id:
        return jaxdst.train(datasets, **arguments)
    try:
        with showing_progress() as progress:
            result = jaxdst.train(datasets, progress=progress, **arguments)
    except KeyboardInterrupt as interrupt:
        if checkpoint and checkpoint.exists():
            interrupt.add_note(f"the same command resumes from {checkpoint}")
        raise
    result.model.save(options.model)
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    return result


def opened(options: Options, dev: Sequence[str]) -> tuple[list[Corpus], list[Corpus]]:
    """The training sets and the dev sets."""
    if not options.dataset and not options.simulated:
        raise UsageError("--dataset must be given, or --simulated to train on simulated dialogs alone")
    datasets, held_out = (
        [with_notes_on_labels(open_dataset(options, name)) for name in names] for names in (options.dataset or (), dev)
    )
    return datasets, held_out


def starting_model(options: Options) -> "TrainedModel | None":
    return as_model(file_or_name(options.init_model)) if options.init_model else None


def given(options: Options, flags: Sequence[Flag]) -> dict[str, Any]:
    return {flag.name: value for flag in flags if (value := getattr(options, flag.name)) is not None}


def home_expanded(path: str) -> str:
    """A shell leaves the `~` in `--name=~/folder` alone."""
    return path and os.path.expanduser(path)  # noqa: PTH111


def falling_note(falls: Mapping[int, float]) -> str:
    seeds = f"seed {next(iter(falls))}" if len(falls) == 1 else f"{len(falls)} seeds"
    return (
        f"Note: the objective of {seeds} was still falling, by {'' if len(falls) == 1 else 'up to '}"
        f"{max(falls.values()):.1%} in the last fifth of the last stage; more passes may help."
    )


def with_notes_on_labels(whole: Corpus) -> Corpus:
    """The first whole pass over the labels, which training makes anyway, reports placeholders and stray ones."""
    if (parts := whole.parts()) != [whole]:
        return Joined(whole.name, [with_notes_on_labels(part) for part in parts])
    corpus, checked = WithoutPlaceholders(whole), False

    def source(labels: bool, asr: bool) -> Iterator[Dialog]:
        nonlocal checked
        if checked or not labels:
            yield from corpus.dialogs(labels, asr)
            return
        strays = StrayCounter(corpus.ontology)
        for dialog in corpus.dialogs(labels, asr):
            strays.add(dialog)
            yield dialog
        checked = True
        if corpus.unsaid:
            print(placeholder_note(corpus.unsaid), file=sys.stderr, flush=True)
        if strays.found:
            print(printable(f"Warning: in {corpus.name}, {strays.found}"), file=sys.stderr, flush=True)

    return Corpus(corpus.name, corpus.kind, corpus.ontology, source)


def seed_table(result: "Training") -> str:
    lines = ["seed  objective  dev accuracy"]
    for seed, objective, accuracy, model in result.seeds:
        if model is None:
            lines.append(f"{seed:4}  {'-':>9}  {'-':>12}  diverged, left out")
        else:
            fate = "in the ensemble" if result.model.members > 1 else "kept" if model is result.model else ""
            lines.append(f"{seed:4}  {objective:9.5f}  {'-' if accuracy is None else f'{accuracy:.4f}':>12}  {fate}")
    return "\n".join(line.rstrip() for line in lines)
