"""Tracks many dialogs at once, a chunk at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import repeat
from typing import Any, overload

import numpy as np
from jaxtyping import Int32

from jaxdst.dialog.belief import Belief
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog
from jaxdst.features.dialogs import EncodedDialogs, encode_dialogs, in_chunks
from jaxdst.features.encoder import CapacityError, Encoder
from jaxdst.features.turn import Capacity
from jaxdst.filtering.decoding import Decoder
from jaxdst.filtering.model import Params
from jaxdst.filtering.posterior import Posterior
from jaxdst.runtime.borrowing import NO_REQUESTS, borrow
from jaxdst.runtime.compiler import Compiler
from jaxdst.runtime.model_file import TrainedModel
from jaxdst.runtime.packing import words_of
from jaxdst.runtime.processes import claim_jax
from jaxdst.runtime.rows import batches_of

BATCH_ROWS = 32
CHUNK_TURNS = 2240
"""Counting one more for each dialog, this nearly fills two batches."""


class LazyBeliefs(Sequence[Belief]):
    """One dialog's beliefs, whose probabilities are ready, and are given their names on first use."""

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

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self._beliefs,)


class BatchRunner:
    """Encodes the next chunk while JAX runs the model on the last. Uses no more rows than the dialogs need."""

    def __init__(self, trained: TrainedModel, ontology: Ontology | None, most: Capacity) -> None:
        self._trained, self._most, self._decoder = trained, most, Decoder(ontology)
        self._programs: dict[tuple[Capacity, tuple[int, ...]], Callable[..., Any]] = {}
        self._encoder_with = partial(trained.spec.encoder, trained.settings, trained.vocabulary, ontology)
        self._encoder = self._encoder_with(Capacity.least_for(ontology))

    def track(self, dialogs: Iterable[Dialog], params: Params) -> Iterator[Sequence[Belief]]:
        """`params` are the model's own, or those of another seed of it."""
        collect: Callable[[], list[LazyBeliefs]] = list
        for chunk in in_chunks(iter(dialogs), CHUNK_TURNS):
            collect_earlier, collect = collect, self._launch(chunk, params)
            yield from collect_earlier()
        yield from collect()

    def _launch(self, chunk: list[Dialog], params: Params) -> Callable[[], list[LazyBeliefs]]:
        encoder, encoded = self._encode(chunk)
        words = words_of(encoded.turns)
        running = [
            (batch, self._call(encoder, params, words[batch])) for batch in batches_of(encoded.lengths, BATCH_ROWS)
        ]
        return partial(self._collect, chunk, encoder, encoded, running)

    def _encode(self, chunk: list[Dialog]) -> tuple[Encoder, EncodedDialogs]:
        while True:
            encoder = self._encoder
            try:
                return encoder, encode_dialogs(chunk, encoder)
            except CapacityError as error:
                if error.needed is None or np.greater(error.needed, self._most).any():
                    raise
                self._encoder = self._encoder_with(error.needed)

    def _call(self, encoder: Encoder, params: Params, turns: Int32[np.ndarray, "rows turns words"]) -> Any:
        claim_jax()
        key = (encoder.capacity, turns.shape)
        if key not in self._programs:
            self._programs[key] = Compiler(self._trained, encoder).lower("batch", params, turns)()
        return self._programs[key](params, turns)

    def _collect(
        self, chunk: list[Dialog], encoder: Encoder, encoded: EncodedDialogs, running: list[tuple[np.ndarray, Any]]
    ) -> list[LazyBeliefs]:
        by_turn: dict[str, np.ndarray] = {}
        for batch, posteriors in running:
            for name, array in posteriors.items():
                if name not in by_turn:
                    by_turn[name] = np.empty((len(encoded.turns), *array.shape[2:]), array.dtype)
                by_turn[name][batch] = array
        used_slots = np.count_nonzero(encoded.turns["slot_vocab_ids"], axis=-1).tolist()
        symbols, decode, most = encoded.symbols, self._decoder.decode, self._most.requests

        def beliefs_of(dialog: Dialog, start: int) -> list[Belief]:
            end, beliefs, borrowed = start + len(dialog.turns), [], NO_REQUESTS
            arrays = [
                by_turn[name][start:end].tolist() if name in by_turn else repeat(None) for name in Posterior._fields
            ]
            for index, turn, posterior in zip(range(start, end), dialog.turns, map(Posterior, *arrays), strict=False):
                borrowed = borrow(borrowed, turn, posterior, encoder, most)
                beliefs.append(decode(posterior, symbols[index], used_slots[index], borrowed))
            return beliefs

        starts = np.cumsum([0] + [len(dialog.turns) for dialog in chunk]).tolist()
        return [
            LazyBeliefs(len(dialog.turns), partial(beliefs_of, dialog, start))
            for dialog, start in zip(chunk, starts, strict=False)
        ]
