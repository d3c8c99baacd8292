"""Users' text, made safe to print."""

import re

# Control characters, line breaks, overrides of writing direction, and what XML or UTF-8 cannot hold.
_UNSHOWABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """`text` on one line, with nothing that a terminal would act on."""
    return _UNSHOWABLE.sub(lambda match: ascii(match[0])[1:-1], text)
