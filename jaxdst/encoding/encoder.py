"""Writes turns into packed rows, for batches and live conversations alike."""

from array import array
from typing import TYPE_CHECKING

from jaxdst.dialog.acts import DONTCARE
from jaxdst.dialog.ontology import METHODS, Ontology
from jaxdst.dialog.turns import Turn
from jaxdst.encoding.layout import (
    DONTCARE_NUMBER,
    UNNAMED,
    EncodedTurn,
    Layout,
    RequestFeature,
    Room,
    SlotFeature,
    ValueFeature,
)
from jaxdst.encoding.marks import Hypothesis, Marks, ranked_hypotheses, system_marks
from jaxdst.encoding.names import Names
from jaxdst.encoding.vocabulary import OpenOntology, Vocabulary, ids
from jaxdst.errors import JaxdstError
from jaxdst.settings import AnySettings

if TYPE_CHECKING:
    Row = memoryview[float]
else:
    Row = memoryview

_VALUE_FEATURES, _SLOT_FEATURES, _REQUEST_FEATURES = len(ValueFeature), len(SlotFeature), len(RequestFeature)


_FEW_VALUES = 12


class NoRoomError(JaxdstError):
    """A conversation has brought up more slots than the arrays have rows. `needed` would take one more."""

    def __init__(self, slot: str, rows: int, needed: Room) -> None:
        super().__init__(
            f"there is no room for slot {slot!r} beside {rows} others: give an ontology, or raise max_slots"
        )
        self.needed = needed


class Mentions(dict[str, int]):
    """Where each value that a turn brings up lies among its `slots x mentions` positions, by `value_key`."""

    __slots__ = ("taken",)
    taken: list[int]


