"""Packing dialogs into rows, and named arrays into one buffer."""

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jaxtyping import Array, Bool, Float, Int

from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.features.dialogs import PADDING, encode_dialogs, in_chunks
from jaxdst.features.layout import Layout
from jaxdst.features.turn import Capacity
from jaxdst.features.vocabulary import Vocabulary
from jaxdst.runtime.packing import pack, unpack, words_of
from jaxdst.runtime.rows import ROW_TURNS, in_batches, rows_of
from jaxdst.trackers.registry import make_settings, spec_of


@given(st.lists(st.integers(1, ROW_TURNS) | st.integers(1, 700), max_size=30), st.integers(1, 6), st.randoms())
def test_each_episode_lies_whole_in_one_row_and_long_ones_pad_no_others(lengths, rows, random):
    starts = np.cumsum([0, *lengths]).tolist()
    order = random.sample(range(len(lengths)), len(lengths))
    batches = [batch for same_length in rows_of(lengths, order) for batch in in_batches(same_length, rows)]
    all_rows = [row for batch in batches for row in batch.tolist()]
    assert sorted(index for row in all_rows for index in row if index != PADDING) == list(range(starts[-1]))
    for start, length in zip(starts, lengths, strict=False):
        (row,) = [row for row in all_rows if start in row]
        assert row[row.index(start) :][:length] == list(range(start, start + length))
        assert (len(row) == ROW_TURNS) == (length <= ROW_TURNS)
    assert len({batch.shape for batch in batches}) <= 4


def test_an_episode_starts_at_each_dialog_and_restart_and_padding_is_a_restart_too():
    encoder = spec_of("dnn").encoder(make_settings("dnn"), Vocabulary(), None, Capacity(1, 1))
    dialogs = [
        Dialog("a", [Turn(), Turn(), Turn(restart=True)]),
        Dialog("b", []),
        Dialog("c", [Turn(restart=True), Turn()]),
    ]
    encoded = encode_dialogs(dialogs, encoder)
    assert encoded.lengths == [2, 1, 2]
    assert encoded.turns["restart"].tolist() == [1, 0, 1, 1, 0, 1]
    assert words_of(encoded.turns)[PADDING].sum() == 1


def test_chunks_keep_the_order_read_lazily_and_end_even_without_turns():
    source = (Dialog(str(index), [Turn()] * (index % 2)) for index in range(100))
    first = next(in_chunks(source, 10))
    assert [dialog.id for dialog in [*first, *source]] == list(map(str, range(100)))
    assert 1 < len(first) <= 10
    assert max(map(len, in_chunks(iter([Dialog("silent", [])] * 100), 10))) == 10


class Declared:
    flag: Bool[Array, ""]
    unused: Float[Array, " none"]
    ids: Int[Array, "rows*2"]
    table: Float[Array, "rows 3"]


LAYOUT = Layout.declared_by(Declared, {"rows": 2, "none": 0})


def test_what_is_written_by_name_crosses_the_jit_boundary_with_its_type_and_shape():
    records = LAYOUT.zeros(2)
    out = LAYOUT.views(records)
    out.flag[1], out.ids[1, 3], out.table[1, 1, 2] = True, 2**24 + 1, 0.25
    arrays = jax.jit(lambda words: unpack(LAYOUT, words))(words_of(records))
    assert {name: (each.dtype.name, each.shape) for name, each in arrays.items()} == {
        "flag": ("bool", (2,)),
        "unused": ("float32", (2, 0)),
        "ids": ("int32", (2, 4)),
        "table": ("float32", (2, 2, 3)),
    }
    assert (arrays["flag"].tolist(), arrays["ids"][1, 3], arrays["table"][1, 1, 2]) == ([False, True], 2**24 + 1, 0.25)
    np.testing.assert_array_equal(jax.jit(jax.vmap(lambda each: pack(LAYOUT, each)))(arrays), words_of(records))


def test_two_blocks_cannot_write_the_same_array():
    with pytest.raises(TypeError, match="'flag'"):
        _ = LAYOUT | LAYOUT
