"""A domain's slots and values, and how it spells them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

import msgspec

from jaxdst.dialog.acts import DONTCARE, fold, fold_case
from jaxdst.dialog.schemas.forms import EXPECTED, own_form
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_SLOTS

METHODS = ("none", "byconstraints", "byname", "finished", "byalternatives")
_DETAILS: dict[str, type] = {"required": list, "multivalued": list, "descriptions": dict, "constraints": dict}
"""The attributes that the written form has only if they hold something, each with its type there."""


class _Document(msgspec.Struct):
    informable: dict[str, Any]
    requestable: list[str] = []
    method: list[str] = []
    required: list[str] = []
    multivalued: list[str] = []
    descriptions: dict[str, str] = {}
    constraints: dict[str, dict[str, Any]] = {}


class Ontology:
    """The slots that make up a goal, with their values (none listed: any), the requestable slots and the methods.

    `slots`, `values` and `requests` map each folded name (see `fold`) to the ontology's spelling, in its order.
    Values of one slot that fold alike, such as 1.1 and 1.10, are there under keys of their own: see `keyed`.
    `lookalikes` has those keys, by the folded slot and the value's `fold_case`. It is empty for most ontologies.
    The attributes below name slots as they are spelled.

    Attributes:
        required: The slots that a goal needs before it can be acted on, in the order given.
        multivalued: The slots that hold several values at once, such as toppings.
        descriptions: What a slot is for, in words.
        constraints: A slot's JSON Schema keywords that no tracker applies, such as `{"format": "date"}`.
    """

    def __init__(
        self,
        informable: Mapping[str, Iterable[str]],
        requestable: Iterable[str] = (),
        methods: Iterable[str] = (),
        *,
        required: Iterable[str] = (),
        multivalued: Iterable[str] = (),
        descriptions: Mapping[str, str] | None = None,
        constraints: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        self.slots = _spellings(informable, "slots")
        self.values: dict[str, dict[str, str]] = {}
        self.lookalikes: dict[tuple[str, str], str] = {}
        for slot, values in informable.items():
            self._add_values(slot, values)
        self.requests = _spellings(requestable, "requestable slots")
        self.methods = tuple(_spellings(methods, "methods").values())
        if len(self.slots) < len(informable):
            raise JaxdstError("two of the ontology's slots differ only in case or spacing")
        if not self.slots:
            raise JaxdstError("the ontology has no informable slot")
        if max(len(self.slots), len(self.requests)) > MAX_SLOTS:
            raise JaxdstError(f"the ontology has more slots than the limit of {MAX_SLOTS}")
        self.informable = {self.slots[slot]: tuple(values.values()) for slot, values in self.values.items()}
        self.requestable = tuple(self.requests.values())
        self.required = self._own_slots(required, "required slots")
        self.multivalued = self._own_slots(multivalued, "multivalued slots")
        self.descriptions = {self._own_slot(slot, "descriptions"): text for slot, text in (descriptions or {}).items()}
        self.constraints = {self._own_slot(slot, "constraints"): dict(by) for slot, by in (constraints or {}).items()}

    @classmethod
    def from_dict(cls, document: object, name: str | None = None) -> Self:
        """Reads slots with their values, DSTC2's form, a JSON Schema or tool, an SGD service or a Rasa domain.

        Args:
            name: Which one to read of a list of tools or services, or the Rasa form whose slots are required.
        """
        document = own_form(document, name)
        if "informable" not in document:
            _check_bare(document)
        try:
            parsed = msgspec.convert(document if "informable" in document else {"informable": document}, _Document)
        except msgspec.ValidationError as error:
            raise JaxdstError(f"not an ontology: {error}; {EXPECTED}") from error
        informable = {slot: _values(slot, values) for slot, values in parsed.informable.items()}
        return cls(informable, parsed.requestable, parsed.method, **{key: getattr(parsed, key) for key in _DETAILS})

    def to_dict(self) -> dict[str, Any]:
        informable = {slot: list(values) for slot, values in self.informable.items()}
        details = {key: plain(detail) for key, plain in _DETAILS.items() if (detail := getattr(self, key))}
        return {"informable": informable, "requestable": list(self.requestable), "method": list(self.methods)} | details

    def keyed(self, slot: str, value: str) -> str:
        """What to `fold` to compare a value of a slot, both as written: the value itself, or a lookalike's key."""
        return self.lookalikes.get((fold(slot), fold_case(value)), value) if self.lookalikes else value

    def allows(self, slot: str, value: str) -> bool:
        """Whether a track file may hold this value of this slot. Both are folded."""
        values = self.values.get(slot)
        return values is not None and (value in values or value == DONTCARE or not values)

    def allows_slot(self, slot: str) -> bool:
        """Whether a goal may have this folded slot."""
        return self.allows(slot, DONTCARE)

    def _own_slots(self, names: Iterable[str], kind: str) -> tuple[str, ...]:
        return tuple([self._own_slot(name, kind) for name in _spellings(names, kind).values()])

    def _own_slot(self, name: str, kind: str) -> str:
        if fold(name) not in self.slots:
            raise JaxdstError(f"{name!r:.60} is among the ontology's {kind}, but is not one of its slots")
        return self.slots[fold(name)]

    def _add_values(self, slot: str, values: Iterable[str]) -> None:
        distinct = _spellings(values, f"values of {slot}", fold_case)
        folded = {cased: fold(cased) for cased in distinct}
        counts = Counter(folded.values())
        listed = self.values[fold(slot)] = {}
        for cased, key in folded.items():
            if counts[key] > 1 and key != cased:
                key = self.lookalikes[fold(slot), cased] = f"{key}\N{INVISIBLE SEPARATOR}{cased.encode().hex()}"
            listed[key] = distinct[cased]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ontology) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(tuple(self.slots))

    def __repr__(self) -> str:
        return f"Ontology(slots={list(self.informable)}, requestable={list(self.requestable)})"


