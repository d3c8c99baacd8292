"""A turn as indices, and the forms of acts that they index."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from jaxdst.dialog import acts
from jaxdst.dialog.acts import THIS, Act, fold, format_acts, parse_acts
from jaxdst.dialog.ontology import Ontology
from jaxdst.errors import JaxdstError
from jaxdst.pure.encoding import listed_symbols

DONTCARE = -1
"""The index of `dontcare` among any slot's values."""
SLOT, REQUESTABLE, VALUE = "SLOT", "REQUESTABLE", "VALUE"
MOST_VALUES = 4
SYSTEM_ACTS = (
    "welcomemsg()",
    "request(SLOT)",
    "expl-conf(SLOT=VALUE)",
    "impl-conf(SLOT=VALUE)",
    "select(SLOT=VALUE)|select(SLOT=VALUE)",
    "canthelp(SLOT=VALUE)",
    "inform(REQUESTABLE=VALUE)",
    "reqmore()",
    "repeat()",
)
USER_ACTS = (
    "null()",
    "inform(SLOT=VALUE)",
    "inform(this=dontcare)",
    "affirm()",
    "negate()",
    "negate()|inform(SLOT=VALUE)",
    "deny(SLOT=VALUE)",
    "confirm(SLOT=VALUE)",
    "request(REQUESTABLE)",
    "reqalts()",
    "bye()",
)
_NOT_GIVEN = -2


class ArrayAct(NamedTuple):
    """A system turn, or with one more leading axis the user's hypotheses. What a form has no place for is ignored.

    Attributes:
        form: An index into the tracker's `system_acts` or `user_acts`.
        slot: The form's `SLOT` or `REQUESTABLE`, as an index into the ontology's informable or requestable slots.
        values: Its `VALUE`, as an index into that slot's values or `DONTCARE`. For several, a last axis holds them.
    """

    form: Int[ArrayLike, "*acts"]
    slot: Int[ArrayLike, "*acts"] = 0
    values: Int[ArrayLike, "..."] = _NOT_GIVEN


class ArrayTurn(NamedTuple):
    """A hypothesis whose score is 0 is padding. With `restart`, the turn is the first of a new conversation."""

    system: ArrayAct
    user: ArrayAct
    scores: Float[ArrayLike, " hypotheses"]
    restart: Bool[ArrayLike, ""] = False


class Pairs:
    """Numbers each (slot, value) of an ontology from 1: slot after slot, `dontcare` and then the listed values.

    Attributes:
        keys, spellings, rows, value_ids: Each number's folded pair, value as spelled, slot and id. 0 is no pair.
        dontcare: The number of each slot's `dontcare`.
        of_index: The number of each slot's values by their index, less `DONTCARE`; 0 past its last.
    """

    def __init__(self, ontology: Ontology) -> None:
        symbols = listed_symbols(ontology)
        indexed = [[(slot, value) for value in (acts.DONTCARE, *values)] for slot, values in ontology.values.items()]
        self.keys = [("", ""), *dict.fromkeys(pair for pairs in indexed for pair in pairs)]
        self.value_ids = np.array([symbols.id_of(pair) for pair in self.keys], np.int32)
        self.spellings = [symbols.values.get(value_id, "") for value_id in self.value_ids]
        self.rows = np.array([symbols.slot_rows.get(slot, -1) for slot, _ in self.keys], np.int32)
        numbers = {pair: number for number, pair in enumerate(self.keys)}
        self.of_index = padded([[numbers[pair] for pair in pairs] for pairs in indexed], 0)
        self.dontcare = self.of_index[:, 0]


class Resolved(NamedTuple):
    """An act as a template of `Forms`, and the number in `Pairs` of each of its values."""

    template: Int[Any, "*acts"]
    pairs: Int[Any, "*acts width"]


