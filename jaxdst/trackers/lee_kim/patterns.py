"""The part of the feature φ(u, ψ, a) that is the same for all partitions: combinations of act types, by name."""

from functools import lru_cache
from typing import NamedTuple

from jaxdst.dialog.acts import CACHED_TEXTS
from jaxdst.features.acts import ActFeatures, SlotFeature, ValueFeature

CLASSES = 4
"""Partition-action consistency: 1 if the user's act agrees with a partition, plus 2 if the system's does."""
_USER_PRIORITY = ("inform", "deny", "negate", "affirm", "confirm", "reqalts", "request", "bye")
_SYSTEM_PRIORITY = ("expl-conf", "select", "canthelp", "request", "offer", "impl-conf", "schedule")


class Shape(NamedTuple):
    """An utterance without its values: its main act type, all its act types, and what it does to each slot."""

    main: str
    types: str
    roles: tuple[tuple[str, str], ...]


OFFLIST = Shape("(off-list)", "(off-list)", ())


class Patterns(NamedTuple):
    """The feature names of a user act after a system act.

    Attributes:
        types: Equation 6's type(u): its main act type, and all its act types with their slots.
        general: Its main act type, whatever the system did.
        backoff: The pair of act types, from the most specific name to the least.
        slots: For each slot that either side touches, what they do to it, without and with the slot's name.
    """

    types: tuple[str, str]
    general: str
    backoff: tuple[str, ...]
    slots: dict[str, tuple[str, str]]


@lru_cache(CACHED_TEXTS)
def shape_of(acts: ActFeatures, system: bool) -> Shape:
    types = sorted({act_type.partition(".")[0] for act_type in acts.types}) or ["null"]
    main = next((name for name in (_SYSTEM_PRIORITY if system else _USER_PRIORITY) if name in types), types[0])
    roles: dict[str, str] = {}
    for (slot, _), feature in sorted(acts.values, key=lambda entry: entry[1]):
        if feature != ValueFeature.IMPLYING:
            roles.setdefault(slot, ValueFeature(feature).name.lower())
    for slot, feature in acts.slots:
        if feature == SlotFeature.ASKED:
            roles.setdefault(slot, "asking")
    return Shape(main, "+".join(acts.types or types), tuple(sorted(roles.items())))


@lru_cache(CACHED_TEXTS)
def patterns_of(user: Shape, system: Shape, names: bool) -> Patterns:
    user_roles, system_roles = dict(user.roles), dict(system.roles)
    slots = {}
    for slot in user_roles | system_roles:
        roles = f"{user_roles.get(slot, user.main + ' aside')}/{system_roles.get(slot, system.main + ' aside')}"
        slots[slot] = (roles, f"{roles}/{slot if names else ''}")
    with_slots = f"{user.types}({','.join(user_roles) if names else ''})"
    backoff = (f"{user.types}/{system.types}", f"{user.main}/{system.main}*", f"{user.main}/*")
    return Patterns((user.main, with_slots), backoff[-1], backoff, slots)
