"""The flags that several commands share, and what they stand for."""

import os
import warnings
from pathlib import Path

from jaxdst.api.data import read
from jaxdst.api.tracking import RULE_TRACKERS
from jaxdst.commands.flags import Flag, Options, UsageError
from jaxdst.corpora.corpus import Corpus
from jaxdst.files import cache_folder
from jaxdst.tracker import DEFAULT_MAX_SLOTS

DATAROOT = Flag(
    "dataroot",
    "repeated",
    "Where to find datasets by name: an archive, its unpacked folder or its data folder. By default, the downloads.",
    file="input",
)
ONTOLOGY = Flag("ontology", "text", "A file of slots or a schema, in place of the dataset's own.", file="input")
DATASET_FLAGS = [
    Flag("dataset", "text", "A plain file, or a DSTC dataset's name such as dstc2_dev.", required=True, file="input"),
    DATAROOT,
    ONTOLOGY,
]
PLUGIN = Flag("plugin", "repeated", "A Python file or module that registers your own trackers.", file="input")
TRACKER_FLAGS = [
    Flag("model", "text", "A model file. By default, the bundled model.", file="input"),
    Flag("tracker", "text", f"A rule tracker in place of a model: {' or '.join(RULE_TRACKERS)}."),
    Flag("max_slots", "integer", "Without an ontology, the most slots in one conversation.", DEFAULT_MAX_SLOTS),
    PLUGIN,
]
SEED = Flag("seed", "integer", "The same seed gives the same dialogs.", 0)


def open_dataset(options: Options, name: str | None = None) -> Corpus:
    if name is None and "," in options.dataset and not os.path.exists(options.dataset):  # noqa: PTH110
        raise UsageError(f"there is no file {options.dataset!r}, and only `train` takes several datasets")
    return read(name or options.dataset, options.dataroot or (), options.ontology or None)


def chosen_model(options: Options) -> str | Path | None:
    """What --model and --tracker ask for, as `load` and `track` take it."""
    if options.model == "":
        raise UsageError("--model is empty")
    if options.tracker in RULE_TRACKERS:
        if options.model:
            raise UsageError("give either --model or --tracker, not both")
        return str(options.tracker)
    from jaxdst.trackers.registry import DEFAULT_TRACKER

    if options.tracker is not None and (options.model or options.tracker != DEFAULT_TRACKER):
        raise UsageError(f"--tracker takes {' or '.join(RULE_TRACKERS)}; for a learned tracker, give only its --model")
    use_compilation_cache()
    return None if options.model is None else file_or_name(options.model)


def file_or_name(model: str) -> str | Path:
    """A real file comes before the built-in model of the same name."""
    return Path(model) if os.path.isfile(model) else model  # noqa: PTH113


def use_compilation_cache() -> None:
    """Keeps compiled programs from run to run. JAX reads these variables when it is imported."""
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache_folder() / "compiled"))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    # A cache that is read-only or damaged costs only time.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
