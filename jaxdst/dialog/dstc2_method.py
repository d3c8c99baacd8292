"""DSTC2's "search method", a habit of that challenge. It is read from acts, since live turns pass no corpus reader."""

from collections.abc import Collection, Iterable

_VENUE_SLOT = "name"


def search_method(types: Collection[str], pairs: Iterable[tuple[str, str, str]]) -> str:
    """The method that a user's act types and (act type, folded slot, value) triples show, or `none`."""
    if "reqalts" in types:
        return "byalternatives"
    if "bye" in types:
        return "finished"
    if any(act_type == "inform" and slot == _VENUE_SLOT for act_type, slot, _ in pairs):
        return "byname"
    return "byconstraints" if "inform" in types else "none"
