"""The block of dialog acts: what the system did, and the total score of each thing that the user may have done."""

from typing import Protocol

from jaxtyping import Array, Float

from jaxdst.dialog.meaning import Pair
from jaxdst.dialog.ontology import METHODS
from jaxdst.features.acts import GIVING, ActFeatures, RequestFeature, SlotFeature, ValueFeature
from jaxdst.features.encoder import Block, ParsedTurn
from jaxdst.features.turn import TurnInputs
from jaxdst.features.vocabulary import Vocabulary, ids
from jaxdst.settings import Settings

_METHOD_COLUMNS = ids(METHODS, 0)


class ActInputs(TurnInputs, Protocol):
    """Act types are those of the vocabulary. The features are `SlotFeature`, `RequestFeature` and `ValueFeature`."""

    user_acts: Float[Array, " user_types"]
    system_acts: Float[Array, " system_types"]
    methods: Float[Array, " methods"]
    slot_features: Float[Array, "slots slot_features"]
    request_features: Float[Array, "requests request_features"]
    value_features: Float[Array, "slots mentions value_features"]


class ActBlock(Block):
    writes = ActInputs

    def __init__(self, settings: Settings, vocabulary: Vocabulary) -> None:
        self.sizes = {
            "user_types": len(vocabulary.user_acts),
            "system_types": len(vocabulary.system_acts),
            "methods": len(METHODS),
            "slot_features": len(SlotFeature),
            "request_features": len(RequestFeature),
            "value_features": len(ValueFeature),
        }
        self._user_columns, self._system_columns = ids(vocabulary.user_acts, 0), ids(vocabulary.system_acts, 0)
        # The system's values go first, lest a long N-best list push them out, but they get only half the mentions.
        self._mentions, self._system_mentions = settings.mentions, (settings.mentions + 1) // 2

    def write(self, turn: ParsedTurn) -> None:
        out, index = turn.out, turn.index
        for act_type in turn.prompt.all_types:
            if act_type in self._system_columns:
                out.system_acts[index, self._system_columns[act_type]] += 1.0
        _add_features(turn, turn.prompt, 1.0, self._system_mentions)
        if len(turn.hypotheses) + len(turn.positions) >= self._mentions:
            _mention_likeliest(turn)
        for score, _, acts in turn.hypotheses:
            for act_type in acts.types:
                if act_type in self._user_columns:
                    out.user_acts[index, self._user_columns[act_type]] += score
            out.methods[index, _METHOD_COLUMNS[acts.method]] += score
            if acts.values or acts.slots:
                _add_features(turn, acts, score, None)


def given(value_features: Float[Array, "*values features"]) -> Float[Array, "*values"]:
    """The probability that the user gave each value in this turn."""
    informed, affirmed = GIVING
    return value_features[..., informed] + value_features[..., affirmed]


def _mention_likeliest(turn: ParsedTurn) -> None:
    """A value that is spread over several weak hypotheses must not come too late for a position."""
    totals: dict[Pair, float] = {}
    spellings: dict[Pair, dict[str, str]] = {}
    for score, _, acts in turn.hypotheses:
        for pair, feature in acts.values:
            if feature in GIVING:
                totals[pair] = totals.get(pair, 0.0) + score
                spellings.setdefault(pair, acts.spellings)
    served = set()
    for pair in sorted(totals, key=totals.__getitem__, reverse=True):
        if pair[0] not in served and turn.mention(pair, spellings[pair]):
            served.add(pair[0])


def _add_features(turn: ParsedTurn, acts: ActFeatures, score: float, most_mentions: int | None) -> None:
    out, index, symbols = turn.out, turn.index, turn.symbols
    for pair, feature in acts.values:
        if position := turn.positions.get(pair) or turn.mention(pair, acts.spellings, most_mentions):
            out.value_features[index, position[0], position[1], feature] += score
    for slot, feature in acts.slots:
        if slot in symbols.slot_rows:
            out.slot_features[index, symbols.slot_rows[slot], feature] += score
    for slot, feature in acts.requests:
        if slot in symbols.request_rows:
            out.request_features[index, symbols.request_rows[slot], feature] += score
