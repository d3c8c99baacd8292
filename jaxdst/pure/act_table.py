"""The blocks of acts by array operations. It knows no act's meaning: it looks up what the real blocks wrote.

They add up a system turn's features, and each hypothesis's times its score. A hypothesis's features depend on
the two acts' templates, and on their values only through which are equal and which are `dontcare`: their pattern. So
the blocks are run once for each pair of templates and each pattern, on stand-in values.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from jaxdst.dialog.acts import DONTCARE
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Turn
from jaxdst.features.act_block import ActBlock, given
from jaxdst.features.answer_block import AnswerBlock
from jaxdst.features.encoder import Block, Encoder, ParsedTurn
from jaxdst.features.symbols import DONTCARE_ID, SymbolTable
from jaxdst.features.turn import Capacity, TurnInputs
from jaxdst.features.vocabulary import Vocabulary, ids
from jaxdst.features.words.block import WordBlock
from jaxdst.pure.array_turns import Forms, Pairs, Resolved, padded

Pattern = tuple[int, ...]
"""For each value of the two acts, the place of the first that equals it, or `_IS_DONTCARE` or `_IS_ABSENT`."""
_IS_DONTCARE, _IS_ABSENT = -1, -2
_ADDITIVE = (ActBlock, AnswerBlock)


def additive_blocks(blocks: Sequence[Block]) -> list[Block] | None:
    """Those to tabulate, or None if any is not known to be additive. That of words writes nothing without words."""
    of_acts = [block for block in blocks if type(block) is not WordBlock]
    return of_acts if of_acts and all(type(block) in _ADDITIVE for block in of_acts) else None


class _Meanings(Block):
    """Writes nothing, and notes what decides the merging and the ranking of hypotheses."""

    class writes: ...

    def __init__(self) -> None:
        self.meanings: list[str] = []
        self.types: list[str] = []

    def write(self, turn: ParsedTurn) -> None:
        self.meanings.append("".join(meaning for _, meaning, _ in turn.hypotheses))
        self.types.append("".join(repr(acts.types) for _, _, acts in turn.hypotheses))


class ActTable:
    """An entry holds what one hypothesis adds to its system turn or, where the user is silent, the system's own."""

    def __init__(
        self,
        blocks: Sequence[Block],
        vocabulary: Vocabulary,
        ontology: Ontology,
        mentions: int,
        system: Forms,
        user: Forms,
        pairs: Pairs,
    ) -> None:
        self._pairs, self._silence, self._mentions = pairs, user.silence, mentions
        by_templates = [list(_patterns([*first, *second])) for first in system.rows for second in user.rows]
        counts = np.array([len(patterns) for patterns in by_templates])
        shape = (len(system.rows), len(user.rows))
        self._first_entry = (counts.cumsum() - counts).reshape(shape)
        self._keys = padded([[_key(each) for each in patterns] for patterns in by_templates], -1).reshape(*shape, -1)
        cases = [(*divmod(index, shape[1]), each) for index, patterns in enumerate(by_templates) for each in patterns]
        self._tabulate(blocks, vocabulary, ontology, system, user, cases)
        known = ids(vocabulary.values)
        self._vocab_ids = np.array([known.get(pair, 0) for pair in pairs.keys], np.int32)
        ranks = {pair: rank for rank, pair in enumerate(sorted(pairs.keys))}
        self._pair_ranks = np.array([ranks[pair] for pair in pairs.keys], np.int32)

    def __call__(self, system: Resolved, user: Resolved, scores: Float[Array, " hypotheses"]) -> dict[str, Array]:
        """The blocks' arrays, and the ids of the values that the turn mentions."""
        # The system's own entry goes first, as a hypothesis of weight 1 in which the user is silent.
        templates = jnp.concatenate([jnp.array([self._silence]), jnp.where(scores > 0, user.template, self._silence)])
        own = jnp.pad(user.pairs * (scores > 0)[:, None], ((1, 0), (0, 0)))
        named = jnp.concatenate([jnp.tile(system.pairs, (len(own), 1)), own], -1)
        entries = jax.vmap(self._entry, (None, 0, 0))(system.template, templates, named)
        weights = jnp.concatenate([jnp.ones(1), scores / jnp.maximum(scores.sum(), 1.0)])
        rows, sources = jnp.asarray(self._rows)[entries], jnp.asarray(self._sources)[entries]
        pairs = jnp.where(
            sources == _IS_DONTCARE, jnp.asarray(self._pairs.dontcare)[rows], jnp.take_along_axis(named, sources, 1)
        )
        pairs = jnp.where((sources != _IS_ABSENT) & (weights > 0)[:, None], pairs, 0)
        placed = self._place(pairs.ravel(), self._claims(entries, pairs, weights).ravel())
        mentioned = (placed * pairs.ravel()).max(-1)

        def weighted(table: np.ndarray) -> Array:
            return jnp.asarray(table)[entries] * jnp.expand_dims(weights, range(1, table.ndim))

        arrays = {name: weighted(table).sum(0) for name, table in self._by_turn.items()}
        for name, table in self._by_value.items():
            arrays[name] = jnp.tensordot(placed, jnp.concatenate(weighted(table)), 1, precision="highest")
        arrays |= {name: arrays[name] > 0 for name in self._flags}
        return arrays | {
            "value_ids": jnp.asarray(self._pairs.value_ids)[mentioned],
            "value_vocab_ids": jnp.asarray(self._vocab_ids)[mentioned],
        }

    def _entry(self, system: Int[Array, ""], user: Int[Array, ""], named: Int[Array, " values"]) -> Int[Array, ""]:
        is_dontcare = jnp.asarray(self._pairs.value_ids)[named] == DONTCARE_ID
        pattern = jnp.where(named == 0, _IS_ABSENT, jnp.where(is_dontcare, _IS_DONTCARE, _first_equal(named)))
        found = jnp.asarray(self._keys)[system, user] == _key(pattern)
        return jnp.asarray(self._first_entry)[system, user] + found.argmax()

    def _claims(
        self, entries: Int[Array, " acts"], pairs: Int[Array, "acts values"], weights: Float[Array, " acts"]
    ) -> Int[Array, "acts values"]:
        """Lower for a value that takes its mention earlier, as in `ActBlock.write`.

        The system's go first; in a crowded turn, each slot's likeliest; and then the hypotheses' in their ranked order.
        """
        meanings, ranks = jnp.asarray(self._meanings)[entries], jnp.asarray(self._pair_ranks)[pairs]
        count = len(self._pair_ranks)
        same = (meanings[:, None] == meanings) & (pairs[:, None] == pairs).all(-1)
        merged = (same * weights).sum(-1).at[0].set(jnp.inf)
        tie = jnp.asarray(self._types)[entries] * count + jnp.where(pairs > 0, ranks, count - 1).min(-1)
        ahead = (merged > merged[:, None]) | ((merged == merged[:, None]) & (tie > tie[:, None]))
        claims = ahead.sum(-1)[:, None] * count + ranks.at[0].set(0)
        distinct = ((same.argmax(-1) == jnp.arange(len(same))) & (weights > 0))[1:].sum()
        crowded = distinct + (pairs[0] > 0).sum() >= self._mentions
        scores = weights[:, None] * given(jnp.asarray(self._by_value["value_features"])[entries])
        likeliest = self._likeliest(pairs.ravel(), scores.ravel(), claims.ravel()).reshape(pairs.shape)
        return jnp.where(crowded & likeliest, 1, claims)

    def _likeliest(
        self, pairs: Int[Array, " values"], scores: Float[Array, " values"], claims: Int[Array, " values"]
    ) -> Bool[Array, " values"]:
        """Of each slot's given values, the one with the highest total score; of equals, that with the first claim."""
        rows, totals = jnp.asarray(self._pairs.rows)[pairs], ((pairs[:, None] == pairs) * scores).sum(-1)
        ahead = (totals > totals[:, None]) | ((totals == totals[:, None]) & (claims < claims[:, None]))
        return (scores > 0) & ~(ahead & (rows[:, None] == rows) & (scores > 0)).any(-1)

    def _place(self, pairs: Int[Array, " values"], claims: Int[Array, " values"]) -> Float[Array, "slots mentions _"]:
        """1 where a mention is that value. Values that find their slot's mentions taken have none."""
        rows, slots = jnp.asarray(self._pairs.rows)[pairs], len(self._pairs.dontcare)
        claims = claims * len(pairs) + jnp.arange(len(pairs))
        earliest = jnp.where(pairs[:, None] == pairs, claims, claims[:, None]).min(-1)
        columns = ((claims == earliest) & (rows[:, None] == rows) & (claims < earliest[:, None])).sum(-1)
        return (rows == jnp.arange(slots)[:, None, None]) & (columns == jnp.arange(self._mentions)[:, None])

    def _tabulate(
        self,
        blocks: Sequence[Block],
        vocabulary: Vocabulary,
        ontology: Ontology,
        system: Forms,
        user: Forms,
        cases: Sequence[tuple[int, int, Pattern]],
    ) -> None:
        width, noted = system.width + user.width, _Meanings()
        stand_ins = [f"stand-in {place}" for place in range(width)]
        symbols = SymbolTable.starting_with(ontology)
        for pair in [(slot, value) for slot in ontology.slots for value in stand_ins]:
            symbols.add_value(pair, pair[1])
        # Each value gets a mention here, and so does `dontcare`. `_place` applies the model's limit.
        capacity = Capacity.least_for(ontology)
        encoder = Encoder([*blocks, noted], vocabulary, ontology, capacity, width + 1)
        records = np.repeat(encoder.blank, len(cases))
        views, texts = encoder.layout.views(records), [*stand_ins, "", DONTCARE]
        for index, (first, second, pattern) in enumerate(cases):
            values = [texts[place] for place in pattern]
            heard = [] if second == user.silence else [(user.text(second, values[system.width :]), 1.0)]
            encoder.encode(Turn(system.text(first, values), heard), symbols, views, index)

        silent = {(first, each[: system.width]): index for index, (first, _, each) in enumerate(cases)}
        under = np.array([silent[first, pattern[: system.width]] for first, _, pattern in cases])
        has_user = under != np.arange(len(cases))
        wider = Encoder(blocks, vocabulary, ontology, capacity, width + 2).layout.fields
        self._by_turn, by_mention = {}, {}
        written = {
            name: field for name, field in encoder.layout.fields.items() if name not in TurnInputs.__annotations__
        }
        self._flags = [name for name, field in written.items() if field.kind is bool]
        for name, field in written.items():
            added = records[name].astype(np.float32)
            added[has_user] -= records[name][under[has_user]]
            if field == wider[name]:
                self._by_turn[name] = added
            else:
                by_mention[name] = added.reshape(len(cases), -1, *field.shape[2:])
        self._keep_touched(by_mention, records["value_ids"].reshape(len(cases), -1), width)
        self._meanings = np.unique(noted.meanings, return_inverse=True)[1]
        self._types = np.unique(noted.types, return_inverse=True)[1]

    def _keep_touched(
        self, by_mention: dict[str, np.ndarray], value_ids: Int[np.ndarray, "entries slots*mentions"], width: int
    ) -> None:
        """Keeps, of each entry, the values that it adds to: their slots, their places in the acts, and features."""
        touched = np.any([added.reshape(*value_ids.shape, -1).any(-1) for added in by_mention.values()], 0)
        order = np.argsort(~touched, -1, kind="stable")[:, : max(1, touched.sum(-1).max())]
        chosen = np.arange(len(order))[:, None], order
        places = np.where(value_ids == DONTCARE_ID, _IS_DONTCARE, (value_ids - DONTCARE_ID - 1) % width)
        self._rows, self._sources = order // (width + 1), np.where(touched, places, _IS_ABSENT)[chosen]
        self._by_value = {name: added[chosen] for name, added in by_mention.items()}


def _patterns(rows: Sequence[int]) -> Iterator[Pattern]:
    """Every pattern of values of these slots."""
    if not rows:
        yield ()
        return
    *earlier, row = rows
    for start in _patterns(earlier):
        equal = [place for place, first in enumerate(start) if first == place and earlier[place] == row]
        for last in [_IS_ABSENT] if row < 0 else [len(start), _IS_DONTCARE, *equal]:
            yield (*start, last)


def _first_equal(values: Int[Array, " values"]) -> Int[Array, " values"]:
    return (values[:, None] == values).argmax(-1)


def _key(pattern: Any) -> Any:
    """A pattern, of numbers or as an array, as one number."""
    return sum((first - _IS_ABSENT) * (len(pattern) + 2) ** place for place, first in enumerate(pattern))
