"""Encoded, labelled turns, kept on disk so that memory does not grow with the corpus."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from jaxtyping import Int, Int32

from jaxdst.features.dialogs import PADDING, EncodedDialogs
from jaxdst.features.labels import EncodedLabel
from jaxdst.features.layout import Layout
from jaxdst.features.turn import EncodedTurn
from jaxdst.files import temporary_file
from jaxdst.runtime.packing import unpack, words_of
from jaxdst.runtime.rows import in_batches, rows_of

Batch = Int32[np.ndarray, "*batch words"]
"""Each turn's words, followed by its label's."""
Indices = Int[np.ndarray, "*seeds rows turns"]


class Examples:
    """The turns lie in fixed rows, which a pass deals into batches.

    Attributes:
        labelled: How many turns have a label.
        digest: Changes with any turn or label.
    """

    def __init__(self, chunks: Iterable[EncodedDialogs], turns: Layout, labels: Layout, batch_rows: int) -> None:
        self.turn_layout, self.label_layout, self.batch_rows = turns, labels, batch_rows
        self.lengths: list[int] = []
        self.labelled = 0
        digest = hashlib.sha256()
        self._file = temporary_file()
        for chunk in chunks:
            words = np.hstack([words_of(chunk.turns), words_of(chunk.labels)])
            padding = words[PADDING]
            self._file.write(words[:-1].tobytes())
            digest.update(words[:-1].tobytes())
            self.lengths += chunk.lengths
            self.labelled += int(chunk.labels["has_goal"].sum())
        self._file.write(padding.tobytes())
        self.words = len(padding)
        self.digest = digest.hexdigest()

    def __del__(self) -> None:
        self._file.close()

    @cached_property
    def plan(self) -> list[Indices]:
        """The turn indices of one pass's batches, in a fixed order."""
        return [batch for rows in self._rows for batch in in_batches(rows, self.batch_rows)]

    def shuffled_plan(self, seeds: Sequence[int], index: int) -> list[Indices]:
        """The batches of pass `index`, for each seed: it deals the rows in an order of its own.

        Seeds run side by side, so the order of the batches' shapes is the same for all.
        """

        def deal(seed: int) -> list[Indices]:
            random = np.random.default_rng([seed, index])
            return [batch for rows in self._rows for batch in in_batches(random.permutation(rows), self.batch_rows)]

        batches = [np.stack(same_shape) for same_shape in zip(*map(deal, seeds), strict=True)]
        return [batches[number] for number in np.random.default_rng(index).permutation(len(batches))]

    def batches(self, plan: Iterable[Indices]) -> Iterator[Batch]:
        shape = (sum(self.lengths) + 1, self.words)
        for indices in plan:
            # Mapped anew each time, so that the pages read do not stay in the process.
            yield np.asarray(np.memmap(self._file, np.int32, "r", shape=shape)[indices])

    def unpack(self, batch: Batch) -> tuple[EncodedTurn, EncodedLabel]:
        labels = batch[..., self.turn_layout.dtype.itemsize // 4 :]
        return EncodedTurn(**unpack(self.turn_layout, batch)), EncodedLabel(**unpack(self.label_layout, labels))

    def blank_turn(self) -> EncodedTurn:
        return self.unpack(np.zeros(self.words, np.int32))[0]

    @cached_property
    def _rows(self) -> list[Indices]:
        """Neighbours in a corpus are often alike, so they are not put in the same row."""
        return rows_of(self.lengths, np.random.default_rng(0).permutation(len(self.lengths)).tolist())
