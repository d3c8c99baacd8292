"""Turns a packed report back into names."""

from jaxdst.dialog.acts import fold
from jaxdst.dialog.belief import Belief, Goal
from jaxdst.dialog.ontology import METHODS
from jaxdst.encoding.encoder import Encoder
from jaxdst.encoding.names import Names
from jaxdst.encoding.report import report_layout
from jaxdst.rules.requests import RequestState

NEGLIGIBLE = 1e-5
"""Values, requests and joint goals less likely than this are left out of a belief."""


class Decoder:
    def __init__(self, encoder: Encoder) -> None:
        self.layout = report_layout(encoder.settings, encoder.room)
        self.reports_requests = self.layout.shapes["requested"] != (0,)
        self._places, self._room, self._ontology = encoder.settings.places, encoder.room, encoder.ontology
        listed = self._ontology.methods if self._ontology else METHODS
        first = self.layout.offsets["method"]
        self._methods = [(name, first + METHODS.index(fold(name))) for name in listed if fold(name) in METHODS]

    def decode(self, report: list[float], names: Names, used_slots: int, rules: RequestState) -> Belief:
        """`used_slots` is how many of `names.slots` had come up by then. `rules` serves trackers of goals alone."""
        at, places, texts = self.layout.offsets, self._places, names.values
        slot_names = [names.spellings[slot] for slot in names.slots][:used_slots]
        slots, unheard = {}, {}
        for row, slot in enumerate(slot_names):
            numbers, values = row * places, at["values"] + row * places
            slots[slot] = {
                texts[number]: p  # type: ignore[index]
                for number, p in zip(report[numbers : numbers + places], report[values : values + places])  # noqa: B905
                if p > NEGLIGIBLE
            }
            if report[at["unheard"] + row] > NEGLIGIBLE:
                unheard[slot] = report[at["unheard"] + row]
        if not self.reports_requests:
            return Belief(
                slots, rules.requested, rules.method, unheard, self._goals(report, names, slot_names), self._ontology
            )
        requested = {
            names.spellings[slot]: p
            for slot, p in zip(names.requests, report[at["requested"] : at["method"]])  # noqa: B905
            if p > NEGLIGIBLE
        }
        return Belief(
            slots, requested, {name: report[column] for name, column in self._methods}, unheard, None, self._ontology
        )

    def _goals(self, report: list[float], names: Names, slot_names: list[str]) -> tuple[Goal, ...] | None:
        at, rows = self.layout.offsets, self._room.slots
        if at["partitions"] == self.layout.width:
            return None
        goals = []
        for index, p in enumerate(report[at["partitions"] :]):
            if p > NEGLIGIBLE:
                pattern = report[at["patterns"] + index * rows : at["patterns"] + (index + 1) * rows]
                slots = {
                    slot_names[row]: names.values[int(report[row * self._places + int(place) - 1])]
                    for row, place in enumerate(pattern)
                    if place
                }
                goals.append(Goal(slots, p))
        return tuple(sorted(goals, key=lambda goal: -goal.probability))
