"""Users' text and figures, made fit to show."""

import html
import math

from jaxdst.dialog.printing import printable as printable


def escaped(text: str) -> str:
    """`text` for HTML or SVG, as content or as a quoted attribute."""
    return html.escape(printable(text))


def figure(value: float, form: str = ".3f") -> str:
    return "-" if math.isnan(value) else format(value, form)
