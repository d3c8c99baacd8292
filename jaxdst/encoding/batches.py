"""Encodes whole dialogs, and packs them end to end into rows of a few fixed lengths."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog
from jaxdst.encoding.encoder import Encoder, NoRoomError
from jaxdst.encoding.labels import LabelEncoder
from jaxdst.encoding.layout import Room
from jaxdst.encoding.names import Names
from jaxdst.encoding.nbest import NBestEncoder
from jaxdst.encoding.vocabulary import Vocabulary
from jaxdst.settings import AnySettings, DynamicSettings, GenerativeSettings

if TYPE_CHECKING:
    from jaxtyping import Float, Int

ROW_TURNS = 32
PADDING = -1
"""The index of no turn. Arrays of turns end with a row of zeros for it to point at."""


class EncodedDialogs(NamedTuple):
    """Dialogs, turn after turn, then one row of padding. A stretch runs from a dialog's start or a restart to the next.

    Attributes:
        lengths: The number of turns in each stretch.
        names: The names of each turn's stretch.
    """

    turns: 'Float[np.ndarray, "turns width"]'
    labels: 'Float[np.ndarray, "turns label_width"]'
    lengths: list[int]
    names: list[Names]


def make_encoder(settings: AnySettings, vocabulary: Vocabulary, ontology: Ontology | None, room: Room) -> Encoder:
    if isinstance(settings, GenerativeSettings):
        return NBestEncoder(settings, vocabulary, ontology, room)
    if isinstance(settings, DynamicSettings) and settings.use_asr:
        from jaxdst.encoding.words import WordEncoder  # Other models need not wait for `regex` to load.

        return WordEncoder(settings, vocabulary, ontology, room)
    return Encoder(settings, vocabulary, ontology, room)


def least_room(ontology: Ontology | None) -> Room:
    return Room(len(ontology.slots), max(1, len(ontology.requests))) if ontology else Room(1, 1)


def encode_dialogs(dialogs: Sequence[Dialog], encoder: Encoder, labeller: LabelEncoder | None = None) -> EncodedDialogs:
    count = sum(len(dialog.turns) for dialog in dialogs) + 1
    width, label_width = encoder.layout.width, labeller.layout.width if labeller else 0
    turns, labels = np.zeros((count, width), np.float32), np.zeros((count, label_width), np.float32)
    turn_rows, label_rows = turns.reshape(-1).data, labels.reshape(-1).data
    starts: list[int] = []
    turn_names: list[Names] = []
    for dialog in dialogs:
        for index, turn in enumerate(dialog.turns):
            at = len(turn_names)
            if index == 0 or turn.restart:
                names = encoder.start()
                starts.append(at)
            try:
                encoder.encode(turn, names, turn_rows[at * width : (at + 1) * width])  # type: ignore[arg-type]
            except NoRoomError as error:
                error.args = (f"dialog {dialog.id}, turn {index}: {error}",)
                raise
            turn_names.append(names)
            if labeller and dialog.labels and (label := dialog.labels[index]):
                labeller.encode(label, names, label_rows[at * label_width : (at + 1) * label_width])  # type: ignore[arg-type]
    turns[[*starts, PADDING], encoder.layout.offsets["restart"]] = 1.0
    return EncodedDialogs(turns, labels, np.diff([*starts, count - 1]).tolist(), turn_names)


def pack(
    lengths: Sequence[int], batch_rows: int, order: Sequence[int] | None = None
) -> Iterator['Int[np.ndarray, "rows row_turns"]']:
    """Batches of turn indices that hold each stretch once, in `order` or else longest first, which packs tightest.

    A stretch too long for a row goes in a batch of fewer, longer rows, so it pads no other.
    """
    starts = np.cumsum([0, *lengths]).tolist()
    open_batches: dict[int, tuple[np.ndarray, list[int]]] = {}
    for stretch in np.argsort(lengths, kind="stable")[::-1].tolist() if order is None else order:
        length, row_turns = lengths[stretch], ROW_TURNS
        while row_turns < length:
            row_turns *= 5
        if row_turns in open_batches and min(open_batches[row_turns][1]) + length > row_turns:
            yield open_batches.pop(row_turns)[0]
        if row_turns not in open_batches:
            rows = max(1, batch_rows * ROW_TURNS // row_turns)
            open_batches[row_turns] = np.full((rows, row_turns), PADDING), [0] * rows
        batch, filled = open_batches[row_turns]
        row = next(row for row, used in enumerate(filled) if used + length <= row_turns)
        batch[row, filled[row] : filled[row] + length] = range(starts[stretch], starts[stretch] + length)
        filled[row] += length
    for batch, _ in open_batches.values():
        yield batch


def in_chunks(dialogs: "Iterator[Dialog]", turns: int) -> Iterator[list[Dialog]]:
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
