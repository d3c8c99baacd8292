"""Lays episodes end to end in rows of a few fixed lengths, since each shape of batch is a compilation."""

from collections.abc import Iterator, Sequence

import numpy as np
from jaxtyping import Int

from jaxdst.features.dialogs import PADDING

ROW_TURNS = 32
_LONGER_BY = 5


def rows_of(lengths: Sequence[int], order: Sequence[int] | None = None) -> list[Int[np.ndarray, "rows row_turns"]]:
    """For each length of row, the turn indices of its rows, which hold each episode once.

    The longest episodes go first, and equal ones in `order`; each takes the fullest row that has space for it. One too
    long for a row goes in a longer kind, so it pads no other.
    """
    starts = np.cumsum([0, *lengths]).tolist()
    rows: dict[int, list[list[int]]] = {}
    by_space: dict[int, dict[int, list[list[int]]]] = {}
    for episode in sorted(range(len(lengths)) if order is None else order, key=lengths.__getitem__, reverse=True):
        length, row_turns = lengths[episode], ROW_TURNS
        while row_turns < length:
            row_turns *= _LONGER_BY
        with_space = by_space.setdefault(row_turns, {})
        space = min([space for space, waiting in with_space.items() if waiting and space >= length], default=None)
        row = [] if space is None else with_space[space].pop()
        if not row:
            rows.setdefault(row_turns, []).append(row)
        row += range(starts[episode], starts[episode] + length)
        with_space.setdefault(row_turns - len(row), []).append(row)
    return [np.array([row + [PADDING] * (turns - len(row)) for row in same]) for turns, same in rows.items()]


def in_batches(rows: Int[np.ndarray, "rows turns"], batch_rows: int) -> Iterator[Int[np.ndarray, "batch turns"]]:
    """Batches of about `batch_rows` x `ROW_TURNS` turns. The last is filled up with padding."""
    size = max(1, batch_rows * ROW_TURNS // rows.shape[-1])
    padded = np.pad(rows, [(0, -len(rows) % size), (0, 0)], constant_values=PADDING)
    return iter(padded.reshape(-1, size, rows.shape[-1]))


def batches_of(lengths: Sequence[int], batch_rows: int) -> list[Int[np.ndarray, "batch turns"]]:
    return [batch for rows in rows_of(lengths) for batch in in_batches(rows, batch_rows)]
