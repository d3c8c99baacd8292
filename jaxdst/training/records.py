"""A record of each seed's losses and dev scores after every pass, as JSON Lines and for TensorBoard."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import jax
import msgspec
import numpy as np

from jaxdst.corpora.corpus import Corpus
from jaxdst.corpora.multivalued import joined_tracks, split_corpus
from jaxdst.dialog.intake import admit_dialogs
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike, check_writable, writing_to
from jaxdst.filtering.model import Params
from jaxdst.runtime.model_file import TrainedModel
from jaxdst.runtime.tracker import LearnedTracker
from jaxdst.scoring.comparison import in_memory
from jaxdst.scoring.score import score
from jaxdst.training.checkpoint import Checkpoint

_EVENTS_SUFFIX = ".jaxdst"


class Record(msgspec.Struct):
    """`number` counts a seed's passes from 1, over all stages. A figure that is not finite is written as null."""

    seed: int
    number: int = msgspec.field(name="pass")
    stage: str
    train_loss: float | None
    dev_loss: float | None
    dev_scores: dict[str, dict[str, float | None]]


class Recording(NamedTuple):
    """Where records go, and the dev sets that they score."""

    path: PathLike | None
    tensorboard: PathLike | None
    dev: Sequence[Corpus] = ()

    def check(self) -> None:
        """Fails before any training. Only the first host writes."""
        if self.tensorboard and not find_spec("tensorboardX"):
            raise JaxdstError("records for TensorBoard need tensorboardX: pip install 'jaxdst[tensorboard]'")
        if self.path and jax.process_index() == 0:
            check_writable(self.path)


class Recorder:
    """The checkpoint holds the records so far. A resumed run writes them afresh, so none is missing or there twice.

    Args:
        model_of: Makes a model of one seed's weights.
    """

    def __init__(
        self, recording: Recording, seeds: range, checkpoint: Checkpoint, model_of: Callable[[Params], TrainedModel]
    ) -> None:
        self._recording, self._seeds, self._checkpoint, self._model_of = recording, seeds, checkpoint, model_of
        self._lines, self._passes = b"", Counter[int]()
        self._file: Any = None
        self._events: dict[int, Any] = {}
        self._trackers: dict[Corpus, LearnedTracker] = {}
        self._writes = jax.process_index() == 0

    def __enter__(self) -> "Recorder":
        if not self._writes:
            return self
        path, folder = self._recording.path, self._recording.tensorboard
        if folder:
            with writing_to(folder):
                Path(folder).mkdir(parents=True, exist_ok=True)
                for old in Path(folder).glob(f"seed*/events.out.tfevents.*{_EVENTS_SUFFIX}"):
                    old.unlink()
        if path:
            with writing_to(path):
                self._file = Path(path).open("wb", buffering=0)
        if self._checkpoint.has("records"):
            for line in self._checkpoint.get("records", 0).tobytes().splitlines():
                self._write(msgspec.json.decode(line, type=Record))
        return self

    def __exit__(self, *_: object) -> None:
        self.end_group()
        if self._file:
            self._file.close()

    def add(self, seed: int, stage: str, params: Params, train_loss: float, dev_loss: float) -> None:
        """A group's spare seeds are left out."""
        if self._writes and seed in self._seeds:
            sound = all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(params))
            scores = {name: self._scores(corpus, params) for name, corpus in self._dev.items() if sound}
            self._write(Record(seed, self._passes[seed] + 1, stage, train_loss, dev_loss, scores))
            self._checkpoint.keep("records", np.frombuffer(self._lines, np.uint8))

    def end_group(self) -> None:
        """Closes the files of the seeds so far."""
        while self._events:
            self._events.popitem()[1].close()

    @cached_property
    def _dev(self) -> dict[str, Corpus]:
        """Each dev set, by a name of its own."""
        names = [corpus.name for corpus in self._recording.dev]
        return {
            corpus.name if names.count(corpus.name) == 1 else f"{corpus.name} {number}": in_memory(corpus)
            for number, corpus in enumerate(self._recording.dev, 1)
        }

    def _scores(self, corpus: Corpus, params: Params) -> dict[str, Any]:
        """Every seed and pass uses the programs that the first compiled."""
        beliefs: list[Any] = []
        for whole in corpus.parts():
            part = split_corpus(whole)
            if whole not in self._trackers:
                self._trackers[whole] = LearnedTracker(self._model_of(params), part.ontology)
            tracker = self._trackers[whole]
            tracked = tracker.batches.track(admit_dialogs(part, part.ontology, tracker.uses_asr), params)
            beliefs += joined_tracks(whole, tracked)
        return {name: float(figure) for name, figure in score(corpus, beliefs).featured.items()}

    def _write(self, record: Record) -> None:
        line = msgspec.json.encode(record) + b"\n"
        self._lines += line
        self._passes[record.seed] = record.number
        if self._recording.path:
            with writing_to(self._recording.path):
                self._file.write(line)
        if self._recording.tensorboard:
            with writing_to(self._recording.tensorboard):
                self._write_events(Path(self._recording.tensorboard).absolute() / f"seed{record.seed}", record)

    def _write_events(self, folder: Path, record: Record) -> None:
        # SummaryWriter would write from a thread for each seed, and lose a full disk's error.
        from tensorboardX.event_file_writer import EventsWriter
        from tensorboardX.proto.event_pb2 import Event

        if record.seed not in self._events:
            folder.mkdir(exist_ok=True)
            self._events[record.seed] = EventsWriter(str(folder / "events"), _EVENTS_SUFFIX)
        values = [{"tag": tag, "simple_value": x} for tag, x in _scalars(record) if x is not None and math.isfinite(x)]
        self._events[record.seed].write_event(
            Event(wall_time=time.time(), step=record.number, summary={"value": values})
        )
        self._events[record.seed].flush()


def _scalars(record: Record) -> Iterator[tuple[str, float | None]]:
    yield from (("loss/train", record.train_loss), ("loss/dev", record.dev_loss))
    for dataset, figures in record.dev_scores.items():
        yield from ((f"{dataset}/{name}", figure) for name, figure in figures.items())
