"""Writes turns into named arrays, block by block, for batches and live conversations alike."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import ClassVar

from msgspec import Struct

from jaxdst.dialog.acts import fold
from jaxdst.dialog.meaning import Pair
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.spelling import Spelling
from jaxdst.dialog.turns import NBest, Turn
from jaxdst.errors import JaxdstError
from jaxdst.features.acts import ActFeatures, Hypothesis, RequestFeature, ranked_hypotheses, system_features
from jaxdst.features.layout import Layout, Records, Views
from jaxdst.features.symbols import SymbolTable
from jaxdst.features.turn import Capacity, TurnInputs
from jaxdst.features.vocabulary import UNKNOWN, OpenOntology, Vocabulary, ids

Position = tuple[int, int]
"""A slot's row, and one of the turn's mentions in it."""


class CapacityError(JaxdstError):
    """A conversation has brought up more slots than the arrays have rows. `needed` would take one more."""

    def __init__(self, message: str, needed: Capacity | None = None) -> None:
        super().__init__(message)
        self.needed = needed


class ParsedTurn(Struct, gc=False):
    """What blocks read of a turn, and where they write it: `out.NAME[index, ...]`.

    Attributes:
        prompt: The system's acts.
        hypotheses: The user's, from the likeliest down.
        positions: Where each value lies that has been given a `mention` so far.
        unlisted: The values that were refused one because their slot's list lacks them.
    """

    prompt: ActFeatures
    hypotheses: list[Hypothesis]
    asr: NBest
    binding_offers: bool
    symbols: SymbolTable
    out: Views
    index: int
    positions: dict[Pair, Position]
    unlisted: list[Pair]
    _mentioned: list[int]
    _encoder: "Encoder"

    def mention(self, pair: Pair, spellings: Mapping[str, str], most: int | None = None) -> Position | None:
        """A value's position, or else the next in its slot's row.

        None if `most` of those (by default, all) are taken, or if the ontology's list rules the value out.
        """
        if pair in self.positions:
            return self.positions[pair]
        encoder, row = self._encoder, self.symbols.slot_rows.get(pair[0])
        if row is None or (column := self._mentioned[row]) >= (most or encoder.mentions):
            return None
        value_id = self.symbols.id_of(pair)
        if not value_id:
            if encoder.ontology and not encoder.ontology.allows(*pair):
                self.unlisted.append(pair)
                return None
            value_id = encoder.value_id(pair, spellings, self.symbols)
        self._mentioned[row] += 1
        self.out.value_ids[self.index, row, column] = value_id
        if pair in encoder.value_vocab_ids:
            self.out.value_vocab_ids[self.index, row, column] = encoder.value_vocab_ids[pair]
        position = self.positions[pair] = row, column
        return position


class Block(ABC):
    """Writes some of a tracker's inputs. Earlier blocks have the first claim on a turn's mentions.

    Attributes:
        writes: A class that annotates the block's arrays, such as `scores: Float[Array, "slots mentions"]`.
        sizes: The length of each axis that they name, but for `slots`, `requests` and `mentions`.
        accepts_offers: Whether an offer can set a slot, and so, without an ontology, needs a row for it.
    """

    writes: ClassVar[type]
    sizes: Mapping[str, int] = {}
    accepts_offers = False

    @abstractmethod
    def write(self, turn: ParsedTurn) -> None:
        """The arrays start as zeros."""


class Encoder:
    """The user's ontology fixes the slots. Otherwise a slot gets a row when a turn first shows it to be in use."""

    def __init__(
        self,
        blocks: Sequence[Block],
        vocabulary: Vocabulary,
        ontology: Ontology | None,
        capacity: Capacity,
        mentions: int,
    ) -> None:
        self.ontology, self.capacity, self.mentions = ontology, capacity, mentions
        self.spelling = Spelling(ontology)
        self.value_vocab_ids = ids(vocabulary.values)
        sizes = {"slots": capacity.slots, "requests": capacity.requests, "mentions": mentions}
        self.layout = Layout.declared_by(TurnInputs, sizes)
        for block in blocks:
            self.layout |= Layout.declared_by(block.writes, {**sizes, **block.sizes})
        self._blocks = blocks
        self._accepts_offers = any(block.accepts_offers for block in blocks)
        self._slot_vocab_ids = ids(vocabulary.slots, UNKNOWN + 1)
        self._request_vocab_ids = ids(vocabulary.requests, UNKNOWN + 1)
        self._takes_new_slots = ontology is None or isinstance(ontology, OpenOntology)
        self._listed = ontology.values if ontology else {}
        self._first_symbols = SymbolTable.starting_with(ontology)
        self.blank: Records = self.layout.zeros(1)
        """One record as `encode` expects it: zeros, but for the rows that every conversation starts with."""
        self._write_rows(self._first_symbols, Capacity(0, 0), self.layout.views(self.blank), 0)
        self._first_rows = Capacity(len(self._first_symbols.slot_rows), len(self._first_symbols.request_rows))

    def start(self) -> SymbolTable:
        """The symbols of a conversation that has not begun."""
        return self._first_symbols.copy()

    def encode(self, turn: Turn, symbols: SymbolTable, out: Views, index: int) -> None:
        """Writes `turn` into a `blank` record, and adds what it brings up to `symbols`."""
        prompt = system_features(turn.system)
        hypotheses = ranked_hypotheses(turn.user, prompt.context)
        if self._takes_new_slots:
            self._add_rows(prompt, symbols)
            for slot, _ in prompt.offers if self._accepts_offers and turn.binding_offers else ():
                self.slot_row(slot, prompt.spellings, symbols)
            for _, _, acts in hypotheses:
                self._add_rows(acts, symbols)
            self._write_rows(symbols, self._first_rows, out, index)
        parsed = ParsedTurn(
            prompt,
            hypotheses,
            turn.asr,
            turn.binding_offers,
            symbols,
            out,
            index,
            {},
            [],
            [0] * self.capacity.slots,
            self,
        )
        for block in self._blocks:
            block.write(parsed)

    def value_id(self, pair: Pair, spellings: Mapping[str, str], symbols: SymbolTable) -> int:
        """A new value is added to `symbols`, in the ontology's spelling or else that of `spellings`."""
        if known := symbols.id_of(pair):
            return known
        slot, value = pair
        return symbols.add_value(pair, self.spelling.listed_values(slot).get(value) or spellings.get(value, value))

    def pair_of(self, slot: str, value: str) -> Pair:
        """The key of a slot and a value that are spelled as a belief reports them."""
        return fold(slot), fold(self.ontology.keyed(slot, value) if self.ontology else value)

    def slot_row(self, slot: str, spellings: Mapping[str, str], symbols: SymbolTable) -> int | None:
        """A new slot is added to `symbols`. None if the ontology leaves it out."""
        if slot not in symbols.slot_rows and self._takes_new_slots:
            needed = self.capacity._replace(slots=self.capacity.slots + 1)
            _add_row(symbols.slot_rows, slot, self.capacity.slots, needed)
            symbols.spellings.setdefault(slot, spellings.get(slot, slot))
        return symbols.slot_rows.get(slot)

    def request_row(self, slot: str, spellings: Mapping[str, str], symbols: SymbolTable) -> int | None:
        """As `slot_row`, for a requestable slot."""
        if slot not in symbols.request_rows and self._takes_new_slots:
            needed = self.capacity._replace(requests=self.capacity.requests + 1)
            _add_row(symbols.request_rows, slot, self.capacity.requests, needed)
            symbols.spellings.setdefault(slot, spellings.get(slot, slot))
        return symbols.request_rows.get(slot)

    def _add_rows(self, acts: ActFeatures, symbols: SymbolTable) -> None:
        for slot in acts.goal_slots:
            if slot not in symbols.slot_rows:
                self.slot_row(slot, acts.spellings, symbols)
        for slot, feature in acts.requests:
            if slot not in symbols.request_rows and feature == RequestFeature.REQUESTED:
                self.request_row(slot, acts.spellings, symbols)

    def _write_rows(self, symbols: SymbolTable, first: Capacity, out: Views, index: int) -> None:
        for slot, row in islice(symbols.slot_rows.items(), first.slots, None):
            out.slot_vocab_ids[index, row] = self._slot_vocab_ids.get(slot, UNKNOWN)
            if slot in self._listed:
                out.listed_values[index, row] = len(self._listed[slot])
        for slot, row in islice(symbols.request_rows.items(), first.requests, None):
            out.request_vocab_ids[index, row] = self._request_vocab_ids.get(slot, UNKNOWN)


def _add_row(rows: dict[str, int], slot: str, most: int, needed: Capacity) -> None:
    if len(rows) == most:
        raise CapacityError(
            f"there is no room for slot {slot!r} beside {most} others: give an ontology, or raise max_slots", needed
        )
    rows[slot] = len(rows)
