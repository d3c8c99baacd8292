"""A JSON Schema's `$ref`, `allOf`, `anyOf`, `oneOf` and lists of types, worked out into plain alternatives."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote

from jaxdst.dialog.acts import fold
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_SCHEMA_DEPTH, MAX_SCHEMA_PARTS

_COMBINING = ("$ref", "allOf", "anyOf", "oneOf", "$defs", "definitions", "const")
_ANNOTATIONS = ("title", "description", "default", "examples", "$id", "$comment", "additionalProperties")
_VALUES_A_PART = 50

Keywords = dict[str, Any]
"""A schema that combines no others, and has at most one `type`. Its `properties` and `items` are still as written."""


class Place(NamedTuple):
    """Where in a schema the reader is: the slot's name so far, and the references that led there."""

    slot: str = ""
    references: tuple[str, ...] = ()
    depth: int = 0

    def inside(self, name: str | None = None) -> "Place":
        slot = self.slot if name is None else f"{self.slot}.{name}" if self.slot else name
        return Place(slot, self.references, self.depth + 1)

    def refusal(self, cause: str) -> JaxdstError:
        return JaxdstError(f"{f'the property {self.slot!r:.80}' if self.slot else 'the schema'} {cause}")


class Resolver:
    """Counts its work, since a few references to references can stand for billions of parts."""

    def __init__(self, root: Mapping[str, Any]) -> None:
        self._root, self._parts = root, 0

    def alternatives(self, schema: object, place: Place) -> list[tuple[Keywords, Place]]:
        """The plain schemas of which a value must fit one, each with the place from which to read on."""
        if place.depth > MAX_SCHEMA_DEPTH:
            raise place.refusal(f"is nested more deeply than the limit of {MAX_SCHEMA_DEPTH}")
        if schema is True:
            schema = {}
        if not isinstance(schema, Mapping):
            raise place.refusal(f'must be a schema, such as {{"type": "string"}}, not {type(schema).__name__}')
        # Some SDKs write every keyword that they know, with null for those that are not set.
        schema = {key: value for key, value in schema.items() if value is not None or key == "const"}
        own = {key: value for key, value in schema.items() if key not in _COMBINING}
        if "const" in schema:
            own["enum"] = [schema["const"]]
        _check_shapes(own, place)
        self._count(own)
        found = [(own | {"type": kind} if kind else own, place) for kind in _types(own, place)]
        if "$ref" in schema:
            found = self._both(found, self._referred(schema["$ref"], place))
        for part in _listed(schema, "allOf", place):
            found = self._both(found, self.alternatives(part, place.inside()))
        for keyword in ("anyOf", "oneOf"):
            if parts := _listed(schema, keyword, place):
                found = self._both(found, [each for part in parts for each in self.alternatives(part, place.inside())])
        return found

    def _referred(self, reference: object, place: Place) -> list[tuple[Keywords, Place]]:
        if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
            raise place.refusal(f'refers to {reference!r:.60}; only parts of the same schema, "#/$defs/...", are read')
        if reference == "#" or reference in place.references:
            raise place.refusal(f"holds itself, through {reference!r:.60}, so it has no fixed set of slots")
        target: Any = self._root
        for step in unquote(reference).split("/")[1:]:
            try:
                target = target[int(step) if isinstance(target, list) else step.replace("~1", "/").replace("~0", "~")]
            except (LookupError, TypeError, ValueError):
                raise place.refusal(f"refers to {reference!r:.60}, which the schema lacks") from None
        return self.alternatives(target, place.inside()._replace(references=(*place.references, reference)))

    def _both(
        self, firsts: list[tuple[Keywords, Place]], seconds: list[tuple[Keywords, Place]]
    ) -> list[tuple[Keywords, Place]]:
        both = []
        for first, first_place in firsts:
            for second, place in seconds:
                self._count(first)
                self._count(second)
                if (merged := _merged(first, second, place)) is not None:
                    both.append((merged, max(place, first_place, key=lambda each: len(each.references))))
        return both

    def _count(self, keywords: Keywords) -> None:
        listed = sum(len(keywords.get(key, ())) for key in ("enum", "required", "properties"))
        self._parts += 1 + (listed + len(keywords)) // _VALUES_A_PART
        if self._parts > MAX_SCHEMA_PARTS:
            raise JaxdstError(
                f"with its references followed, the schema is over the limit of {MAX_SCHEMA_PARTS:,} parts"
            )


def _check_shapes(keywords: Keywords, place: Place) -> None:
    values, required = keywords.get("enum", []), keywords.get("required", [])
    if not isinstance(values, list | tuple) or not all(isinstance(v, str | int | float | None) for v in values):
        raise place.refusal('needs an "enum" that is a list of texts or numbers')
    if not isinstance(required, list | tuple) or not all(isinstance(name, str) for name in required):
        raise place.refusal('has a "required" that is not a list of names; list them beside "properties"')
    if not isinstance(keywords.get("properties", {}), Mapping):
        raise place.refusal('needs "properties" that map each name to its schema')


def _listed(schema: Mapping[str, Any], keyword: str, place: Place) -> list[Any]:
    if not isinstance(parts := schema.get(keyword, []), list | tuple):
        raise place.refusal(f'needs a list of schemas as its "{keyword}"')
    return list(parts)


def _types(keywords: Keywords, place: Place) -> list[str]:
    """Gemini writes types in capitals and, as OpenAPI does, `nullable` in place of the type null."""
    written = keywords.get("type", "")
    kinds = list(written) if isinstance(written, list | tuple) else [written]
    if not all(isinstance(kind, str) for kind in kinds):
        raise place.refusal('needs a "type" that is a name, such as "string", or a list of names')
    return list(dict.fromkeys([fold(kind) for kind in kinds] + ["null"] * (keywords.get("nullable") is True)))


def _merged(outer: Keywords, inner: Keywords, place: Place) -> Keywords | None:
    """What a value must fit to fit both, or None if their types leave no such value."""
    merged = inner | outer
    for key in outer.keys() & inner.keys():
        ours, theirs = outer[key], inner[key]
        if key == "type":
            if {ours, theirs} == {"integer", "number"}:
                merged[key] = "integer"
            elif ours != theirs:
                return None
        elif key == "enum":
            allowed = set(theirs)
            merged[key] = [value for value in ours if value in allowed]
        elif key == "required":
            merged[key] = [*theirs, *ours]
        elif key == "properties":
            shared = {name: {"allOf": [ours[name], theirs[name]]} for name in ours.keys() & theirs.keys()}
            merged[key] = {**theirs, **ours, **shared}
        elif key == "items":
            merged[key] = {"allOf": [ours, theirs]}
        elif key not in _ANNOTATIONS and ours != theirs:
            raise place.refusal(f"is given two values of {key!r:.40}; keep one")
    return merged
