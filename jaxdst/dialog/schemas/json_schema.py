"""A JSON Schema object, as Pydantic and tool definitions write it. Each property is a slot."""

import math
import operator
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from jaxdst.dialog.schemas.references import Keywords, Place, Resolver
from jaxdst.errors import JaxdstError, SchemaWarning
from jaxdst.limits import MAX_SLOTS

MOST_LISTED_INTEGERS = 1_000
"""A range of up to this many whole numbers becomes a list of them."""

_BOUNDS: dict[str, Callable[[Any, Any], bool]] = {
    "minimum": operator.ge,
    "exclusiveMinimum": operator.gt,
    "maximum": operator.le,
    "exclusiveMaximum": operator.lt,
    "multipleOf": lambda value, step: math.isclose(math.remainder(value, step), 0.0, abs_tol=1e-9),
}
_UNAPPLIED = ("format", "pattern", "minLength", "maxLength", "minItems", "maxItems", "x-synonyms", "x-locale")
_NO_LIMIT = {"minLength": (0, 1), "minItems": (0, 1)}
"""No tracker holds an empty value, and an empty list is a slot that has not been said."""
_REFUSED = (
    *("not", "if", "dependentRequired", "dependentSchemas", "dependencies", "patternProperties", "propertyNames"),
    *("minProperties", "maxProperties", "prefixItems", "contains", "$dynamicRef", "$recursiveRef"),
)
_VALUE_TYPES = ("string", "integer", "number", "boolean")


def is_schema(document: Mapping[str, Any]) -> bool:
    """Bare slots, which may have any names, hold nothing but lists of values."""
    combined = [document.get(key) for key in ("allOf", "anyOf", "oneOf")]
    return (
        isinstance(document.get("properties"), Mapping)
        or isinstance(document.get("$ref"), str)
        or document.get("type") in ("object", "array", *_VALUE_TYPES)
        or any(isinstance(parts, list) and parts and isinstance(parts[0], Mapping) for parts in combined)
    )


