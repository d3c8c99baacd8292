"""Encodes whole dialogs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jaxdst.dialog.turns import Dialog
from jaxdst.features.encoder import CapacityError, Encoder
from jaxdst.features.labels import encode_label
from jaxdst.features.layout import Layout, Records
from jaxdst.features.symbols import SymbolTable

PADDING = -1
"""The index of no turn. Records of turns end with a restart in which nothing happens, for it to point at."""
_NO_LABELS = Layout({})


class EncodedDialogs(NamedTuple):
    """Dialogs, turn after turn, and then the padding. An episode runs from a dialog's start or a restart to the next.

    Attributes:
        lengths: The number of turns in each episode.
        symbols: The symbols of each turn's episode.
    """

    turns: Records
    labels: Records
    lengths: list[int]
    symbols: list[SymbolTable]


def encode_dialogs(dialogs: Sequence[Dialog], encoder: Encoder, label_layout: Layout = _NO_LABELS) -> EncodedDialogs:
    count = sum(len(dialog.turns) for dialog in dialogs)
    turns, labels = np.repeat(encoder.blank, count + 1), label_layout.zeros(count + 1)
    turn_views, label_views = encoder.layout.views(turns), label_layout.views(labels)
    starts: list[int] = []
    turn_symbols: list[SymbolTable] = []
    for dialog in dialogs:
        for number, turn in enumerate(dialog.turns):
            index = len(turn_symbols)
            if number == 0 or turn.restart:
                symbols = encoder.start()
                starts.append(index)
            try:
                encoder.encode(turn, symbols, turn_views, index)
            except CapacityError as error:
                raise CapacityError(f"dialog {dialog.id}, turn {number}: {error}", error.needed) from error
            turn_symbols.append(symbols)
            if label_layout.fields and dialog.labels and (label := dialog.labels[number]):
                encode_label(label, symbols, label_views, index)
    turns[PADDING] = encoder.layout.zeros(1)
    turns["restart"][[*starts, PADDING]] = True
    return EncodedDialogs(turns, labels, np.diff([*starts, count]).tolist(), turn_symbols)


def in_chunks(dialogs: Iterator[Dialog], turns: int) -> Iterator[list[Dialog]]:
    """Consecutive dialogs with about `turns` turns in all."""
    chunk, count = [], 0
    for dialog in dialogs:
        chunk.append(dialog)
        count += len(dialog.turns) + 1
        if count >= turns:
            yield chunk
            chunk, count = [], 0
    if chunk:
        yield chunk
