"""A flag for each field of the learned trackers' settings."""

from collections import defaultdict
from typing import Any

from msgspec import NODEFAULT, inspect

from jaxdst.commands.flags import Flag, Kind
from jaxdst.errors import JaxdstError
from jaxdst.trackers.registry import OTHER_SETTING_NAMES, SPECS

_KINDS: dict[type[inspect.Type], Kind] = {
    inspect.BoolType: "switch",
    inspect.IntType: "integer",
    inspect.FloatType: "number",
    inspect.VarTupleType: "list",
    inspect.DictType: "list",
}


def setting_flags() -> list[Flag]:
    """None of them has a default, since that depends on the tracker; the help gives each tracker's."""
    flags: dict[str, Flag] = {}
    trackers_by_default: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    structs: Any = inspect.multi_type_info([spec.settings for spec in SPECS.values()])
    for tracker, struct in zip(SPECS, structs, strict=True):
        for field in struct.fields:
            if flag := _flag(field):
                if flags.setdefault(field.name, flag).kind != flag.kind:
                    raise JaxdstError(f"another tracker's {field.name} is of another type than {tracker}'s; rename it")
                trackers_by_default[field.name][_as_typed(field.default)].append(tracker)
    described = [
        flag._replace(help=f"{flag.help} [{_defaults(trackers_by_default[name])}]") for name, flag in flags.items()
    ]
    return described + [
        Flag(other, flags[name].kind, f"The same as --{name}.") for other, name in OTHER_SETTING_NAMES.items()
    ]


def _flag(field: inspect.Field) -> Flag | None:
    described = field.type if isinstance(field.type, inspect.Metadata) else inspect.Metadata(field.type)
    if not (described.extra or {}).get("flag", True):
        return None
    item = described.type.item_type if isinstance(described.type, inspect.VarTupleType) else described.type
    choices = f" From: {', '.join(map(str, item.values))}." if isinstance(item, inspect.LiteralType) else ""
    description = (described.extra_json_schema or {}).get("description", "")
    return Flag(field.name, _KINDS.get(type(described.type), "text"), description + choices)


def _defaults(trackers_by_default: dict[str, list[str]]) -> str:
    return "; ".join(f"{', '.join(trackers)}: {default}" for default, trackers in trackers_by_default.items())


def _as_typed(default: object) -> str:
    if default is NODEFAULT or default == ():
        return "none"
    if isinstance(default, tuple):
        return ",".join(map(str, default))
    return str(default).lower() if isinstance(default, bool) else str(default)
