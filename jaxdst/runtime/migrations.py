"""Reads model files and saved states of format 1. Each tracker's `Format1` has the part that is its own."""

import math
from collections.abc import Iterator
from typing import Any

import jax
import msgspec
import numpy as np
from jaxtyping import Float
from msgspec.structs import replace

from jaxdst.dialog.acts import DONTCARE, fold
from jaxdst.errors import JaxdstError
from jaxdst.features.symbols import DONTCARE_ID, EMPTY, SymbolTable
from jaxdst.features.turn import Capacity
from jaxdst.features.vocabulary import Vocabulary
from jaxdst.filtering.ensemble import average
from jaxdst.filtering.posterior import Posterior
from jaxdst.rules.requests import RequestState
from jaxdst.saved_state import damaged
from jaxdst.settings import Settings
from jaxdst.trackers.format1 import Format1, StateArrays, StoredModel
from jaxdst.trackers.registry import OTHER_SETTING_NAMES, spec_of


def upgrade_model(settings: dict[str, Any], vocabulary: dict[str, Any], weights: dict[str, np.ndarray]) -> StoredModel:
    """Names are folded again, since folding has come to cover more forms of Unicode."""
    settings = {OTHER_SETTING_NAMES.get(name, name): value for name, value in settings.items() if name != "model"}
    vocabulary |= {field: list(map(fold, vocabulary[field])) for field in ("slots", "requests")}
    vocabulary["values"] = [list(map(fold, key.split("\t"))) for key in vocabulary["values"]]
    return _format1_of(settings["tracker"]).upgrade(StoredModel(settings, vocabulary, weights))


class _Names(msgspec.Struct):
    slots: dict[str, int]
    requests: dict[str, int]
    spellings: dict[str, str]
    numbers: dict[str, int]
    values: dict[int, str]


class Format1State(msgspec.Struct):
    """`owner` is the model's checksum, and then its slots or how many it had rows for."""

    owner: str
    arrays: bytes
    names: _Names
    rules: RequestState

    def symbols(self) -> SymbolTable:
        """Rows come from their numbers, as a store may have reordered the keys."""
        names = self.names
        slots, requests = (dict(sorted(rows.items(), key=lambda row: row[1])) for rows in (names.slots, names.requests))
        value_ids = {key.partition("\t")[::2]: value_id for key, value_id in names.numbers.items()}
        spellings = [(slot, names.spellings.get(slot)) for slot in (*slots, *requests)]
        spellings += [(value, names.values.get(value_id)) for (_, value), value_id in value_ids.items()]
        if (
            any(fold(name) != fold(spelled or "") for name, spelled in spellings)
            or any([*rows.values()] != [*range(len(rows))] for rows in (slots, requests))
            or {slot for slot, _ in value_ids} - slots.keys()
            or sorted(names.values) != sorted([DONTCARE_ID, *value_ids.values()])
            or names.values[DONTCARE_ID] != DONTCARE
        ):
            raise damaged("its names do not agree")
        return SymbolTable(slots, requests, names.spellings, value_ids, names.values)

    def read(self, settings: Settings, vocabulary: Vocabulary) -> tuple[StateArrays, Posterior]:
        """The arrays, with the members first, and what they believe.

        The state does not tell its shapes, so each variant is tried, with these sizes and then the default ones.
        """
        format1 = _format1_of(settings.tracker)
        usual = {"mentions": 1, **format1.default_sizes}
        names = spec_of(settings.tracker).names
        variants = [replace(settings, tracker=name, **sizes) for sizes in ({}, usual) for name in names]
        for each in (settings, *variants):
            for arrays in self._split(format1.state_shapes(each, vocabulary, self._capacity())):
                members = [
                    format1.posterior({name: array[index] for name, array in arrays.items()})
                    for index in range(len(next(iter(arrays.values()))))
                ]
                if all(map(self._makes_sense, members)):
                    return arrays, _whole_ids(average(jax.tree.map(lambda *each: np.stack(each), *members)))
        raise JaxdstError(
            "the saved state is damaged, or has format 1 and is from another tracker or a model of other sizes; "
            "restore it under its own model and save it again"
        )

    def _capacity(self) -> Capacity:
        slots = msgspec.json.decode(self.owner.partition(" ")[2], type=int | tuple[list[str], list[str]])
        least = Capacity(slots, slots) if isinstance(slots, int) else Capacity(1, 1)
        return Capacity(max(least.slots, len(self.names.slots)), max(least.requests, len(self.names.requests)))

    def _split(self, shapes: dict[str, tuple[int, ...]]) -> Iterator[StateArrays]:
        """The arrays, if their size is that of a whole number of members."""
        sizes = [math.prod(shape) for shape in shapes.values()]
        members, rest = divmod(len(self.arrays), 4 * sum(sizes))
        if members and not rest and np.isfinite(np.frombuffer(self.arrays, np.float32)).all():
            parts = np.split(np.frombuffer(self.arrays, np.float32), members * np.cumsum(sizes)[:-1])
            yield {name: part.reshape(members, *shapes[name]) for name, part in zip(shapes, parts, strict=True)}

    def _makes_sense(self, posterior: Posterior) -> bool:
        masses: Float[np.ndarray, "slots masses"] = np.column_stack(posterior[1:4])
        return bool(
            (posterior.value_ids[:, 0] == DONTCARE_ID).all()
            and np.isin(posterior.value_ids, [EMPTY, *self.names.values]).all()
            and all(((each > -1e-3) & (each < 1.001)).all() for each in (masses, *posterior[4:6]) if each is not None)
            and (posterior.joint_goals is None or (posterior.joint_goals <= posterior.values.shape[-1]).all())
            and np.allclose(masses.sum(-1), 1.0, atol=1e-3)
        )


def _whole_ids(posterior: Posterior) -> Posterior:
    """Format 1 has them as floats."""
    goals = None if posterior.joint_goals is None else posterior.joint_goals.astype(int)
    return posterior._replace(value_ids=posterior.value_ids.astype(int), joint_goals=goals)


def _format1_of(tracker: str) -> Format1:
    if (format1 := spec_of(tracker).format1()) is None:
        raise JaxdstError(f"this has format 1, so it is from another tracker than {tracker!r}")
    return format1
