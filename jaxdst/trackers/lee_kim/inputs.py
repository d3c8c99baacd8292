"""The block of the N-best list, hypothesis by hypothesis."""

from functools import lru_cache
from typing import NamedTuple, Protocol

from jaxtyping import Array, Float, Int

from jaxdst.dialog.acts import CACHED_TEXTS
from jaxdst.features.act_block import ActInputs
from jaxdst.features.acts import GIVING
from jaxdst.features.encoder import Block, ParsedTurn, Position
from jaxdst.features.symbols import EMPTY
from jaxdst.features.vocabulary import ids
from jaxdst.trackers.lee_kim.patterns import CLASSES, OFFLIST, Shape, patterns_of, system_shape, user_shape
from jaxdst.trackers.lee_kim.settings import LeeKimSettings
from jaxdst.trackers.lee_kim.vocabulary import LeeKimVocabulary

# The classes that can occur, by whether the user's act has values and whether the system's has: an act of the user's
# without any agrees with every partition, and one of the system's with none.
_CLASSES = {(False, False): (1,), (True, False): (0, 1), (False, True): (1, 3), (True, True): (0, 1, 2, 3)}


class LeeKimInputs(ActInputs, Protocol):
    """The last of the `acts` is the off-list act. Ids are those of the vocabulary's lists, a level to a column.

    Attributes:
        scores: The SLU's probability of each act.
        about: Which of a slot's mentions, from 1, each act is about; 0 for none.
        splits: The row and the mention, from 1, of each value that the user may have given, likeliest first.
        inputs: The distinct LSTM inputs, each an act in a consistency class that can occur: act * CLASSES + class.
        input_of: Which of those each act is in each class.
    """

    scores: Float[Array, " acts"]
    type_ids: Int[Array, "acts 2"]
    pattern_ids: Int[Array, "acts 2"]
    slot_pattern_ids: Int[Array, "slots acts 3"]
    about: Int[Array, "slots acts"]
    splits: Int[Array, "slots*mentions 2"]
    inputs: Int[Array, " inputs"]
    input_of: Int[Array, "lstm_acts classes"]


class _FeatureIds(NamedTuple):
    types: list[int]
    patterns: list[int]
    slots: list[tuple[str, list[int]]]


class NBestBlock(Block):
    """A hypothesis joins the off-list act if it is past `settings.hypotheses`, or its values do not fit."""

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
        self._system_types = frozenset(vocabulary.system_types) if settings.unknown_acts == "ignored" else None
        self._type_ids = ids(vocabulary.types)
        self._pattern_ids = ids(vocabulary.patterns)
        self._slot_pattern_ids = ids(vocabulary.slot_patterns)
        self._feature_ids = lru_cache(CACHED_TEXTS)(self._look_up)

    def write(self, turn: ParsedTurn) -> None:
        out, index, offlist = turn.out, turn.index, self._settings.hypotheses
        system, stated = system_shape(turn.prompt, self._system_types), bool(turn.prompt.values)
        splits: dict[Position, None] = {}
        inputs: dict[int, int] = {}
        self._add_act(turn, offlist, self._feature_ids(OFFLIST, system), _CLASSES[False, stated], inputs)
        act, remainder = 0, 1.0
        for score, _, acts in turn.hypotheses:
            if act == offlist:
                break
            tracked = acts.values and [entry for entry in acts.values if entry[0][0] in turn.symbols.slot_rows]
            if tracked and any(pair not in turn.positions for pair, _ in tracked):
                continue
            features = self._feature_ids(user_shape(acts), system)
            if not self._add_act(turn, act, features, _CLASSES[bool(tracked), stated], inputs):
                continue
            for pair, feature in tracked:
                row, mention = position = turn.positions[pair]
                if feature in GIVING:
                    splits[position] = None
                if feature in GIVING or not out.about[index, row, act]:
                    out.about[index, row, act] = mention + 1
            out.scores[index, act] = score
            act, remainder = act + 1, remainder - score
        if self._settings.offlist == "remainder":
            out.scores[index, offlist] = max(remainder, 0.0)
        for number, (row, mention) in enumerate(splits):
            out.splits[index, number, 0], out.splits[index, number, 1] = row, mention + 1

    def _add_act(
        self, turn: ParsedTurn, act: int, features: _FeatureIds, classes: tuple[int, ...], inputs: dict[int, int]
    ) -> bool:
        """Writes an act's features, and says whether they fitted."""
        out, index, rows = turn.out, turn.index, turn.symbols.slot_rows
        if self._has_lstm and not self._add_inputs(turn, act, features.patterns, classes, inputs):
            return False
        out.type_ids[index, act, 0], out.type_ids[index, act, 1] = features.types
        out.pattern_ids[index, act, 0], out.pattern_ids[index, act, 1] = features.patterns
        for slot, levels in features.slots:
            if (row := rows.get(slot)) is not None:
                by_slot = out.slot_pattern_ids
                by_slot[index, row, act, 0], by_slot[index, row, act, 1], by_slot[index, row, act, 2] = levels
        return True

    def _add_inputs(
        self, turn: ParsedTurn, act: int, patterns: list[int], classes: tuple[int, ...], inputs: dict[int, int]
    ) -> bool:
        """Points an act, in each class, at its LSTM input. `inputs` has the column of each that the turn has so far."""
        out, index, most = turn.out, turn.index, self._settings.inputs
        first = (patterns[1] or patterns[0]) * CLASSES
        if self._settings.overflow == "joins" and len(inputs.keys() | {first + each for each in classes}) > most:
            return False
        for each in classes:
            column = inputs.get(first + each)
            if column is None and len(inputs) < most:
                column = inputs[first + each] = len(inputs)
                out.inputs[index, column] = act * CLASSES + each
            # The first columns are the off-list act's: where the system's act does not agree, and where it does.
            out.input_of[index, act, each] = each // 2 if column is None else column
        return True

    def _look_up(self, user: Shape, system: Shape) -> _FeatureIds:
        patterns = patterns_of(user, system, self._settings.names)
        general, specific = (self._pattern_ids.get(name, EMPTY) for name in patterns.acts)
        return _FeatureIds(
            [self._type_ids.get(name, EMPTY) for name in patterns.types],
            [general, self._pattern_ids.get(patterns.all_types, specific)],
            [
                (slot, [self._slot_pattern_ids.get(name, EMPTY) for name in levels])
                for slot, levels in patterns.slots.items()
            ],
        )
