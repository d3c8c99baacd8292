"""DSTC1's nine slot groups. Its compound dates and times become single values, such as `hour:7 minute:30 ampm:pm`."""

from collections.abc import Iterable, Mapping
from urllib.parse import quote, unquote

from jaxdst.dialog.ontology import value_text
from jaxdst.errors import JaxdstError

GROUPS = (
    "route",
    "from.desc",
    "from.neighborhood",
    "from.monument",
    "to.desc",
    "to.neighborhood",
    "to.monument",
    "date",
    "time",
)
_COMPOUND = ("date", "time")
_FIELDS = ("relweek", "day", "absmonth", "absday", "arriveleave", "rel", "hour", "minute", "ampm")
_FIELD_ORDER = {field: index for index, field in enumerate(_FIELDS)}
_INTEGERS = ("date.absmonth", "date.absday", "time.hour", "time.minute")

Pairs = Mapping[str, str | float] | Iterable[tuple[str, str | float]]


def group_of(slot: str) -> str | None:
    """The group that a slot of DSTC1's files belongs to, or None if it is not tracked."""
    head = slot.partition(".")[0]
    return head if head in _COMPOUND else slot if slot in GROUPS else None


def join_group(pairs: Pairs) -> tuple[str, str]:
    """The group of `pairs` and their one value. Their order does not matter, and 7 equals "7"."""
    slots = dict(pairs)
    groups = {group_of(slot) for slot in slots}
    group = groups.pop() if len(groups) == 1 else None
    if group is None:
        raise JaxdstError(f"the slots {list(slots)!r:.100} are not those of one DSTC1 group")
    if group not in _COMPOUND:
        return group, value_text(slots[group])
    fields = [(slot[len(group) + 1 :], value_text(value)) for slot, value in slots.items()]
    fields.sort(key=lambda field: (_FIELD_ORDER.get(field[0], len(_FIELDS)), field[0]))
    return group, " ".join([f"{quote(name)}:{quote(value)}" if name else quote(value) for name, value in fields])


def split_group(group: str, value: str) -> dict[str, str | int]:
    """The pairs that `join_group` made `value` from, with DSTC1's integer fields as integers."""
    if group not in _COMPOUND:
        return {group: value}
    pairs: dict[str, str | int] = {}
    for field in value.split(" "):
        name, _, written = field.rpartition(":")
        slot, text = f"{group}.{unquote(name)}" if name else group, unquote(written)
        is_integer = slot in _INTEGERS and len(text) < 10 and text.isdecimal() and str(int(text)) == text
        pairs[slot] = int(text) if is_integer else text
    return pairs
