"""Encoded, labelled turns, kept on disk so that memory does not grow with the corpus."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator

import numpy as np
from jaxtyping import Float, Int

from jaxdst.encoding.batches import EncodedDialogs, pack
from jaxdst.encoding.layout import EncodedLabel, EncodedTurn, Layout

Batch = Float[np.ndarray, "rows turns width"]


class Examples:
    """Each packed row is a turn followed by its label.

    Attributes:
        labelled: How many turns have a label.
        digest: Changes with any turn or label.
    """

    def __init__(
        self,
        chunks: Iterable[EncodedDialogs],
        turns: Layout[EncodedTurn],
        labels: Layout[EncodedLabel],
        batch_rows: int,
    ) -> None:
        self.turn_layout, self.label_layout, self.batch_rows = turns, labels, batch_rows
        self.lengths: list[int] = []
        self.labelled = 0
        digest = hashlib.sha256()
        self._padding = np.zeros(turns.width + labels.width, np.float32)
        self._padding[turns.offsets["restart"]] = 1.0
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        for chunk in chunks:
            rows = np.hstack([chunk.turns, chunk.labels])[:-1]
            rows.tofile(self._file)
            digest.update(rows.tobytes())
            self.lengths += chunk.lengths
            self.labelled += int(labels.unpack(chunk.labels).has_goal.sum())
        self._padding.tofile(self._file)
        self._shape = (sum(self.lengths) + 1, len(self._padding))
        self.digest = digest.hexdigest()

    def __del__(self) -> None:
        self._file.close()

    def plan(self, shuffle: int | None = None) -> list[Int[np.ndarray, "rows turns"]]:
        """The turn indices of one pass's batches: tightly packed, or in the random order that `shuffle` seeds."""
        if shuffle is None:
            return list(pack(self.lengths, self.batch_rows))
        random = np.random.default_rng(shuffle)
        batches = list(pack(self.lengths, self.batch_rows, random.permutation(len(self.lengths)).tolist()))
        return [batches[index] for index in random.permutation(len(batches))]

    def batches(self, plan: Iterable[Int[np.ndarray, "rows turns"]]) -> Iterator[Batch]:
        for indices in plan:
            # Mapped anew each time, so that the pages read do not stay in the process.
            yield np.asarray(np.memmap(self._file, np.float32, "r", shape=self._shape)[indices])

    def unpack(self, batch: Batch) -> tuple[EncodedTurn, EncodedLabel]:
        return self.turn_layout.unpack(batch), self.label_layout.unpack(batch[..., self.turn_layout.width :])

    def blank_turn(self) -> EncodedTurn:
        return self.turn_layout.unpack(self._padding)
