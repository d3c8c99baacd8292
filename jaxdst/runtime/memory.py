"""Between a live conversation's arrays and what its saved state holds."""

import zlib
from typing import Any, Self

import msgspec
import numpy as np
from msgspec import Struct

from jaxdst.dialog.acts import DONTCARE, fold
from jaxdst.dialog.belief import Belief, Goal
from jaxdst.dialog.meaning import Pair
from jaxdst.dialog.ontology import METHODS
from jaxdst.features.encoder import Encoder
from jaxdst.features.symbols import EMPTY, SymbolTable
from jaxdst.filtering.posterior import Posterior
from jaxdst.runtime.live import LiveRunner
from jaxdst.runtime.programs import HELD
from jaxdst.saved_state import damaged

_NEARLY_ALL = 0.999


class SavedSymbols(Struct):
    """Names as they are reported: the slots in the order of their rows, and each value after its id and its slot."""

    slots: list[str]
    requests: list[str]
    values: list[tuple[int, str, str]]

    @staticmethod
    def of(symbols: SymbolTable) -> "SavedSymbols":
        return SavedSymbols(
            [symbols.spellings[slot] for slot in symbols.slot_rows],
            [symbols.spellings[slot] for slot in symbols.request_rows],
            [(value_id, slot, symbols.values[value_id]) for (slot, _), value_id in symbols.value_ids.items()],
        )

    def table(self, encoder: Encoder) -> SymbolTable:
        """The ontology may have come to list a value since, and then its spelling is used."""
        symbols = encoder.start()
        slot_rows = [encoder.slot_row(fold(name), {fold(name): name}, symbols) for name in self.slots]
        request_rows = [encoder.request_row(fold(name), {fold(name): name}, symbols) for name in self.requests]
        if any(rows != list(range(len(rows))) for rows in (slot_rows, request_rows)):
            raise damaged("its slots are not those of its model")
        for value_id, slot, value in self.values:
            symbols.value_ids[encoder.pair_of(slot, value)] = value_id
            symbols.values[value_id] = encoder.spelling.listed_value(slot, value) or value
        return symbols


class SavedMemory(Struct):
    """What a conversation needs to go on exactly, under its own model. `arrays` are those of the carry, by name."""

    symbols: SavedSymbols
    arrays: dict[str, bytes]
    checksum: int

    @classmethod
    def of(cls, symbols: SavedSymbols, arrays: dict[str, bytes]) -> Self:
        return cls(symbols, arrays, zlib.crc32(msgspec.json.encode([symbols, sorted(arrays.items())])))

    @classmethod
    def read(cls, saved: msgspec.Raw) -> Self:
        memory = msgspec.json.decode(saved, type=cls)
        if memory != cls.of(memory.symbols, memory.arrays):
            raise damaged("its checksum does not match")
        return memory


def restored_carry(arrays: dict[str, bytes], symbols: SymbolTable, live: LiveRunner) -> bytes:
    """An array that a tracker has gained since the state was saved starts as it does in a new conversation."""
    restored = {}
    for name, first in live.arrays(live.first).items():
        if name in arrays:
            if len(arrays[name]) != first.nbytes:
                raise damaged(f"{name} has the wrong size")
            restored[name] = np.frombuffer(arrays[name], first.dtype).reshape(first.shape)
    if HELD not in restored or not np.isin(restored[HELD], [EMPTY, *symbols.values]).all():
        raise damaged("it lacks some of its names")
    return live.with_arrays(live.first, restored)


def posterior_of(belief: Belief, like: Posterior, encoder: Encoder, symbols: SymbolTable) -> Posterior:
    """A belief as arrays in the shapes of `like`, which believes nothing. Its names are added to `symbols`."""
    posterior: Any = Posterior._make(None if array is None else np.array(array) for array in like)
    candidates = _write_slots(belief, posterior, encoder, symbols)
    if posterior.requested is not None:
        for slot, p in belief.requested.items():
            posterior.requested[encoder.request_row(fold(slot), {fold(slot): slot}, symbols)] = p
    if posterior.method is not None:
        shown = {fold(name): p for name, p in belief.method.items()}
        posterior.method[1:] = [shown.get(name, 0.0) for name in METHODS[1:]]
        posterior.method[0] = max(0.0, 1.0 - posterior.method[1:].sum())
    if posterior.joint is not None:
        most = len(posterior.joint)
        goals = sorted(belief.partitions or belief.joint(most), key=lambda goal: -goal.probability)
        if len(goals) > most or sum(p for _, p in goals) < _NEARLY_ALL:
            goals[most - 1 :] = [Goal({}, max(0.0, 1.0 - sum(p for _, p in goals[: most - 1])))]
        posterior.joint[:], posterior.joint_goals[:] = 0.0, 0
        for index, (slots, p) in enumerate(goals):
            posterior.joint[index] = p
            for row, candidate in [candidates[pair] for pair in slots.items() if pair in candidates]:
                posterior.joint_goals[index, row] = candidate
    return posterior


def _write_slots(belief: Belief, posterior: Any, encoder: Encoder, symbols: SymbolTable) -> dict[Pair, tuple[int, int]]:
    """Returns each value's row and candidate, from 1. Where a slot has too few, its least likely values are unheard."""
    candidates = {}
    for slot, scores in belief.slots.items():
        row = encoder.slot_row(fold(slot), {fold(slot): slot}, symbols)
        assert row is not None, "the belief is under the encoder's ontology"
        others = sorted([value for value in scores if value != DONTCARE], key=scores.__getitem__, reverse=True)
        for column, value in enumerate([DONTCARE, *others][: posterior.values.shape[-1]]):
            pair = encoder.pair_of(slot, value)
            posterior.value_ids[row, column] = encoder.value_id(pair, {pair[1]: value}, symbols)
            posterior.values[row, column] = scores.get(value, 0.0)
            candidates[slot, value] = row, column + 1
        posterior.unsaid[row] = belief.unsaid(slot)
        posterior.unheard[row] = max(0.0, 1.0 - posterior.values[row].sum() - posterior.unsaid[row])
    return candidates
