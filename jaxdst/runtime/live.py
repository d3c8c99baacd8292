"""The compiled calls of a live conversation. Between them, its arrays are the bytes of one record: the carry."""

import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np

from jaxdst.dialog.turns import Turn
from jaxdst.features.encoder import Encoder
from jaxdst.features.layout import Layout
from jaxdst.features.symbols import SymbolTable
from jaxdst.filtering.posterior import Posterior
from jaxdst.runtime.compiler import Compiler
from jaxdst.runtime.model_file import TrainedModel
from jaxdst.runtime.packing import layout_of
from jaxdst.runtime.processes import claim_jax
from jaxdst.runtime.programs import HELD, POSTERIOR


class _Buffer(threading.local):
    """A turn's record followed by a carry. Each thread keeps one, as making its views takes longer than filling it."""

    def __init__(self, encoder: Encoder, carry: Layout, posterior: list[str | None]) -> None:
        turn_words = encoder.layout.dtype.itemsize // 4
        self.words = np.zeros(turn_words + carry.dtype.itemsize // 4, np.int32)
        self.bytes = self.words.data.cast("B")
        self.turn = encoder.layout.views(self.words[:turn_words].view(encoder.layout.dtype))
        self.carry_bytes = self.bytes[4 * turn_words :]
        record = self.words[turn_words:].view(carry.dtype)
        self.posterior = [record[name][0] if name else None for name in posterior]


class LiveRunner:
    """Compiles all its programs when it is made, each while the next is being traced."""

    def __init__(self, trained: TrainedModel, encoder: Encoder) -> None:
        self._encoder, self._blank_turn = encoder, encoder.blank.tobytes()
        compiler = Compiler(trained, encoder)
        first = jax.device_get(compiler.lower("start")()())
        self.layout = layout_of(first)
        self.first = self.with_arrays(self.layout.zeros(1).tobytes(), first)
        self.most_held: int = first[HELD].size
        self._posterior = [name if (name := POSTERIOR + field) in first else None for field in Posterior._fields]
        self._buffer = _Buffer(encoder, self.layout, self._posterior)
        words, carry = self._buffer.words, np.frombuffer(self.first, np.int32)
        with ThreadPoolExecutor(2) as threads:
            compiling = [
                threads.submit(compiler.lower("step", words)),
                threads.submit(compiler.lower("assign", words, np.int32(0))),
                threads.submit(compiler.lower("resume", carry)),
            ]
        self.compiled_step, self._assign, self._resume = (each.result() for each in compiling)
        self.step(self.first, Turn(), encoder.start())

    def step(self, carry: bytes, turn: Turn, symbols: SymbolTable) -> bytes:
        """Adds what the turn brings up to `symbols`."""
        return np.asarray(self.compiled_step(self._words(carry, turn, symbols))).tobytes()

    def assign(self, carry: bytes, turn: Turn, symbols: SymbolTable, slot: str) -> bytes:
        words = self._words(carry, turn, symbols)
        return np.asarray(self._assign(words, np.int32(symbols.slot_rows.get(slot, -1)))).tobytes()

    def resume(self, posterior: Posterior) -> bytes:
        claim_jax()
        carry = self.with_posterior(self.first, posterior)
        return np.asarray(self._resume(np.frombuffer(carry, np.int32))).tobytes()

    def arrays(self, carry: bytes) -> dict[str, np.ndarray]:
        record = np.frombuffer(carry, self.layout.dtype)
        return {name: record[name][0] for name in self.layout.fields}

    def posterior_as_lists(self, carry: bytes) -> Posterior:
        buffer = self._buffer
        buffer.carry_bytes[:] = carry
        return Posterior._make([None if view is None else view.tolist() for view in buffer.posterior])

    def with_arrays(self, carry: bytes, arrays: Mapping[str, Any]) -> bytes:
        record = np.frombuffer(carry, self.layout.dtype).copy()
        for name, array in arrays.items():
            record[name] = array
        return record.tobytes()

    def with_posterior(self, carry: bytes, posterior: Posterior) -> bytes:
        return self.with_arrays(
            carry, {name: each for name, each in zip(self._posterior, posterior, strict=True) if name}
        )

    def _words(self, carry: bytes, turn: Turn, symbols: SymbolTable) -> np.ndarray:
        claim_jax()
        buffer = self._buffer
        buffer.bytes[:] = self._blank_turn + carry
        self._encoder.encode(turn, symbols, buffer.turn, 0)
        return buffer.words
