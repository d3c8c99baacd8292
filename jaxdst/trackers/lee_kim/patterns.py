"""The part of the feature φ(u, ψ, a) that is the same for all partitions: combinations of act types, by name.

A feature has a name at each of a few levels, and its weight is the sum of theirs. So a combination that training never
met keeps what the more general levels have learned.
"""

from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from jaxdst.dialog.acts import CACHED_TEXTS
from jaxdst.features.acts import ActFeatures, SlotFeature, ValueFeature

CLASSES = 4
"""Partition-action consistency: 1 if the user's act agrees with a partition, plus 2 if the system's does."""
USER_PRIORITY = ("inform", "deny", "negate", "affirm", "confirm", "reqalts", "request", "bye")
_SYSTEM_PRIORITY = ("expl-conf", "select", "canthelp", "request", "offer", "impl-conf", "schedule")


class Shape(NamedTuple):
    """An utterance without its values: its main act type, all its act types, and what it does to each slot."""

    main: str
    types: str
    roles: tuple[tuple[str, str], ...]


OFFLIST = Shape("(off-list)", "(off-list)", ())


class Patterns(NamedTuple):
    """The feature names of a user act after a system act, each from its most general level to its most specific.

    Attributes:
        types: Equation 6's type(u): its main act type; all its act types, with their slots.
        acts: Its main act type; that with the system's.
        slots: For each slot that either side touches: what each does to it; that with the main type of a side that
            does nothing to it; that with the slot's name.
        all_types: All the act types of both. Models of format 1 have weights for it, in place of the second of `acts`.
    """

    types: tuple[str, str]
    acts: tuple[str, str]
    slots: dict[str, tuple[str, str, str]]
    all_types: str


@lru_cache(CACHED_TEXTS)
def user_shape(acts: ActFeatures) -> Shape:
    return _shape(acts, main_type(acts.types, USER_PRIORITY))


@lru_cache(CACHED_TEXTS)
def system_shape(acts: ActFeatures, known: frozenset[str] | None) -> Shape:
    """Only `known` act types count for its main type; None stands for all."""
    types = [name for name in acts.types if known is None or family(name) in known]
    return _shape(acts, main_type(types, _SYSTEM_PRIORITY))


def main_type(types: Iterable[str], priority: Collection[str]) -> str:
    families = set(map(family, types)) or {"null"}
    return next((name for name in priority if name in families), min(families))


def family(act_type: str) -> str:
    """`canthelp` for `canthelp.exception`."""
    return act_type.partition(".")[0]


@lru_cache(CACHED_TEXTS)
def patterns_of(user: Shape, system: Shape, names: bool) -> Patterns:
    user_roles, system_roles = dict(user.roles), dict(system.roles)
    slots = {}
    for slot in user_roles | system_roles:
        roles = f"{user_roles.get(slot, '*')}/{system_roles.get(slot, '*')}*"
        in_context = f"{user_roles.get(slot, user.main + ' aside')}/{system_roles.get(slot, system.main + ' aside')}"
        slots[slot] = (roles, in_context, f"{in_context}/{slot if names else ''}")
    return Patterns(
        types=(user.main, f"{user.types}({','.join(user_roles) if names else ''})"),
        acts=(general_pattern(user.main), f"{user.main}/{system.main}*"),
        slots=slots,
        all_types=f"{user.types}/{system.types}",
    )


def general_pattern(user_type: str) -> str:
    return f"{user_type}/*"


def _shape(acts: ActFeatures, main: str) -> Shape:
    roles: dict[str, str] = {}
    for (slot, _), feature in sorted(acts.values, key=lambda entry: entry[1]):
        if feature != ValueFeature.IMPLYING:
            roles.setdefault(slot, ValueFeature(feature).name.lower())
    for slot, feature in acts.slots:
        if feature == SlotFeature.ASKED:
            roles.setdefault(slot, "asking")
    return Shape(main, "+".join(acts.types) or "null", tuple(sorted(roles.items())))
