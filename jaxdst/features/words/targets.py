"""What words can be evidence for, and the stored weights of the regressions that read them."""

from enum import IntEnum
from typing import Literal, NamedTuple

from msgspec import Struct

from jaxdst.dialog.acts import DONTCARE, THIS


class Target(NamedTuple):
    """Something that a user may have said. `name` is an act type, a method or a slot.

    A `slot` is said when it is given any value, and a `value` is that of the slot.
    """

    kind: Literal["value", "slot", "request", "act", "method"]
    name: str
    value: str = ""


class WordEvidence(IntEnum):
    """How the words point to a value or a request.

    They may spell it out, which is totalled by the sentences' probabilities and by their flat ones; or do so only
    inside a longer one. `NGRAMS` is the probability that the regressions give it.
    """

    SPELLED = 0
    SPELLED_FLAT = 1
    INSIDE = 2
    NGRAMS = 3


class NgramWeights(Struct, frozen=True, omit_defaults=True):
    """One logistic regression for each of the `targets`.

    Attributes:
        counts: How many training turns each target came up in.
        weights: For each n-gram feature, what it adds to the log odds of each target, by the target's index.
    """

    targets: tuple[Target, ...] = ()
    counts: tuple[float, ...] = ()
    weights: dict[str, dict[int, float]] = {}


def value_target(slot: str, value: str, asked: str | None) -> Target:
    """Not minding about the slot that was `asked` sounds the same for every slot, so they share a target."""
    return Target("value", THIS if (slot, value) == (asked, DONTCARE) else slot, value)
