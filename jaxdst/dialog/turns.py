"""Turns, labels and dialogs, whichever corpus or bot they come from."""

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import force_setattr

from jaxdst.dialog.acts import parse_acts
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_ACT_CHARACTERS, MAX_HYPOTHESES

NBest = Sequence[tuple[str, float]]
_ROUNDED_ONE = 1.001


class Turn(Struct, frozen=True, gc=False):
    """What the system did, and what it then heard.

    Attributes:
        system: The system's acts, such as `"request(food)"`.
        user: The SLU N-best list of (acts, probability), in the order given. A lone act string has probability 1.
        asr: The recogniser's N-best list of (words, probability). Only models trained with `use_asr` read it.
        restart: Forget the dialog so far before taking this turn.
    """

    system: str = ""
    user: NBest = ()
    asr: NBest = ()
    restart: bool = False

    if TYPE_CHECKING:

        def __init__(
            self, system: str = "", user: NBest | str = (), asr: NBest | str = (), restart: bool = False
        ) -> None: ...

    def __post_init__(self) -> None:
        if not isinstance(self.system, str):
            raise JaxdstError(f"the system's acts must be one act string, not {type(self.system).__name__}")
        parse_acts(self.system)
        force_setattr(self, "user", _checked(self.user, "SLU", parse_acts))
        if self.asr != ():
            force_setattr(self, "asr", _checked(self.asr, "ASR", _check_words))


class Label(Struct, frozen=True, gc=False):
    """The truth after one turn.

    Attributes:
        goal: Each slot's acceptable values. A slot that is absent has not been said.
        requested: The slots that the user is asking for, or None if that is not labelled.
        method: How the user is searching, or None if that is not labelled.
        acts: What the user really said, as an act string, if known.
        judged: Set where labels are verdicts on the values that came up, as in DSTC1: the slots with any verdict so
            far. A slot absent from `goal` may then have been said and never heard.
        mentioned: With `judged`: the slots that this turn puts on DSTC1's schedule 2.
    """

    goal: Mapping[str, tuple[str, ...]]
    requested: tuple[str, ...] | None = None
    method: str | None = None
    acts: str | None = None
    judged: frozenset[str] | None = None
    mentioned: frozenset[str] | None = None


class Dialog(Struct, frozen=True, gc=False):
    """A conversation. `labels`, if any, runs parallel to `turns`, with None for a turn that has no label."""

    id: str
    turns: Sequence[Turn]
    labels: Sequence[Label | None] | None = None

    def __post_init__(self) -> None:
        if self.labels is not None and len(self.labels) != len(self.turns):
            raise JaxdstError(f"dialog {self.id} has {len(self.turns)} turns but {len(self.labels)} labels")


def _checked(hypotheses: NBest | str, kind: str, check_text: Callable[[str], object]) -> NBest:
    if isinstance(hypotheses, str):
        hypotheses = ((hypotheses, 1.0),)
    try:
        pairs = tuple([(text, score) for text, score in hypotheses])
    except (TypeError, ValueError):
        raise JaxdstError(f"the {kind} list must hold (text, probability) pairs") from None
    if len(pairs) > MAX_HYPOTHESES:
        raise JaxdstError(f"{len(pairs):,} {kind} hypotheses are over the limit of {MAX_HYPOTHESES:,} a turn")
    plain = True
    for text, score in pairs:
        if not isinstance(text, str):
            raise JaxdstError(f"the {kind} list must hold (text, probability) pairs")
        check_text(text)
        if type(score) is not float or not 0.0 <= score <= _ROUNDED_ONE:
            plain = False
    return pairs if plain else tuple([(text, _probability(text, score, kind)) for text, score in pairs])


def _probability(text: str, score: object, kind: str) -> float:
    if isinstance(score, bool) or not isinstance(score, Real):
        cause = "is not a number"
    elif score < 0 and score != -math.inf:
        cause = "is negative; if these are log scores, give their exponentials"
    elif score != score or abs(score) == math.inf:
        cause = "is not finite; if these are log scores, give their exponentials"
    elif not score <= _ROUNDED_ONE:
        cause = "is over 1; scores are probabilities"
    else:
        return float(score)
    raise JaxdstError(f"the score {score!r:.30} of {kind} hypothesis {text[:60]!r} {cause}")


def _check_words(text: str) -> None:
    if len(text) > MAX_ACT_CHARACTERS:
        raise JaxdstError(f"an ASR hypothesis of {len(text):,} characters is over the limit of {MAX_ACT_CHARACTERS:,}")