def value_text(value: str | float) -> str:
    """A value that a file gives as a number, as text: 7 and 7.0 are both "7". JSON's true is "true"."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _values(slot: str, written: object) -> list[str]:
    try:
        values = msgspec.convert(written, list[str | int | float | bool])
    except msgspec.ValidationError as error:
        cause = f"the values of {slot!r:.60} must be a list of texts or numbers, not {written!r:.60}"
        raise JaxdstError(f"not an ontology: {cause}; {EXPECTED}") from error
    for number, count in Counter(value for value in values if isinstance(value, float)).items():
        if count > 1:
            raise JaxdstError(
                f'{slot!r:.60} lists the number {number} twice; put "1.1" and "1.10" in quotes to keep both'
            )
    return [value_text(value) for value in values]


def _check_bare(document: Mapping[str, Any]) -> None:
    """`method` is a fair name for a slot, such as a way to pay, so it is told apart by its values."""
    for key, values in document.items():
        lists_methods = isinstance(values, list | tuple) and any(value in METHODS[1:] for value in values)
        lists_slots = isinstance(values, list | tuple) and values and all(str(value) in document for value in values)
        if (
            key == "requestable"
            or (key in ("method", "methods") and lists_methods)
            or (key in _DETAILS and lists_slots)
        ):
            raise JaxdstError(f'the ontology has "{key}" among its slots; put the slots under "informable"')


def _spellings(names: Iterable[str], kind: str, key: Callable[[str], str] = fold) -> dict[str, str]:
    if isinstance(names, str):
        raise JaxdstError(f"the ontology's {kind} must be a list, not the text {names!r}")
    spellings: dict[str, str] = {}
    for name in map(value_text, names):
        spellings.setdefault(key(name), name)
    if "" in spellings:
        raise JaxdstError(f"one of the ontology's {kind} is empty")
    return spellings
