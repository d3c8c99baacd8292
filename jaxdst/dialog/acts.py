"""Dialog acts and their text form, such as `affirm()|inform(food=thai, name="a, b")|request(phone)`."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, NoReturn
from unicodedata import normalize

from jaxdst.errors import ActSyntaxError
from jaxdst.limits import MAX_ACT_CHARACTERS

DONTCARE = "dontcare"
THIS = "this"
CACHED_TEXTS = 8192
"""Systems repeat themselves, so work on an act string is remembered, for this many strings."""


class Act(NamedTuple):
    """An act type with its slots. A slot named without a value, as in a request, has None."""

    type: str
    pairs: tuple[tuple[str, str | None], ...] = ()


class Excluded(str):
    """A value written after `!=`. A `Turn` rewrites these as denials."""

    __slots__ = ()


_BARE = r"""[^\s"(),=|](?:[^"(),=|]*[^\s"(),=|])?"""
_SINGLE_QUOTED = r"'[^']*+'(?=\s*+(?:[,=)]|!=))"
_TEXT = rf'"(?:[^"\\]|\\.)*+"|{_SINGLE_QUOTED}|{_BARE}'
_TYPE = r"\w[\w.\-]*+"
_ACT_START = re.compile(rf"\s*+({_TYPE})\s*+(\(\s*+)?")
_PAIR = re.compile(rf"(?P<slot>{_TEXT})(?!(?<=!)=)\s*+(?:(?P<operator>!?=)\s*+(?P<value>{_TEXT})\s*+)?(?:,\s*+|(?=\)))")
_ANY_WILL_DO = re.compile(rf"""=\s*+(["']?){DONTCARE}\1\s*+(?:,\s*+|(?=\)))""", re.IGNORECASE)
_SEPARATOR = re.compile(r"\s*+(?:[|&,;]|\Z)|(?<=\))")
_is_bare = re.compile(_BARE).fullmatch
_is_type = re.compile(_TYPE).fullmatch
_is_decimal = re.compile(r"-?(?:0|[1-9][0-9]*+)\.[0-9]++").fullmatch


@lru_cache(CACHED_TEXTS)
def parse_acts(text: str) -> tuple[Act, ...]:
    """Reads an act string. Slots and values keep their spelling; act types become lower case."""
    if len(text) > MAX_ACT_CHARACTERS:
        raise ActSyntaxError(f"an act string of {len(text):,} characters is over the limit of {MAX_ACT_CHARACTERS:,}")
    acts, at, end = [], 0, len(text.rstrip())
    while at < end:
        start = _ACT_START.match(text, at) or _fail(text, at, "an act type, as in inform(food=thai)")
        act_type, at = start[1].lower(), start.end()
        pairs: list[tuple[str, str | None]] = []
        if start[2]:
            while not text.startswith(")", at):
                if slotless := _ANY_WILL_DO.match(text, at):  # CUED's inform(=dontcare)
                    pairs.append((THIS, DONTCARE))
                    at = slotless.end()
                    continue
                pair = _PAIR.match(text, at) or _fail(
                    text, at, 'slot or slot=value, then "," or ")"; a value holding , ( ) = | or " needs double quotes'
                )
                pairs.append(_read_pair(text, pair, act_type, pairs))
                at = pair.end()
            at += 1
        acts.append(Act(act_type, tuple(pairs)))
        at = (_SEPARATOR.match(text, at) or _fail(text, at, '"(" after an act type, or "|" between acts')).end()
    return tuple(acts)


def format_acts(acts: Iterable[Act]) -> str:
    """The act string that `parse_acts` reads back as `acts`."""
    return "|".join([_format_act(act) for act in acts])


def fold(name: str) -> str:
    """The form in which slots and values are compared: case, spacing, Unicode form and zeros as in 9.50 aside."""
    if not name.isascii():
        # Unicode's compatibility caseless match (D146), recomposed. It comes first, as it can give spaces and digits.
        name = normalize("NFKC", normalize("NFKD", normalize("NFD", name).casefold()).casefold())
    spaced = " ".join(name.split())
    if "." in spaced and _is_decimal(spaced):
        number = spaced.rstrip("0").removesuffix(".")
        return "0" if number == "-0" else number
    return spaced.lower() if spaced.isascii() else spaced


def fold_case(name: str) -> str:
    """Less than `fold`: names that are equal in this form are one name, even if an ontology lists both."""
    return normalize("NFC", normalize("NFD", " ".join(name.split())).casefold())


def tidy(name: str) -> str:
    """The form in which a name from outside the ontology is reported: it keeps its case."""
    return normalize("NFC", " ".join(name.split()))


def _read_pair(
    text: str, pair: re.Match[str], act_type: str, before: Sequence[tuple[str, str | None]]
) -> tuple[str, str | None]:
    slot, value = _unquote(text, pair, "slot"), pair["value"] and _unquote(text, pair, "value")
    if slot == pair["slot"] and _looks_compared(act_type, slot, value):
        _fail(text, pair.start(), "slot=value, as a goal holds no range; a slot holding < or > needs double quotes")
    if value is None and pair["slot"][0] != '"' and _looks_mistyped(act_type, slot, before):
        _fail(text, pair.start(), "slot=value; a value holding a comma, or a slot without a value, needs double quotes")
    return slot, Excluded(value) if pair["operator"] == "!=" else value


def _format_act(act: Act) -> str:
    act_type = act.type.strip()
    if not _is_type(act_type):
        raise ActSyntaxError(f"{act.type[:60]!r} is not an act type: use letters, digits, '_', '-' and '.'")
    pairs = []
    for index, (slot, value) in enumerate(act.pairs):
        needs_quotes = slot.endswith("!") or _looks_compared(act_type.lower(), slot, value)
        if value is None and _looks_mistyped(act_type.lower(), slot, act.pairs[max(0, index - 1) : index]):
            needs_quotes = True
        written = json.dumps(slot, ensure_ascii=False) if needs_quotes else _quote(slot)
        operator = "!=" if isinstance(value, Excluded) else "="
        pairs.append(written if value is None else f"{written}{operator}{_quote(value)}")
    return f"{act_type}({', '.join(pairs)})"


def _looks_mistyped(act_type: str, lone_slot: str, before: Sequence[tuple[str, str | None]]) -> bool:
    """`inform(addr=1 main st, leeds)` and `inform(food:thai)` would otherwise read as slots without values."""
    return act_type != "request" and (":" in lone_slot or (bool(before) and before[-1][1] is not None))


def _looks_compared(act_type: str, slot: str, value: str | None) -> bool:
    """`inform(price<=30)` and `inform(stars>3)` would otherwise read as the slots `price<` and `stars>3`."""
    return act_type != "request" and ("<" in slot or ">" in slot) if value is None else slot.endswith(("<", ">"))


def _quote(name: str) -> str:
    return name if _is_bare(name) and name.isprintable() and name[0] != "'" else json.dumps(name, ensure_ascii=False)


def _unquote(text: str, pair: re.Match[str], group: str) -> str:
    name = pair[group]
    if name[0] != '"':
        # People quote as Python does, too. Apostrophes inside a name stay.
        return name[1:-1] if len(name) > 1 and name[0] == name[-1] == "'" and "'" not in name[1:-1] else name
    try:
        unquoted: str = json.loads(name, strict=False)
        unquoted.encode()
    except ValueError:
        _fail(text, pair.start(group), "a quoted text with JSON's escapes")
    return unquoted


def _fail(text: str, at: int, expected: str) -> NoReturn:
    shown = text if len(text) <= 80 else text[max(0, at - 30) : at + 50]
    raise ActSyntaxError(f"cannot read the acts {shown!r} at character {at + 1}: expected {expected}")