class Forms:
    """One speaker's forms. A template is a form with its slot filled in. The last is silence.

    Attributes:
        rows: The goal slot of each `VALUE` of each template; -1 for one of another slot, and past its last.
    """

    def __init__(self, forms: Sequence[str], ontology: Ontology) -> None:
        if isinstance(forms, str) or not forms:
            raise JaxdstError(f"the forms of acts must be a list of texts, not {forms!r:.60}")
        by_form = [_templates(form, ontology) for form in forms]
        self._templates = [*(template for templates in by_form for template in templates), ()]
        self._counts = np.array([len(templates) for templates in by_form])
        self._has_slot = np.array([_slot_placeholder(form) is not None for form in forms])
        slot_rows = {slot: row for row, slot in enumerate(ontology.slots)}
        slots = [[slot for act in each for slot, value in act.pairs if value == VALUE] for each in self._templates]
        self.rows = padded([[slot_rows.get(fold(slot), -1) for slot in each] for each in slots], -1)
        self.silence, self.width = len(self._templates) - 1, self.rows.shape[1]

    def refuse_alternatives(self) -> None:
        """`step` would share such a hypothesis out among several, and arrays have a fixed number."""
        for act in (act for template in self._templates for act in template if act.type == "inform"):
            slots = [fold(slot) for slot, _ in act.pairs]
            if len(set(slots)) < len(slots):
                raise JaxdstError(f"{format_acts([act])} gives a slot two values; make each a hypothesis of its own")

    def resolve(self, act: ArrayAct, shape: tuple[int, ...], pairs: Pairs) -> tuple[Resolved, Bool[Array, "*acts"]]:
        """The acts of this shape, and whether each one's indices are in range. One whose are not becomes silence."""
        form, slot, values = (_indices(name, array, shape) for name, array in act._asdict().items())
        slot = jnp.where(jnp.asarray(self._has_slot)[form], slot, 0)
        valid = (form >= 0) & (form < len(self._counts)) & (slot >= 0) & (slot < jnp.asarray(self._counts)[form])
        template = jnp.where(valid, jnp.asarray(self._counts.cumsum() - self._counts)[form] + slot, self.silence)
        rows = jnp.asarray(self.rows)[template]
        values = jnp.concatenate([values, jnp.full((*shape, self.width), _NOT_GIVEN)], -1)[..., : self.width]
        numbers = jnp.asarray(pairs.of_index).at[rows, values - DONTCARE].get(mode="fill", fill_value=0)
        numbers = jnp.where((rows >= 0) & (values >= DONTCARE), numbers, 0)
        valid &= ((rows < 0) | (numbers > 0)).all(-1)
        return Resolved(jnp.where(valid, template, self.silence), numbers * valid[..., None]), valid

    def text(self, template: int, values: Sequence[str]) -> str:
        """The act string. A value of a slot outside the goal is given as "", and means nothing to a tracker."""
        given = iter(values)
        return format_acts(
            Act(
                act.type,
                tuple([(slot, next(given) or "any" if value == VALUE else value) for slot, value in act.pairs]),
            )
            for act in self._templates[template]
        )


def padded(rows: Sequence[Sequence[int]], filler: int) -> Int[np.ndarray, "rows width"]:
    width = max(1, *map(len, rows))
    return np.array([[*row, *[filler] * (width - len(row))] for row in rows], np.int32)


def _indices(name: str, given: ArrayLike, shape: tuple[int, ...]) -> Int[Array, "..."]:
    array = jnp.asarray(given)
    if name == "values" and array.ndim <= len(shape):
        array = array[..., None]
    own = array.shape[:-1] if name == "values" else array.shape
    if not jnp.issubdtype(array.dtype, jnp.integer) or own not in (shape, ()):
        raise JaxdstError(
            f"an act's {name} must be integers of shape {shape}, not {array.dtype} of shape {jnp.shape(given)}; "
            "use jax.vmap for several conversations"
        )
    return jnp.broadcast_to(array.astype(jnp.int32), shape + array.shape[len(own) :])


def _slot_placeholder(form: str) -> str | None:
    found = {slot for act in parse_acts(form) for slot, _ in act.pairs} & {SLOT, REQUESTABLE}
    if len(found) > 1:
        raise JaxdstError(f"the form {form!r} has both {SLOT} and {REQUESTABLE}; write one of them out")
    return found.pop() if found else None


def _templates(form: str, ontology: Ontology) -> list[tuple[Act, ...]]:
    parsed, placeholder = parse_acts(form), _slot_placeholder(form)
    written = [(slot, value) for act in parsed for slot, value in act.pairs if value and act.type != "request"]
    if sum(value == VALUE for _, value in written) > MOST_VALUES:
        raise JaxdstError(f"the form {form!r} has more values than the limit of {MOST_VALUES}")
    for slot, value in written:
        is_goal = slot == placeholder or fold(slot) in ontology.slots
        if fold(value) != acts.DONTCARE and (fold(slot) == THIS or (is_goal and value != VALUE)):
            allowed = acts.DONTCARE if fold(slot) == THIS else f"{VALUE} or {acts.DONTCARE}"
            raise JaxdstError(f"in the form {form!r}, the value of {slot} must be {allowed}")
        if value == VALUE and not is_goal and fold(slot) not in ontology.requests:
            raise JaxdstError(f"the form {form!r} names {slot!r}, which is not one of the ontology's slots")
    names = {SLOT: tuple(ontology.informable), REQUESTABLE: ontology.requestable, None: ("",)}[placeholder]
    return [
        tuple(
            Act(act.type, tuple([(name if slot == placeholder else slot, value) for slot, value in act.pairs]))
            for act in parsed
        )
        for name in names
    ]
