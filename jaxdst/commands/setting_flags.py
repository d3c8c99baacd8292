"""A flag for each described field of the learned trackers' settings."""

from collections import defaultdict
from typing import Any

from msgspec import inspect

from jaxdst.commands.flags import Flag, Kind
from jaxdst.settings import SETTINGS_BY_TRACKER

_KINDS: dict[type[inspect.Type], Kind] = {
    inspect.BoolType: "switch",
    inspect.IntType: "integer",
    inspect.FloatType: "number",
    inspect.VarTupleType: "list",
}


def setting_flags() -> list[Flag]:
    """None of them has a default, since that depends on the tracker; the help gives each tracker's."""
    types: dict[str, inspect.Metadata] = {}
    trackers_by_default: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    structs: Any = inspect.multi_type_info(SETTINGS_BY_TRACKER.values())
    for tracker, struct in zip(SETTINGS_BY_TRACKER, structs, strict=True):
        for field in struct.fields:
            if isinstance(field.type, inspect.Metadata):
                types.setdefault(field.name, field.type)
                trackers_by_default[field.name][_as_typed(field.default)].append(tracker)
    return [_flag(name, described, trackers_by_default[name]) for name, described in types.items()]


def _flag(name: str, described: inspect.Metadata, trackers_by_default: dict[str, list[str]]) -> Flag:
    item = described.type.item_type if isinstance(described.type, inspect.VarTupleType) else described.type
    choices = f" From: {', '.join(map(str, item.values))}." if isinstance(item, inspect.LiteralType) else ""
    defaults = "; ".join(f"{', '.join(trackers)}: {default}" for default, trackers in trackers_by_default.items())
    description = (described.extra_json_schema or {}).get("description", "")
    return Flag(name, _KINDS.get(type(described.type), "text"), f"{description}{choices} [{defaults}]")


def _as_typed(default: object) -> str:
    if isinstance(default, tuple):
        return ",".join(map(str, default)) or "none"
    return str(default).lower() if isinstance(default, bool) else str(default)