class Encoder:
    """The features of each value, slot and request that a turn brings up.

    The user's ontology fixes the slots. Otherwise a slot gets a spare row when a turn first shows it to be in use.
    """

    def __init__(self, settings: AnySettings, vocabulary: Vocabulary, ontology: Ontology | None, room: Room) -> None:
        self.settings, self.vocabulary, self.ontology, self.room = settings, vocabulary, ontology, room
        self.layout = Layout(EncodedTurn, self._shapes())
        at = self._at = self.layout.offsets
        self._user_columns = ids(vocabulary.user_acts, at["user_acts"])
        self._system_columns = ids(vocabulary.system_acts, at["system_acts"])
        self._method_columns = ids(METHODS, at["methods"])
        self._slot_ids = ids(vocabulary.slots, UNNAMED + 1)
        self._request_ids = ids(vocabulary.requests, UNNAMED + 1)
        self._value_ids = ids(vocabulary.values)
        self._closed = ontology is not None and not isinstance(ontology, OpenOntology)
        self._first_names = Names.starting_with(*((ontology.slots, ontology.requests) if ontology else ({}, {})))
        self._first_row_ids = self._row_ids(self._first_names)

    def start(self) -> Names:
        """The names of a conversation that has not begun."""
        return self._first_names.copy()

    def encode(self, turn: Turn, names: Names, out: Row) -> None:
        """Writes `turn` into a row of zeros, and adds what it brings up to `names`."""
        prompt = system_marks(turn.system)
        hypotheses = ranked_hypotheses(turn.user, prompt.context)
        mentions = Mentions()
        mentions.taken = [0] * self.room.slots
        if not self._closed:
            self._add_rows(prompt, hypotheses, names)
        # The system's values go first, lest a long N-best list push them out, but they get only half the room.
        self._add(prompt, 1.0, self._system_columns, (self.settings.mentions + 1) // 2, mentions, names, out)
        for score, _, marks in hypotheses:
            self._add(marks, score, self._user_columns, self.settings.mentions, mentions, names, out)
            out[self._method_columns[marks.method]] += score
        self._add_more(turn, prompt, hypotheses, mentions, names, out)
        row_ids = self._first_row_ids if self._closed else self._row_ids(names)
        out[self._at["slot_ids"] : self._at["slot_features"]] = row_ids

    def _shapes(self) -> dict[str, tuple[int, ...]]:
        (slots, requests), mentions = self.room, self.settings.mentions
        return {
            "restart": (),
            "user_acts": (len(self.vocabulary.user_acts),),
            "system_acts": (len(self.vocabulary.system_acts),),
            "methods": (len(METHODS),),
            "slot_ids": (slots,),
            "request_ids": (requests,),
            "few_values": (slots,),
            "slot_features": (slots, _SLOT_FEATURES),
            "request_features": (requests, _REQUEST_FEATURES),
            "numbers": (slots, mentions),
            "value_ids": (slots, mentions),
            "value_features": (slots, mentions, _VALUE_FEATURES),
        }

    def _add_more(
        self, turn: Turn, prompt: Marks, hypotheses: list[Hypothesis], mentions: Mentions, names: Names, out: Row
    ) -> None:
        """Where a subclass writes the arrays that it adds to `_shapes`."""

    def _add(
        self, marks: Marks, score: float, columns: dict[str, int], most: int, mentions: Mentions, names: Names, out: Row
    ) -> None:
        at = self._at
        for act_type in marks.type_counts:
            if act_type in columns:
                out[columns[act_type]] += score
        for key, slot, value, feature in marks.values:
            position = mentions.get(key)
            if position is None:
                position = self._mention(key, slot, value, marks.spellings, most, mentions, names, out)
            if position is not None:
                out[at["value_features"] + position * _VALUE_FEATURES + feature] += score
        for slot, feature in marks.slots:
            if slot in names.slots:
                out[at["slot_features"] + names.slots[slot] * _SLOT_FEATURES + feature] += score
        for slot, feature in marks.requests:
            if slot in names.requests:
                out[at["request_features"] + names.requests[slot] * _REQUEST_FEATURES + feature] += score

    def _mention(
        self,
        key: str,
        slot: str,
        value: str,
        spellings: dict[str, str],
        most: int,
        mentions: Mentions,
        names: Names,
        out: Row,
    ) -> int | None:
        """Gives a value the next position in its slot's row, if there is one."""
        row = names.slots.get(slot)
        if row is None or mentions.taken[row] >= most:
            return None
        position = mentions[key] = row * self.settings.mentions + mentions.taken[row]
        mentions.taken[row] += 1
        number = DONTCARE_NUMBER if value == DONTCARE else names.numbers.get(key)
        if number is None:
            listed = self.ontology.values.get(slot) if self.ontology else None
            number = names.add_value(key, (listed and listed.get(value)) or spellings.get(value, value))
        out[self._at["numbers"] + position] = number
        if key in self._value_ids:
            out[self._at["value_ids"] + position] = self._value_ids[key]
        return position

    def _add_rows(self, prompt: Marks, hypotheses: list[Hypothesis], names: Names) -> None:
        slots, requests = self.room
        for marks in (prompt, *[marks for _, _, marks in hypotheses]):
            for slot in marks.goal_slots:
                if slot not in names.slots:
                    _add_row(names.slots, slot, slots, Room(slots + 1, requests))
                    names.spellings.setdefault(slot, marks.spellings.get(slot, slot))
            for slot, feature in marks.requests:
                if feature == RequestFeature.REQUESTED and slot not in names.requests:
                    _add_row(names.requests, slot, requests, Room(slots, requests + 1))
                    names.spellings.setdefault(slot, marks.spellings.get(slot, slot))

    def _row_ids(self, names: Names) -> "array[float]":
        row_ids = array("f", bytes(4 * (sum(self.room) + self.room.slots)))
        for slot, row in names.slots.items():
            row_ids[row] = self._slot_ids.get(slot, UNNAMED)
            if listed := self.ontology and self.ontology.values.get(slot):
                row_ids[sum(self.room) + row] = 1 if len(listed) <= _FEW_VALUES else -1
        for slot, row in names.requests.items():
            row_ids[self.room.slots + row] = self._request_ids.get(slot, UNNAMED)
        return row_ids


def _add_row(rows: dict[str, int], slot: str, room: int, needed: Room) -> None:
    if len(rows) == room:
        raise NoRoomError(slot, room, needed)
    rows[slot] = len(rows)
