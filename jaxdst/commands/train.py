"""Trains a tracker, or fine-tunes one, and writes its model file.

An interrupted run resumes from MODEL.checkpoint when the same command is given again.
A setting's help ends with the trackers that have it, and its default for each.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import jaxdst
from jaxdst.api.tracking import as_model
from jaxdst.api.training import FINE_TUNING_RATE
from jaxdst.commands.common import DATAROOT, ONTOLOGY, PLUGIN, file_or_name, open_dataset, use_compilation_cache
from jaxdst.commands.flags import Flag, Options, UsageError
from jaxdst.commands.hosts import HOST_FLAGS, join_hosts, use_cores
from jaxdst.commands.progress import showing_progress
from jaxdst.commands.setting_flags import setting_flags
from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.strays import StrayCounter
from jaxdst.dialog.turns import Dialog
from jaxdst.files import is_stream
from jaxdst.reports.text import printable
from jaxdst.scoring.placeholders import WithoutPlaceholders, placeholder_note
from jaxdst.trackers.registry import SPECS

if TYPE_CHECKING:
    from jaxdst.training.train import Training

_PASSED_ON = [
    Flag("tracker", "text", f"One of {', '.join(SPECS)}. By default dynamic, or that of --init_model."),
    Flag("hold_out", "switch", "Use a fixed fifth of the training data as dev data."),
    Flag("seeds", "integer", "How many seeds to train. By default one, or one for each member of --init_model."),
    Flag("first_seed", "integer", "The first of the seeds.", 0),
    Flag("ensemble", "switch", "Average the seeds, rather than keep the one with the lowest training objective."),
    Flag("simulated", "integer", "Add this many varied, simulated dialogs of a made-up domain."),
    Flag("degraded", "number", "Add a 1-best and a badly calibrated copy of this share of the dialogs."),
    *setting_flags(),
]
FLAGS = [
    Flag("dataset", "list", "The training data: plain files or DSTC datasets' names.", file="input"),
    Flag("dev_dataset", "list", "Held-out data to measure accuracy on, and for dnn to stop early by.", file="input"),
    DATAROOT,
    PLUGIN,
    ONTOLOGY,
    Flag("model", "text", "The model file to write.", required=True, file="output"),
    Flag(
        "init_model",
        "text",
        f"A model file to fine-tune, or `bundled`. Its settings apply, with a learning rate of {FINE_TUNING_RATE}.",
        file="input",
    ),
    *_PASSED_ON,
    *HOST_FLAGS,
]


def run(options: Options) -> None:
    result = train_and_save(options)
    if not options.process_id:
        model = result.model
        wrote = f"Wrote {printable(options.model)}: {model.settings.tracker}, {model.parameter_count:,} weights."
        # Text after a model on standard output would spoil it.
        print(seed_table(result), wrote, sep="\n", file=sys.stderr if is_stream(options.model) else sys.stdout)


def train_and_save(options: Options) -> "Training":
    if not options.dataset and not options.simulated:
        raise UsageError("--dataset must be given, or --simulated to train on simulated dialogs alone")
    datasets, dev = (
        [with_notes_on_labels(open_dataset(options, name)) for name in names or ()]
        for names in (options.dataset, options.dev_dataset)
    )
    use_compilation_cache()
    start = as_model(file_or_name(options.init_model)) if options.init_model else None
    given = {flag.name: value for flag in _PASSED_ON if (value := getattr(options, flag.name)) is not None}
    checkpoint = None if is_stream(options.model) else Path(f"{options.model}.checkpoint")
    use_cores(options.seeds or (start.members if start else 1), options)
    join_hosts(options, checkpoint)
    if options.process_id:
        return jaxdst.train(datasets, dev=dev, init_model=start, checkpoint=checkpoint, **given)
    try:
        with showing_progress() as progress:
            result = jaxdst.train(
                datasets, dev=dev, init_model=start, checkpoint=checkpoint, progress=progress, **given
            )
    except KeyboardInterrupt as interrupt:
        if checkpoint and checkpoint.exists():
            interrupt.add_note(f"the same command resumes from {checkpoint}")
        raise
    result.model.save(options.model)
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    return result


def with_notes_on_labels(given: Corpus) -> Corpus:
    """The first whole pass over the labels, which training makes anyway, reports placeholders and stray ones."""
    corpus, checked = WithoutPlaceholders(given), False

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
