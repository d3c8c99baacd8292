"""Prints one dialog turn by turn: the system's act, the N-best list, the belief and the label."""

import jaxdst
from jaxdst.commands.common import DATASET_FLAGS, TRACKER_FLAGS, chosen_model, open_dataset
from jaxdst.commands.flags import Flag, Options, UsageError
from jaxdst.corpora.corpus import Corpus
from jaxdst.errors import JaxdstError
from jaxdst.reports.tables import other_dataset_line
from jaxdst.reports.terminal import show_dialog
from jaxdst.scoring.placeholders import WithoutPlaceholders
from jaxdst.scoring.trackfile import TrackFile

FLAGS = [
    *DATASET_FLAGS,
    Flag("dialog", "text", "The dialog's id. By default, the first dialog."),
    *TRACKER_FLAGS,
    Flag("trackfile", "text", "Show the beliefs in this track file, in place of a tracker's.", file="input"),
    Flag("inside", "switch", "Also print what the tracker holds after each turn: its partitions and histories."),
]


def run(options: Options) -> None:
    if options.trackfile and (options.model or options.tracker):
        raise UsageError("give only one of --trackfile, --model and --tracker")
    if options.trackfile and options.inside:
        raise UsageError("a track file holds only beliefs, so --inside needs a --model")
    model = chosen_model(options)
    corpus = WithoutPlaceholders(open_dataset(options))
    found = ((part, dialog) for part in corpus.parts() for dialog in part if options.dialog in (None, dialog.id))
    part, dialog = next(found, (corpus, None))
    if dialog is None:
        raise JaxdstError(f"{corpus.name} has no {'dialogs' if options.dialog is None else f'dialog {options.dialog}'}")
    if options.trackfile:
        trackfile = TrackFile(options.trackfile, corpus)
        show_dialog(dialog, trackfile.beliefs(dialog))
        if trackfile.other_dataset is not None:
            print(other_dataset_line(trackfile.other_dataset, corpus.name))
    else:
        alone = Corpus(corpus.name, corpus.kind, part.ontology, lambda labels, asr: iter([dialog]))
        [(_, beliefs)] = jaxdst.track(alone, model, options.max_slots)
        inside = jaxdst.load(model, part.ontology, max_slots=options.max_slots) if options.inside else None
        show_dialog(dialog, beliefs, inside=inside)
