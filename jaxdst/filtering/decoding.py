"""Gives a posterior's probabilities their names."""

# ruff: noqa: B905  (arrays may have spare rows, and a keyword makes `zip` slower)

from typing import Any

from jaxdst.dialog.acts import fold
from jaxdst.dialog.belief import Belief, Goal
from jaxdst.dialog.ontology import METHODS, Ontology
from jaxdst.features.symbols import SymbolTable
from jaxdst.rules.requests import RequestState

NEGLIGIBLE = 1e-5
"""Values, requests and joint goals less likely than this are left out of a belief."""


class Decoder:
    def __init__(self, ontology: Ontology | None, least: float = NEGLIGIBLE) -> None:
        self._ontology, self._least = ontology, least
        listed = ontology.methods if ontology else METHODS
        self._methods = [(name, METHODS.index(fold(name))) for name in listed if fold(name) in METHODS]

    def decode(self, posterior: Any, symbols: SymbolTable, used_slots: int, borrowed: RequestState) -> Belief:
        """The belief over the first `used_slots` of the table's slots, from a `Posterior` whose arrays are lists.

        `borrowed` has the requests and the method of a tracker of goals alone.
        """
        least, texts, spellings = self._least, symbols.values, symbols.spellings
        names = [spellings[slot] for slot in symbols.slot_rows][:used_slots]
        slots, unheard = {}, {}
        for name, value_ids, values, missed in zip(names, posterior.value_ids, posterior.values, posterior.unheard):
            slots[name] = {texts[value_id]: p for value_id, p in zip(value_ids, values) if p > least and value_id}
            if missed > least:
                unheard[name] = missed
        if posterior.requested is None:
            requested = borrowed.requested
        else:
            requested = {spellings[slot]: p for slot, p in zip(symbols.request_rows, posterior.requested) if p > least}
        if posterior.method is None:
            method = borrowed.method
        else:
            method = {name: posterior.method[column] for name, column in self._methods}
        goals = None if posterior.joint is None else self._goals(posterior, names, symbols)
        return Belief(slots, requested, method, unheard, goals, self._ontology)

    def _goals(self, posterior: Any, names: list[str], symbols: SymbolTable) -> tuple[Goal, ...]:
        goals = []
        for candidates, p in zip(posterior.joint_goals, posterior.joint, strict=True):
            if p > self._least:
                slots = {
                    names[row]: symbols.values[posterior.value_ids[row][candidate - 1]]
                    for row, candidate in enumerate(candidates)
                    if candidate > 0
                }
                goals.append(Goal(slots, p))
        return tuple(sorted(goals, key=lambda goal: -goal.probability))
