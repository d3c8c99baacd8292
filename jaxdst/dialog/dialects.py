"""Acts as other toolkits write them (CUED and PyDial, MultiWOZ and ConvLab), in the DSTC2 acts that trackers know."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from jaxdst.dialog.acts import CACHED_TEXTS, Act, Excluded, fold, format_acts, parse_acts
from jaxdst.errors import ActSyntaxError

Pairs = Sequence[tuple[str, str | None]]

MULTIWOZ_DOMAINS = frozenset({"attraction", "bus", "hospital", "hotel", "police", "restaurant", "taxi", "train"})
GESTURES = frozenset(
    {"ack", "affirm", "bye", "canthear", "hello", "help", "negate", "repeat", "reqalts", "reqmore", "restart"}
    | {"silence", "thankyou"}
)
"""The user's act types that say nothing of a slot. In CUED's scheme the pairs that they carry are informed."""
VALUE_TYPES = frozenset({"inform", "deny", "confirm"})
"""The user's act types whose values trackers read."""

_OTHER_TYPES = frozenset({"request", "null", "goback", "nextbus", "prevbus", "tellchoices"})
_DOMAIN_TYPES = {
    "inform": "inform",
    "request": "request",
    "select": "select",
    "recommend": "offer",
    "nooffer": "canthelp",
    "offerbook": "inform",
    "offerbooked": "inform",
}
_GENERAL_TYPES = {
    "general-bye": "bye",
    "general-greet": "hello",
    "general-reqmore": "reqmore",
    "general-thank": "thankyou",
}
_USER_TYPES = _GENERAL_TYPES | {"yes": "affirm", "no": "negate"}
_SYSTEM_TYPES = _GENERAL_TYPES | {
    "expl_conf": "expl-conf",
    "impl_conf": "impl-conf",
    "expl-confirm": "expl-conf",
    "impl-confirm": "impl-conf",
    "confirm_domain": "confirm-domain",
}


@lru_cache(CACHED_TEXTS)
def user_acts(text: str) -> str:
    """A user's act string in the acts that trackers know. One that is so already is left as it was written."""
    try:
        return text if is_words(text) else _rewritten(text, _USER_TYPES, _by_user)
    except ActSyntaxError as error:
        if "(" in text or "=" in text:
            raise
        raise ActSyntaxError(f'{error}; if these are the user\'s words, they go in "asr"') from None


@lru_cache(CACHED_TEXTS)
def system_acts(text: str) -> str:
    """The same for the system's."""
    return _rewritten(text, _SYSTEM_TYPES, _by_system)


def is_words(hypothesis: str) -> bool:
    """Words such as `large` or `no, large` parse as act types, but as unknown ones, and have no parentheses."""
    if "(" in hypothesis:
        return False
    types = {act.type for act in parse_acts(hypothesis)}
    return bool(types.difference(GESTURES, VALUE_TYPES, _OTHER_TYPES, _USER_TYPES))


def _rewritten(text: str, types: dict[str, str], read: Callable[[Act], Iterator[Act]]) -> str:
    written = parse_acts(text)
    renamed = [_without_domain(Act(types.get(act.type, act.type), act.pairs), act.type) for act in written]
    acts = tuple([each for act in renamed for each in read(act)])
    return text if acts == written else format_acts(acts)


def _without_domain(act: Act, written_type: str) -> Act:
    """`Hotel-Inform(Area=east)` is `inform(hotel-area=east)`: domains share slot names, but not their values."""
    domain, _, intent = written_type.partition("-")
    if written_type in _GENERAL_TYPES:
        return Act(act.type)
    if domain not in MULTIWOZ_DOMAINS or intent not in _DOMAIN_TYPES:
        return act
    pairs = [
        (f"{domain}-{fold(slot).removeprefix(f'{domain}-')}", None if intent == "request" else value)
        for slot, value in act.pairs
        if fold(slot) != "none" and (intent == "request" or fold(value or "") not in ("none", "?"))
    ]
    return Act(_DOMAIN_TYPES[intent], tuple(pairs))


def _by_user(act: Act) -> Iterator[Act]:
    plain, excluded = _split_excluded(act)
    if act.type in GESTURES or act.type == "request":
        asked, told = _split_told(act.type, plain)
        if asked or act.type != "request" or not (told or excluded):
            yield Act(act.type, asked)
        if told:
            yield Act("inform", told)
    elif excluded and act.type != "inform":
        raise _refusal(act, "has a != whose meaning is unclear; write deny(slot=value) or inform(slot=value)")
    elif plain or not excluded:
        yield Act(act.type, plain)
    yield from [Act("deny", (pair,)) for pair in excluded]


def _by_system(act: Act) -> Iterator[Act]:
    plain, excluded = _split_excluded(act)
    no_venue = [pair for pair in plain if (fold(pair[0]), fold(pair[1] or "")) == ("name", "none")]
    if act.type == "inform" and no_venue:
        yield Act("canthelp", tuple([pair for pair in plain if pair not in no_venue]))
        yield from [Act("canthelp.exception", (pair,)) for pair in excluded]
        return
    if excluded and act.type in ("confirm", "expl-conf", "select"):
        raise _refusal(act, "asks about a !=, to which yes and no cannot be applied; ask about slot=value")
    if act.type in ("request", "confreq"):
        asked, told = _split_told("request", plain)
        if told:
            yield Act("impl-conf", told)
        if asked or not told:
            yield Act("request", asked)
    elif act.type == "confirm" and any(value is not None for _, value in plain):
        yield Act("expl-conf", plain)
    else:
        yield Act(act.type, plain)
    yield from [Act("deny", (pair,)) for pair in excluded]


def _split_excluded(act: Act) -> tuple[tuple[tuple[str, str | None], ...], Pairs]:
    """The other pairs, and those written with `!=`."""
    plain = tuple([pair for pair in act.pairs if not isinstance(pair[1], Excluded)])
    return plain, [(slot, str(value)) for slot, value in act.pairs if isinstance(value, Excluded)]


def _split_told(act_type: str, pairs: Pairs) -> tuple[tuple[tuple[str, str | None], ...], ...]:
    """The slots that an act only names, and the pairs that it tells. `request(slot=a)` and `request(a=?)` name `a`."""
    named: list[tuple[str, str | None]] = []
    told: list[tuple[str, str | None]] = []
    for slot, value in pairs:
        if value is None or (act_type == "request" and fold(slot) == "slot"):
            named.append((slot, value))
        elif act_type == "request" and value.strip() in ("?", "", "UNK"):
            named.append((slot, None))
        else:
            told.append((slot, value))
    return tuple(named), tuple(told)


def _refusal(act: Act, cause: str) -> ActSyntaxError:
    return ActSyntaxError(f"the act {format_acts([act])!r:.80} {cause}")
