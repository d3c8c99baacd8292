"""Whether the words next to a value turn it down or ask for it. Neither Lex nor Rasa marks that."""

import re

from jaxdst.corpora.converters.hypotheses import Stance

_REACH = 80
"""How many characters either side of a value are read."""

_NEGATIONS = (
    r"(?<!why )not|(?:do|does|did|ca|wo|i would|(?:it|that) (?:is|was))n['\u2019]?t|cannot|never|neither|nor"
    r"|without|except|no more|no longer|hate|instead of|rather than|other than|any(?:thing|where| \w+) but"
    r"|nicht|kein\w{0,2}|(?:an)?statt|(?<!pourquoi )pas|au lieu d[eu]|en (?:vez|lugar) de|invece di|niet|geen"
)
# Only these may stand between a negation and its value, so that "I don't know, maybe blue" rejects nothing.
_LINKS = (
    r"want(?:ed)?|like|need|say|said|mean|meant|ask(?:ed)?|do|make|go(?:ing)?|be|really|even|too|very"
    r"|an?|the|any|that|to|from|in|on|at|for|with|by"
    r"|d(?:er|ie|as|en)|nach|von|[ai]m|l[ea]s?|el|de|du|en|à|une?|het"
)
_REQUESTS = r"i (?:said|meant?|want(?:ed)?|need|prefer)|i(?:['\u2019]d| would) (?:like|prefer)|make (?:it|that)|but"
_FILLERS = r"oh|ah|uh|um|erm?|hm+|well|sorry|actually|wait"

_rejects_next = re.compile(rf"\b(?:{_NEGATIONS})(?:\s+(?:{_LINKS}))*\s+\Z", re.IGNORECASE).search
_wants_next = re.compile(rf"\b(?:(?:no|nope)[,.!]|{_REQUESTS})(?:\s+(?:{_LINKS}))*\s+\Z", re.IGNORECASE).search
_no_next = re.compile(r"\bno(?:\s+extra)?\s+\Z", re.IGNORECASE).search
_opening_no_next = re.compile(rf"(?:\A|[.!?])\s*(?:(?:{_FILLERS}),?\s+|no\s+)*no\s+\Z", re.IGNORECASE).search
_rejects_last = re.compile(
    r"\s+(?:is|was)(?: wrong| incorrect|(?: not|n['\u2019]t) (?:right|correct|what i))\b", re.IGNORECASE
).match
_comments_on_last = re.compile(r"(?:\s+(?:is|was|does|wo)(?:n['\u2019]t)?|['\u2019]s)\b", re.IGNORECASE).match
is_alternative = re.compile(rf",?\s+(?:or|oder|ou)(?:\s+(?:{_LINKS}))*\s+", re.IGNORECASE).fullmatch
"""Whether the words between two values put both under one negation, as in "not green or blue"."""


def stance_of(text: str, start: int, stop: int, may_correct: bool) -> Stance:
    """What the words before and after the value at `text[start:stop]` show of it.

    Args:
        may_correct: Whether it could replace a value that the bot put up. A "no" that opens the sentence is then the
            answer to the bot, as in "no tuesday", and otherwise refuses the value, as in "no onion".
    """
    before, after = text[:start][-_REACH:], text[stop:][:_REACH]
    is_number = text[start:stop][:1].isdigit()  # As in "bus no 5"
    if _no_next(before) and not is_number and not (may_correct and _opening_no_next(before)):
        return "rejected"
    if _rejects_next(before) or _rejects_last(after):
        return "rejected"
    return "wanted" if _wants_next(before) and not _comments_on_last(after) else None
