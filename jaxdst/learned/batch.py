"""Tracks many dialogs at once, a chunk at a time."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from jaxdst.dialog.belief import Belief
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog
from jaxdst.encoding.batches import EncodedDialogs, encode_dialogs, in_chunks, least_room, make_encoder, pack
from jaxdst.encoding.encoder import Encoder, NoRoomError
from jaxdst.encoding.layout import Room
from jaxdst.learned.compiler import compile_program
from jaxdst.learned.decoder import Decoder
from jaxdst.learned.model_file import TrainedModel
from jaxdst.rules.requests import RequestState, update_requests

if TYPE_CHECKING:
    from jaxtyping import Float

BATCH_ROWS = 32
CHUNK_TURNS = 2240
"""Counting one more for each dialog, this nearly fills two batches."""


class LazyBeliefs(Sequence[Belief]):
    """One dialog's beliefs, whose numbers are ready, and are given their names on first use."""

    def __init__(self, turns: int, decode: Callable[[], list[Belief]]) -> None:
        self._turns, self._decode = turns, decode

    @cached_property
    def _beliefs(self) -> list[Belief]:
        return self._decode()

    def __len__(self) -> int:
        return self._turns

    @overload
    def __getitem__(self, index: int) -> Belief: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Belief]: ...
    def __getitem__(self, index: int | slice) -> Belief | Sequence[Belief]:
        return self._beliefs[index]

    def __iter__(self) -> Iterator[Belief]:
        return iter(self._beliefs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._beliefs == list(other)

    def __repr__(self) -> str:
        return repr(self._beliefs)


class BatchRunner:
    """Encodes the next chunk while JAX runs the model on the last. Uses no more rows than the dialogs need."""

    def __init__(self, trained: TrainedModel, ontology: Ontology | None, most: Room) -> None:
        self._trained, self._ontology, self._most = trained, ontology, most
        self._programs: dict[tuple[Room, tuple[int, ...]], Callable[..., Any]] = {}
        self._encoder = make_encoder(trained.settings, trained.vocabulary, ontology, least_room(ontology))

    def track(self, dialogs: Iterable[Dialog]) -> Iterator[Sequence[Belief]]:
        collect: Callable[[], list[LazyBeliefs]] = list
        for chunk in in_chunks(iter(dialogs), CHUNK_TURNS):
            with _collector_paused():
                collect_earlier, collect = collect, self._launch(chunk)
            yield from collect_earlier()
        yield from collect()

    def _launch(self, chunk: list[Dialog]) -> Callable[[], list[LazyBeliefs]]:
        encoder, encoded = self._encode(chunk)
        running = [(batch, self._call(encoder, encoded.turns[batch])) for batch in pack(encoded.lengths, BATCH_ROWS)]
        return partial(self._collect, chunk, encoder, encoded, running)

    def _encode(self, chunk: list[Dialog]) -> tuple[Encoder, EncodedDialogs]:
        while True:
            encoder = self._encoder
            try:
                return encoder, encode_dialogs(chunk, encoder)
            except NoRoomError as error:
                if error.needed.slots > self._most.slots or error.needed.requests > self._most.requests:
                    raise
                self._encoder = make_encoder(encoder.settings, encoder.vocabulary, self._ontology, error.needed)

    def _collect(
        self, chunk: list[Dialog], encoder: Encoder, encoded: EncodedDialogs, running: list[tuple[np.ndarray, Any]]
    ) -> list[LazyBeliefs]:
        decoder = Decoder(encoder)
        reports = np.empty((len(encoded.turns), decoder.layout.width), np.float32)
        for batch, output in running:
            reports[batch] = output
        used_slots = np.count_nonzero(encoder.layout.unpack(encoded.turns).slot_ids, axis=-1).tolist()
        names, ontology, most = encoded.names, self._ontology, self._most

        def decode(dialog: Dialog, start: int) -> list[Belief]:
            beliefs, rules = [], RequestState()
            rows = reports[start : start + len(dialog.turns)].tolist()
            for index, (turn, report) in enumerate(zip(dialog.turns, rows, strict=True), start):
                if not decoder.reports_requests:
                    rules = update_requests(RequestState() if turn.restart else rules, turn, ontology, most.requests)
                beliefs.append(decoder.decode(report, names[index], used_slots[index], rules))
            return beliefs

        starts = np.cumsum([0] + [len(dialog.turns) for dialog in chunk]).tolist()
        return [
            LazyBeliefs(len(dialog.turns), partial(decode, dialog, start))
            for dialog, start in zip(chunk, starts, strict=False)
        ]

    def _call(self, encoder: Encoder, turns: 'Float[np.ndarray, "rows turns width"]') -> Any:
        key = (encoder.room, turns.shape)
        if key not in self._programs:
            self._programs[key] = compile_program(self._trained, encoder, "batch", self._trained.params, turns)
        return self._programs[key](self._trained.params, turns)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Encoding makes many small objects and no cycles. Searching JAX's heap for some would take a third of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
