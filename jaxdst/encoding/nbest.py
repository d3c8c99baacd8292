"""Adds the N-best list, act by act, for the generative tracker."""

from functools import lru_cache

from jaxdst.dialog.acts import CACHED_TEXTS
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Turn
from jaxdst.encoding.encoder import Encoder, Mentions, Row
from jaxdst.encoding.layout import CLASSES, EMPTY, Room, ValueFeature
from jaxdst.encoding.marks import Hypothesis, Marks
from jaxdst.encoding.names import Names
from jaxdst.encoding.patterns import OFFLIST, Shape, patterns_of, shape_of
from jaxdst.encoding.vocabulary import Vocabulary, ids
from jaxdst.settings import GenerativeSettings

SETTING = (int(ValueFeature.INFORMED), int(ValueFeature.AFFIRMED))


# The classes that can occur, by whether the user's act has values and whether the system's has: an act of the user's
# without any agrees with every partition, and one of the system's with none.
_CLASSES = {(False, False): (1,), (True, False): (0, 1), (False, True): (1, 3), (True, True): (0, 1, 2, 3)}


class NBestEncoder(Encoder):
    """Hypotheses past `settings.hypotheses`, and those with a value that found no room, join the off-list act.

    `about` holds, counting from 1, which of a slot's mentions an act is about. `splits` holds the positions, also from
    1, of the values that the user may have given, likeliest hypothesis first. `input_ids` lists the distinct
    LSTM inputs, each a pattern in a consistency class that can occur, and `input_of` points each act's classes at them.
    A hypothesis whose inputs do not fit also joins the off-list act.
    """

    settings: GenerativeSettings

    def __init__(
        self, settings: GenerativeSettings, vocabulary: Vocabulary, ontology: Ontology | None, room: Room
    ) -> None:
        super().__init__(settings, vocabulary, ontology, room)
        self._has_lstm = settings.has_lstm
        self._type_ids = ids(vocabulary.types)
        self._pattern_ids = ids(vocabulary.patterns)
        self._slot_pattern_ids = ids(vocabulary.slot_patterns)
        self._feature_ids = lru_cache(CACHED_TEXTS)(self._look_up)

    def _shapes(self) -> dict[str, tuple[int, ...]]:
        acts, slots = self.settings.hypotheses + 1, self.room.slots
        return super()._shapes() | {
            "scores": (acts,),
            "type_ids": (acts, 2),
            "pattern_ids": (acts, 2),
            "slot_pattern_ids": (slots, acts, 2),
            "about": (slots, acts),
            "splits": (slots * self.settings.mentions,),
            "input_ids": (self.settings.inputs * self.settings.has_lstm,),
            "input_of": (acts * self.settings.has_lstm, CLASSES),
        }

    def _add_more(
        self, turn: Turn, prompt: Marks, hypotheses: list[Hypothesis], mentions: Mentions, names: Names, out: Row
    ) -> None:
        at, offlist = self._at, self.settings.hypotheses
        system = shape_of(prompt, True)
        splits: dict[int, None] = {}
        inputs: dict[int, int] = {}
        stated = bool(prompt.values)
        self._add_act(offlist, OFFLIST, system, _CLASSES[False, stated], inputs, names, out)
        act, remainder = 0, 1.0
        for score, _, marks in hypotheses:
            if act == offlist:
                break
            values = [mark for mark in marks.values if mark[1] in names.slots]
            if any(key not in mentions for key, _, _, _ in values):
                continue
            if not self._add_act(
                act, shape_of(marks, False), system, _CLASSES[bool(values), stated], inputs, names, out
            ):
                continue
            for key, _, _, feature in values:
                row, mention = divmod(mentions[key], self.settings.mentions)
                column = at["about"] + row * (offlist + 1) + act
                if feature in SETTING:
                    splits[mentions[key]] = None
                if feature in SETTING or not out[column]:
                    out[column] = mention + 1
            out[at["scores"] + act] = score
            act, remainder = act + 1, remainder - score
        out[at["scores"] + offlist] = max(remainder, 0.0)
        for input_id, index in inputs.items():
            out[at["input_ids"] + index] = input_id
        for column, position in enumerate(splits, at["splits"]):
            out[column] = position + 1

    def _add_act(
        self,
        act: int,
        user: Shape,
        system: Shape,
        classes: tuple[int, ...],
        inputs: dict[int, int],
        names: Names,
        out: Row,
    ) -> bool:
        """Writes an act's features, and says whether there was room for them."""
        at = self._at
        type_ids, pattern_ids, slots = self._feature_ids(user, system)
        if self._has_lstm:
            first = pattern_ids[0] * CLASSES
            most = self.settings.inputs
            if len(inputs) + len(classes) > most and len(inputs.keys() | {first + each for each in classes}) > most:
                return False
            column = at["input_of"] + act * CLASSES
            for each in classes:
                out[column + each] = inputs.setdefault(first + each, len(inputs))
        column = at["type_ids"] + 2 * act
        out[column], out[column + 1] = type_ids
        column = at["pattern_ids"] + 2 * act
        out[column], out[column + 1] = pattern_ids
        for slot, slot_ids in slots:
            if slot in names.slots:
                column = at["slot_pattern_ids"] + 2 * (names.slots[slot] * (self.settings.hypotheses + 1) + act)
                out[column], out[column + 1] = slot_ids
        return True

    def _look_up(self, user: Shape, system: Shape) -> tuple[list[int], list[int], list[tuple[str, list[int]]]]:
        patterns = patterns_of(user, system, self.settings.names)
        specific = next((name for name in patterns.backoff if name in self._pattern_ids), "")
        return (
            [self._type_ids.get(name, EMPTY) for name in patterns.types],
            [self._pattern_ids.get(name, EMPTY) for name in (specific, patterns.general)],
            [
                (slot, [self._slot_pattern_ids.get(name, EMPTY) for name in pair])
                for slot, pair in patterns.slots.items()
            ],
        )
