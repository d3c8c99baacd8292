"""The slots and forms of a Rasa 2 or 3 domain."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from jaxdst.dialog.acts import fold
from jaxdst.errors import JaxdstError

_RASAS_OWN = ("requested_slot", "session_started_metadata")
_TYPES = ("text", "bool", "categorical", "float", "list", "any", "unfeaturized")
_OTHER_VALUE = "__other__"


class _Slot(Struct):
    """A float's `min_value` and `max_value` only scale a feature of Rasa's, so they rule no value out."""

    type: str
    values: list[str | int | float | bool | None] | None = None

    def __post_init__(self) -> None:
        """A type of the bot's own is the path of a class."""
        self.type = fold(self.type)
        if self.type not in _TYPES and "." not in self.type.strip("."):
            raise ValueError(f"{self.type!r:.40} is not one of {', '.join(_TYPES)}")


class _Domain(Struct):
    slots: dict[str, Any] | None = None
    forms: dict[str, dict[str, Any] | None] | list[str] | None = None


def is_domain(document: Mapping[str, Any]) -> bool:
    has_version = isinstance(document.get("version"), str | float) and "properties" not in document
    return "informable" not in document and (
        isinstance(document.get("slots"), Mapping)
        or (has_version and not {"intents", "responses"}.isdisjoint(document))
    )


def domain_document(document: Mapping[str, Any], form: str | None) -> dict[str, Any]:
    """Every slot is a goal slot. The required ones are those of `form`, or of the only form."""
    domain = _converted(document, _Domain, "not a Rasa domain")
    slots: dict[str, _Slot] = {
        name: _converted(slot, _Slot, f"the Rasa slot {name!r:.60} needs a type, as in `type: text`")
        for name, slot in (domain.slots or {}).items()
        if name not in _RASAS_OWN
    }
    if not slots:
        raise JaxdstError('the Rasa domain has no "slots"; if it is split, give the file that has them')
    forms = domain.forms if isinstance(domain.forms, dict) else dict.fromkeys(domain.forms or ())
    if form is None and len(forms) == 1:
        [form] = forms
    if form is not None and form not in forms:
        raise JaxdstError(f"the Rasa domain has no form {form!r:.60}; its forms are {list(forms)!r:.300}")
    return {
        "informable": {name: _values(slot) for name, slot in slots.items()},
        "required": [] if form is None else _required(forms[form] or {}),
        "multivalued": [name for name, slot in slots.items() if slot.type == "list"],
    }


def _values(slot: _Slot) -> list[Any]:
    if slot.type == "bool":
        return [True, False]
    listed = slot.values if slot.type == "categorical" else None
    return [value for value in listed or () if value not in (None, _OTHER_VALUE)]


def _required(form: Mapping[str, Any]) -> Any:
    """Rasa 3 lists them. Rasa 2 maps them to how they are filled, at first without `required_slots` around them."""
    slots = form.get("required_slots", {name: how for name, how in form.items() if name != "ignored_intents"})
    return list(slots) if isinstance(slots, Mapping) else slots or []


def _converted(document: object, shape: type, cause: str) -> Any:
    try:
        return msgspec.convert(document, shape)
    except msgspec.ValidationError as error:
        raise JaxdstError(f"{cause}: {error}") from error
