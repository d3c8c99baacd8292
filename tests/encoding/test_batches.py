"""Packing dialogs into rows, and arrays into one."""

from typing import NamedTuple

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.encoding.batches import PADDING, ROW_TURNS, encode_dialogs, in_chunks, make_encoder, pack
from jaxdst.encoding.layout import Layout, Room
from jaxdst.encoding.vocabulary import Vocabulary
from jaxdst.settings import make_settings


@given(st.lists(st.integers(1, ROW_TURNS) | st.integers(1, 700), max_size=30), st.integers(1, 6), st.randoms())
def test_each_stretch_lies_whole_in_one_row_and_long_ones_pad_no_others(lengths, rows, random):
    starts = np.cumsum([0, *lengths]).tolist()
    batches = list(pack(lengths, rows, random.sample(range(len(lengths)), len(lengths))))
    all_rows = [row for batch in batches for row in batch.tolist()]
    assert sorted(index for row in all_rows for index in row if index != PADDING) == list(range(starts[-1]))
    for start, length in zip(starts, lengths, strict=False):
        (row,) = [row for row in all_rows if start in row]
        assert row[row.index(start) :][:length] == list(range(start, start + length))
        assert (len(row) == ROW_TURNS) == (length <= ROW_TURNS)
    assert len({batch.shape for batch in batches}) <= 4


def test_a_stretch_starts_at_each_dialog_and_restart_and_padding_is_a_restart_too():
    encoder = make_encoder(make_settings("dnn"), Vocabulary(), None, Room(1, 1))
    dialogs = [
        Dialog("a", [Turn(), Turn(), Turn(restart=True)]),
        Dialog("b", []),
        Dialog("c", [Turn(restart=True), Turn()]),
    ]
    encoded = encode_dialogs(dialogs, encoder)
    assert encoded.lengths == [2, 1, 2]
    assert encoder.layout.unpack(encoded.turns).restart.tolist() == [1, 0, 1, 1, 0, 1]
    assert encoded.turns[PADDING].sum() == 1


def test_chunks_keep_the_order_read_lazily_and_end_even_without_turns():
    source = (Dialog(str(index), [Turn()] * (index % 2)) for index in range(100))
    first = next(in_chunks(source, 10))
    assert [dialog.id for dialog in [*first, *source]] == list(map(str, range(100)))
    assert 1 < len(first) <= 10
    assert max(map(len, in_chunks(iter([Dialog("silent", [])] * 100), 10))) == 10


def test_a_layout_gives_views_of_any_batch_of_rows():
    class Arrays(NamedTuple):
        flag: np.ndarray
        unused: np.ndarray
        table: np.ndarray

    layout = Layout(Arrays, {"flag": (), "table": (2, 2)})
    packed = np.arange(2 * layout.width).reshape(2, 5)
    flag, unused, table = layout.unpack(packed)
    assert (flag.tolist(), unused.shape, table[1].tolist()) == ([0, 5], (2, 0), [[6, 7], [8, 9]])
    assert np.shares_memory(table, packed)
