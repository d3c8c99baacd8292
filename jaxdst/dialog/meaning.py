"""What a turn's acts say about the goal, worked out once for all trackers and scorers. Names are folded."""

from functools import lru_cache
from typing import NamedTuple

from jaxdst.dialog.acts import CACHED_TEXTS, DONTCARE, THIS, fold, parse_acts, tidy
from jaxdst.dialog.dstc2_method import search_method

Pair = tuple[str, str]
"""A slot and a value."""


class Context(NamedTuple):
    """What `this`, `affirm` and `negate` refer to."""

    slot: str | None = None
    confirmed: Pair | None = None


class Utterance(NamedTuple):
    """One act string, by the system or the user, before any context is applied.

    Attributes:
        types: Its act types, in order. The subtype of `canthelp.no_connection` and the like is kept.
            A `deny()` that names nothing is a plain no, and so is `negate`.
        pairs: (act type, slot, value) for each pair with a value.
        requests: The slots that it asks for.
        spellings: How it wrote each name that folding changed.
        context: What it leaves for the answer to refer to.
    """

    types: tuple[str, ...]
    pairs: tuple[tuple[str, str, str], ...]
    requests: tuple[str, ...]
    spellings: dict[str, str]
    context: Context


class Said(NamedTuple):
    """What one user hypothesis says in its context.

    Attributes:
        sets: The value that it gives each slot, by an inform or by affirming a confirmation.
        denies: The pairs that it denies, or negates when they were put up for confirmation.
        checks: The pairs that it asks the system to confirm, which sets nothing.
        method: Its DSTC2 search method, `none` if it shows none.
    """

    utterance: Utterance
    sets: dict[str, str]
    denies: tuple[Pair, ...]
    checks: tuple[Pair, ...]
    method: str


@lru_cache(CACHED_TEXTS)
def read_utterance(text: str) -> Utterance:
    acts = parse_acts(text)
    pairs, requests, confirmed = [], [], []
    spellings: dict[str, str] = {}
    context_slot = None
    for act_type, written_pairs in acts:
        for written_slot, written_value in written_pairs:
            if act_type == "request" and written_value is not None and fold(written_slot) == "slot":
                written_slot, written_value = written_value, None
            slot = _folded(written_slot, spellings)
            if act_type == "request":
                requests.append(slot)
            elif written_value is not None and (value := _folded(written_value, spellings)):
                pairs.append((act_type, slot, value))
                if act_type == "expl-conf":
                    confirmed.append((slot, value))
            if act_type in ("request", "select", "expl-conf"):
                context_slot = slot
    context = Context(context_slot, confirmed[0] if len(set(confirmed)) == 1 else None)
    types = tuple(["negate" if act == ("deny", ()) else act.type for act in acts])
    return Utterance(types, tuple(pairs), tuple(requests), spellings, context)


@lru_cache(CACHED_TEXTS)
def interpret(hypothesis: str, context: Context) -> Said:
    """What `hypothesis` says after a system turn that left `context`."""
    utterance = read_utterance(hypothesis)
    sets, denies, checks = {}, [], []
    for act_type, slot, value in utterance.pairs:
        named = context.slot if slot == THIS else slot
        if named is None:
            continue
        if act_type == "inform":
            sets[named] = value
        elif act_type == "deny":
            denies.append((named, value))
        elif act_type == "confirm":
            checks.append((named, value))
    if context.confirmed:
        slot, value = context.confirmed
        if "affirm" in utterance.types and (slot not in sets or _affirms_last(hypothesis, slot, context)):
            sets[slot] = value
        if "negate" in utterance.types and context.confirmed not in denies:
            denies.append(context.confirmed)
    return Said(utterance, sets, tuple(denies), tuple(checks), search_method(utterance.types, utterance.pairs))


def _affirms_last(hypothesis: str, slot: str, context: Context) -> bool:
    """Among acts on the same slot the later wins."""
    names = (slot, THIS) if context.slot == slot else (slot,)
    for act in reversed(parse_acts(hypothesis)):
        if act.type == "affirm":
            return True
        if act.type == "inform" and any(fold(name) in names for name, _ in act.pairs):
            break
    return False


def _folded(name: str, spellings: dict[str, str]) -> str:
    folded = fold(name)
    if folded != name and folded != DONTCARE:
        spellings.setdefault(folded, tidy(name))
    return folded