def schema_document(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Warns, in one line, of the keywords that narrow a slot and that trackers do not apply."""
    reader = _Reader(schema)
    required = reader.add(schema, Place())
    if unapplied := "; ".join(f"{slot!r:.60}: {', '.join(keywords)}" for slot, keywords in reader.constraints.items()):
        message = (
            f"trackers take values as the acts give them, and do not apply these keywords of the schema: {unapplied}"
        )
        warnings.warn(message, SchemaWarning, stacklevel=2)
    return {
        "informable": reader.values,
        "required": required,
        "multivalued": reader.multivalued,
        "descriptions": reader.descriptions,
        "constraints": reader.constraints,
    }


class _Reader:
    def __init__(self, root: Mapping[str, Any]) -> None:
        self._resolver = Resolver(root)
        self.values: dict[str, list[Any]] = {}
        self.multivalued: list[str] = []
        self.descriptions: dict[str, str] = {}
        self.constraints: dict[str, Keywords] = {}

    def add(self, schema: object, place: Place) -> list[str]:
        """Adds the slots of a property, and returns those that need a value if the property is required."""
        options, is_nullable = self._options(schema, place)
        objects = [option for option in options if _kind(option[0]) == "object"]
        if not objects:
            self._add_slot(options, place)
            needed = [place.slot]
        elif len(options) == 1:
            needed = self._add_object(*objects[0])
        else:
            raise place.refusal("is a choice between objects, or of an object and a value; give it one form")
        return [] if is_nullable else needed

    def _options(self, schema: object, place: Place) -> tuple[list[tuple[Keywords, Place]], bool]:
        """The alternatives that are not null, and whether null is allowed."""
        found = self._resolver.alternatives(schema, place)
        for keywords, _ in found:
            if refused := [key for key in _REFUSED if key in keywords]:
                raise place.refusal(f'has "{refused[0]}", which slots cannot express; leave it out')
            if _kind(keywords) not in ("", "null", "object", "array", *_VALUE_TYPES):
                raise place.refusal(f"has the type {keywords['type']!r:.40}; use {', '.join(_VALUE_TYPES)} or array")
        options = [option for option in found if _kind(option[0]) != "null"]
        if not options:
            raise place.refusal("allows no value")
        return options, len(options) < len(found) or any(None in keywords.get("enum", ()) for keywords, _ in options)

    def _add_object(self, keywords: Keywords, place: Place) -> list[str]:
        if not keywords.get("properties"):
            raise place.refusal('is an object without "properties", so it names no slots')
        needed = {name: self.add(part, place.inside(str(name))) for name, part in keywords["properties"].items()}
        if unknown := [name for name in keywords.get("required", ()) if name not in needed]:
            raise place.refusal(f"requires {unknown[0]!r:.60}, which is not one of its properties")
        return [slot for name in dict.fromkeys(keywords.get("required", ())) for slot in needed[name]]

    def _add_slot(self, options: list[tuple[Keywords, Place]], place: Place) -> None:
        slot = place.slot
        if not slot:
            raise place.refusal('must be an object, as in {"type": "object", "properties": {"size": {"enum": [...]}}}')
        if slot in self.values:
            raise place.refusal("is there twice: by that name, and inside an object")
        if len(self.values) == MAX_SLOTS:
            raise JaxdstError(f"the schema has more slots than the limit of {MAX_SLOTS}")
        kinds = [kind for option in options for kind in self._kinds_of_value(*option)]
        self.values[slot], unapplied = _values(kinds, place)
        arrays = [keywords for keywords, _ in options if _kind(keywords) == "array"]
        if any(keywords.get("maxItems") != 1 for keywords in arrays):
            self.multivalued.append(slot)
            unapplied |= {key: value for keywords in arrays for key, value in _unapplied(keywords).items()}
        if unapplied:
            self.constraints[slot] = unapplied
        if isinstance(description := options[0][0].get("description"), str) and description.strip():
            self.descriptions[slot] = description

    def _kinds_of_value(self, keywords: Keywords, place: Place) -> list[Keywords]:
        """The schema itself, or for an array those of its items."""
        if _kind(keywords) != "array":
            return [keywords]
        items = [item for item, _ in self._options(keywords.get("items", {}), place.inside())[0]]
        if any(_kind(item) in ("object", "array") for item in items):
            raise place.refusal("is a list of objects or lists; a slot with several values holds texts or numbers")
        return items


def _kind(keywords: Keywords) -> str:
    if "enum" in keywords and all(value is None for value in keywords["enum"]):
        return "null"
    return keywords.get("type") or ("object" if "properties" in keywords else "array" if "items" in keywords else "")


def _values(kinds: list[Keywords], place: Place) -> tuple[list[Any], Keywords]:
    """A slot's list of values, empty if it is open, and the keywords that the list does not account for."""
    lists = [_listed(keywords, place) for keywords in kinds]
    if None not in lists:
        values = list({repr(value): value for listed in lists for value in listed or ()}.values())
        if not values:
            raise place.refusal("allows no value")
        return values, {key: value for keywords in kinds for key, value in _unapplied(keywords).items()}
    narrowed = [
        {"enum": listed} if listed is not None else _unapplied(keywords) | _numeric(keywords)
        for keywords, listed in zip(kinds, lists, strict=True)
    ]
    return [], {} if {} in narrowed else narrowed[0] if len(narrowed) == 1 else {"anyOf": narrowed}


def _listed(keywords: Keywords, place: Place) -> list[Any] | None:
    bounds = {key: _number(keywords[key], key, place) for key in _BOUNDS if key in keywords}
    lowest = max(bounds.get(key, -math.inf) for key in ("minimum", "exclusiveMinimum"))
    highest = min(bounds.get(key, math.inf) for key in ("maximum", "exclusiveMaximum"))
    if "enum" in keywords:
        values = [value for value in keywords["enum"] if value is not None and str(value).strip()]
    elif _kind(keywords) == "boolean":
        values = [True, False]
    elif _kind(keywords) == "integer" and highest - lowest < MOST_LISTED_INTEGERS:
        values = list(range(math.ceil(lowest), math.floor(highest) + 1))
    else:
        return None
    return [
        value
        for value in values
        if isinstance(value, str | bool) or all(_BOUNDS[key](value, bound) for key, bound in bounds.items())
    ]


def _number(written: Any, keyword: str, place: Place) -> float:
    try:
        number = math.nan if isinstance(written, bool) else float(written)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number) or (keyword == "multipleOf" and number <= 0):
        raise place.refusal(f'needs a number as its "{keyword}", not {written!r:.40}')
    return number


def _unapplied(keywords: Keywords) -> Keywords:
    return {key: keywords[key] for key in _UNAPPLIED if key in keywords and keywords[key] not in _NO_LIMIT.get(key, ())}


def _numeric(keywords: Keywords) -> Keywords:
    kind = {"type": keywords["type"]} if _kind(keywords) in ("integer", "number") else {}
    return kind | {key: keywords[key] for key in _BOUNDS if key in keywords}
