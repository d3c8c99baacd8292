"""A tracker whose turns and beliefs are arrays, for simulated users and policies under `jit` and `vmap`."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int32

from jaxdst.api.arguments import OntologyLike, as_ontology
from jaxdst.api.tracking import ModelLike
from jaxdst.dialog.acts import fold
from jaxdst.dialog.ontology import METHODS
from jaxdst.dialog.spelling import keyed_turn
from jaxdst.dialog.turns import Turn
from jaxdst.errors import JaxdstError
from jaxdst.features.symbols import EMPTY
from jaxdst.features.turn import Capacity, EncodedTurn
from jaxdst.filtering.model import Params
from jaxdst.filtering.posterior import Posterior
from jaxdst.pure.act_table import ActTable, additive_blocks
from jaxdst.pure.array_turns import SYSTEM_ACTS, USER_ACTS, ArrayTurn, Forms, Pairs, Resolved
from jaxdst.pure.encoding import listed_symbols
from jaxdst.pure.models import load
from jaxdst.runtime.packing import unpack, words_of
from jaxdst.trackers.registry import spec_of

UNSAID, UNHEARD = "(not said)", "(not heard)"


class ArrayTracker:
    """Pure functions of one conversation, which give what `Tracker.step` gives on the same turns as text.

    Args:
        model: A model or its file. By default, the bundled model.
        system_acts, user_acts: The forms that an `ArrayAct` can take.

    Attributes:
        names: What each entry of a belief is the probability of: (slot, value), ("(requested)", slot) or
            ("(method)", method).
        slices: Where each goal slot's entries lie: not said, not heard, `dontcare`, and then its values.
        on_device: Whether turns are encoded by array operations. Otherwise `step` calls the encoder on the host.
    """

    def __init__(
        self,
        ontology: OntologyLike,
        model: ModelLike = None,
        system_acts: Sequence[str] = SYSTEM_ACTS,
        user_acts: Sequence[str] = USER_ACTS,
    ) -> None:
        self.ontology = ontology = as_ontology(ontology)
        if ontology.multivalued:
            raise JaxdstError(
                f"an ArrayTracker's slots hold one value, and {ontology.multivalued[0]!r:.60} holds several; "
                "give each of them a slot of its own, or use jaxdst.load"
            )
        self.model, _, self.params = load(model)
        self._system, self._user = Forms(system_acts, ontology), Forms(user_acts, ontology)
        self._user.refuse_alternatives()
        self.system_acts, self.user_acts = tuple(system_acts), tuple(user_acts)
        self._pairs, self._symbols = Pairs(ontology), listed_symbols(ontology)
        settings, vocabulary = self.model.settings, self.model.vocabulary
        spec = spec_of(settings.tracker)
        self._encoder = spec.encoder(settings, vocabulary, ontology, Capacity.least_for(ontology))
        blocks = additive_blocks(spec.blocks(settings, vocabulary, ontology))
        self.on_device = blocks is not None
        self._inputs = (
            ActTable(blocks, vocabulary, ontology, settings.mentions, self._system, self._user, self._pairs)
            if blocks
            else self._inputs_from_host
        )
        self._name_entries(jax.eval_shape(lambda: self.model.posterior(self.init())))

    def init(self) -> Any:
        """The state before the first turn."""
        return self.model.init(self._encoder.capacity)

    def step(self, state: Any, turn: ArrayTurn, params: Params | None = None) -> tuple[Any, Float[Array, " entries"]]:
        """The next state and its belief. A turn with an index out of range or a bad score gives a belief of NaN."""
        encoded, valid = self._encode(turn)
        state = jax.tree.map(lambda first, array: jnp.where(turn.restart, first, array), self.init(), state)
        after, posterior = self.model.step(self.params if params is None else params, state, encoded)
        state = jax.tree.map(lambda new, old: jnp.where(valid, new, old), after, state)
        return state, jnp.where(valid, self._vector(posterior), jnp.nan)

    def belief(self, state: Any) -> Float[Array, " entries"]:
        """What a state believes, in the order of `names`."""
        return self._vector(self.model.posterior(state))

    def encode(self, turn: ArrayTurn) -> EncodedTurn:
        """What `model.step` takes. An act with an index out of range is left out."""
        return self._encode(turn)[0]

    def as_text(self, turn: ArrayTurn) -> Turn:
        """The same turn for `Tracker.step`, `show_dialog` or a plain file. Not for use under `jit`."""
        system, user, scores, valid = jax.device_get(self._resolve(turn))
        if not valid:
            raise JaxdstError("the turn has an index that is out of range, or a score that is no probability")
        return self._as_text(system, user, scores, bool(turn.restart))

    def _resolve(self, turn: ArrayTurn) -> tuple[Resolved, Resolved, Float[Array, " hypotheses"], Bool[Array, ""]]:
        scores = jnp.asarray(turn.scores, jnp.float32)
        if scores.ndim != 1:
            raise JaxdstError(f"scores must have one axis, not {scores.ndim}; use jax.vmap for several conversations")
        system, valid = self._system.resolve(turn.system, (), self._pairs)
        user, in_range = self._user.resolve(turn.user, scores.shape, self._pairs)
        heard = in_range & (scores > 0) & (scores <= 1)
        return system, user, jnp.where(heard, scores, 0.0), valid & (heard | (scores == 0)).all()

    def _encode(self, turn: ArrayTurn) -> tuple[EncodedTurn, Bool[Array, ""]]:
        system, user, scores, valid = self._resolve(turn)
        blank = unpack(self._encoder.layout, jnp.asarray(words_of(self._encoder.blank)[0]))
        restart = {"restart": jnp.asarray(turn.restart, bool)}
        return EncodedTurn(**blank | self._inputs(system, user, scores) | restart), valid

    def _as_text(self, system: Resolved, user: Resolved, scores: Any, restart: bool = False) -> Turn:
        spellings = self._pairs.spellings
        heard = [
            (self._user.text(template, [spellings[pair] for pair in pairs]), float(score))
            for template, pairs, score in zip(*user, scores, strict=True)
            if score
        ]
        return Turn(self._system.text(system.template, [spellings[pair] for pair in system.pairs]), heard, (), restart)

    def _inputs_from_host(self, system: Resolved, user: Resolved, scores: Float[Array, " _"]) -> dict[str, Array]:
        shape = jax.ShapeDtypeStruct(words_of(self._encoder.blank)[0].shape, np.int32)
        words = jax.pure_callback(self._encode_on_host, shape, system, user, scores, vmap_method="broadcast_all")
        return unpack(self._encoder.layout, words)

    def _encode_on_host(self, system: Resolved, user: Resolved, scores: Any) -> Int32[np.ndarray, "*turns words"]:
        batch, encoder = np.shape(system.template), self._encoder
        columns = [np.reshape(np.asarray(each), (-1, *each.shape[len(batch) :])) for each in (*system, *user, scores)]
        records = np.repeat(encoder.blank, len(columns[0]))
        views = encoder.layout.views(records)
        for index, row in enumerate(zip(*[column.tolist() for column in columns], strict=True)):
            turn = self._as_text(Resolved(*row[:2]), Resolved(*row[2:4]), row[4])
            turn = keyed_turn(turn, self.ontology) if self.ontology.lookalikes else turn
            encoder.encode(turn, self._symbols, views, index)
        return words_of(records).reshape(*batch, -1)

    def _name_entries(self, posterior: Posterior) -> None:
        """`_order` picks the entries out of the arrays that `_vector` lays end to end."""
        ontology, pairs, slots = self.ontology, self._pairs, len(self.ontology.slots)
        entries: list[tuple[tuple[str, str], int]] = []
        self.slices: dict[str, slice] = {}
        for row, slot in enumerate(ontology.informable):
            start = len(entries)
            entries += [((slot, UNSAID), row), ((slot, UNHEARD), slots + row)]
            own = np.flatnonzero(pairs.rows == row).tolist()
            entries += [((slot, pairs.spellings[pair]), 2 * slots + pair) for pair in own]
            self.slices[slot] = slice(start, len(entries))
        first = 2 * slots + len(pairs.keys)
        if posterior.requested is not None:
            entries += [(("(requested)", slot), first + row) for row, slot in enumerate(ontology.requestable)]
            first += len(posterior.requested)
        if posterior.method is not None:
            listed = [name for name in ontology.methods if fold(name) in METHODS]
            entries += [(("(method)", name), first + METHODS.index(fold(name))) for name in listed]
        self.names = [name for name, _ in entries]
        self._order = np.array([place for _, place in entries])

    def _vector(self, posterior: Posterior) -> Float[Array, " entries"]:
        pairs = self._pairs
        held, probabilities = posterior.value_ids[pairs.rows], posterior.values[pairs.rows]
        values = jnp.where((held == pairs.value_ids[:, None]) & (held != EMPTY), probabilities, 0.0).sum(-1)
        parts = [posterior.unsaid, posterior.unheard, values, posterior.requested, posterior.method]
        return jnp.concatenate([part for part in parts if part is not None])[self._order]
