"""A service of Schema-Guided Dialogue's `schema.json` (Rastogi et al. 2020)."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from jaxdst.errors import JaxdstError


class _Slot(Struct):
    name: str
    description: str = ""
    is_categorical: bool = False
    possible_values: list[str | int | float | bool] = []


class _Intent(Struct):
    required_slots: list[str] = []
    optional_slots: dict[str, Any] = {}


class _Service(Struct):
    slots: list[_Slot]
    intents: list[_Intent]


def service_document(service: Mapping[str, Any], values: Mapping[str, Iterable[str]] | None = None) -> dict[str, Any]:
    """The goal is the slots that some intent takes. `values` lists those of slots that are not categorical."""
    try:
        parsed = msgspec.convert(service, _Service, strict=False)
    except msgspec.ValidationError as error:
        raise JaxdstError(f"not an SGD service: {error}") from error
    taken = {name for intent in parsed.intents for name in (*intent.required_slots, *intent.optional_slots)}
    if unknown := taken - {slot.name for slot in parsed.slots}:
        raise JaxdstError(f"an intent takes {min(unknown)!r:.60}, which is not one of the service's slots")
    goal = [slot for slot in parsed.slots if slot.name in taken]
    return {
        "informable": {
            slot.name: slot.possible_values if slot.is_categorical else list((values or {}).get(slot.name, ()))
            for slot in goal
        },
        "requestable": [slot.name for slot in parsed.slots],
        "required": [
            slot.name for slot in goal if all(slot.name in intent.required_slots for intent in parsed.intents)
        ],
        "descriptions": {slot.name: slot.description for slot in goal if slot.description},
    }
