"""The block of the N-best list, hypothesis by hypothesis."""

from functools import lru_cache
from typing import Protocol

from jaxtyping import Array, Float, Int

from jaxdst.dialog.acts import CACHED_TEXTS
from jaxdst.features.act_block import ActInputs
from jaxdst.features.acts import GIVING
from jaxdst.features.encoder import Block, ParsedTurn, Position
from jaxdst.features.symbols import EMPTY
from jaxdst.features.vocabulary import ids
from jaxdst.trackers.lee_kim.patterns import CLASSES, OFFLIST, Shape, patterns_of, shape_of
from jaxdst.trackers.lee_kim.settings import LeeKimSettings
from jaxdst.trackers.lee_kim.vocabulary import LeeKimVocabulary

# The classes that can occur, by whether the user's act has values and whether the system's has: an act of the user's
# without any agrees with every partition, and one of the system's with none.
_CLASSES = {(False, False): (1,), (True, False): (0, 1), (False, True): (1, 3), (True, True): (0, 1, 2, 3)}


class LeeKimInputs(ActInputs, Protocol):
    """The last of the `acts` is the off-list act. Ids are those of the vocabulary's lists.

    Attributes:
        scores: The SLU's probability of each act.
        about: Which of a slot's mentions, from 1, each act is about; 0 for none.
        splits: The row and the mention, from 1, of each value that the user may have given, likeliest first.
        input_ids: The distinct LSTM inputs, each a pattern in a consistency class that can occur.
        input_of: Which of those each act is in each class.
    """

    scores: Float[Array, " acts"]
    type_ids: Int[Array, "acts 2"]
    pattern_ids: Int[Array, "acts 2"]
    slot_pattern_ids: Int[Array, "slots acts 2"]
    about: Int[Array, "slots acts"]
    splits: Int[Array, "slots*mentions 2"]
    input_ids: Int[Array, " inputs"]
    input_of: Int[Array, "lstm_acts classes"]


class NBestBlock(Block):
    """A hypothesis joins the off-list act if it is past `settings.hypotheses`, or its values or inputs do not fit."""

    writes = LeeKimInputs

    def __init__(self, settings: LeeKimSettings, vocabulary: LeeKimVocabulary) -> None:
        acts, self._has_lstm = settings.hypotheses + 1, settings.has_lstm
        self.sizes = {
            "acts": acts,
            "inputs": settings.inputs * self._has_lstm,
            "lstm_acts": acts * self._has_lstm,
            "classes": CLASSES,
        }
        self._settings = settings
        self._type_ids = ids(vocabulary.types)
        self._pattern_ids = ids(vocabulary.patterns)
        self._slot_pattern_ids = ids(vocabulary.slot_patterns)
        self._feature_ids = lru_cache(CACHED_TEXTS)(self._look_up)

    def write(self, turn: ParsedTurn) -> None:
        out, index, offlist = turn.out, turn.index, self._settings.hypotheses
        system, stated = shape_of(turn.prompt, True), bool(turn.prompt.values)
        splits: dict[Position, None] = {}
        inputs: dict[int, int] = {}
        self._add_act(turn, offlist, OFFLIST, system, _CLASSES[False, stated], inputs)
        act, remainder = 0, 1.0
        for score, _, acts in turn.hypotheses:
            if act == offlist:
                break
            tracked = [(pair, feature) for pair, feature in acts.values if pair[0] in turn.symbols.slot_rows]
            if any(pair not in turn.positions for pair, _ in tracked):
                continue
            if not self._add_act(turn, act, shape_of(acts, False), system, _CLASSES[bool(tracked), stated], inputs):
                continue
            for pair, feature in tracked:
                row, mention = position = turn.positions[pair]
                if feature in GIVING:
                    splits[position] = None
                if feature in GIVING or not out.about[index, row, act]:
                    out.about[index, row, act] = mention + 1
            out.scores[index, act] = score
            act, remainder = act + 1, remainder - score
        out.scores[index, offlist] = max(remainder, 0.0)
        for input_id, column in inputs.items():
            out.input_ids[index, column] = input_id
        for number, (row, mention) in enumerate(splits):
            out.splits[index, number, 0], out.splits[index, number, 1] = row, mention + 1

    def _add_act(
        self, turn: ParsedTurn, act: int, user: Shape, system: Shape, classes: tuple[int, ...], inputs: dict[int, int]
    ) -> bool:
        """Writes an act's features, and says whether they fitted."""
        out, index, rows = turn.out, turn.index, turn.symbols.slot_rows
        type_ids, pattern_ids, slots = self._feature_ids(user, system)
        if self._has_lstm:
            first, most = pattern_ids[0] * CLASSES, self._settings.inputs
            if len(inputs) + len(classes) > most and len(inputs.keys() | {first + each for each in classes}) > most:
                return False
            for each in classes:
                out.input_of[index, act, each] = inputs.setdefault(first + each, len(inputs))
        out.type_ids[index, act, 0], out.type_ids[index, act, 1] = type_ids
        out.pattern_ids[index, act, 0], out.pattern_ids[index, act, 1] = pattern_ids
        for slot, (general, named) in slots:
            if slot in rows:
                out.slot_pattern_ids[index, rows[slot], act, 0] = general
                out.slot_pattern_ids[index, rows[slot], act, 1] = named
        return True

    def _look_up(self, user: Shape, system: Shape) -> tuple[list[int], list[int], list[tuple[str, list[int]]]]:
        patterns = patterns_of(user, system, self._settings.names)
        specific = next((name for name in patterns.backoff if name in self._pattern_ids), "")
        return (
            [self._type_ids.get(name, EMPTY) for name in patterns.types],
            [self._pattern_ids.get(name, EMPTY) for name in (specific, patterns.general)],
            [
                (slot, [self._slot_pattern_ids.get(name, EMPTY) for name in pair])
                for slot, pair in patterns.slots.items()
            ],
        )
