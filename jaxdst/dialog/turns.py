"""Turns, labels and dialogs, whichever corpus or bot they come from."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from numbers import Real
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import force_setattr

from jaxdst.dialog.acts import CACHED_TEXTS, Act, format_acts, parse_acts
from jaxdst.dialog.ontology import value_text
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_ACT_CHARACTERS, MAX_HYPOTHESES

NBest = Sequence[tuple[str, float]]
_ROUNDED_ONE = 1.001
_HYPHENATED = ("expl-conf", "impl-conf", "confirm-domain")


class Turn(Struct, frozen=True, gc=False):
    """What the system did, and what it then heard.

    Attributes:
        system: The system's acts, such as `"request(food)"`. `confirm(a=b)` and `expl_conf` become `expl-conf`.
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
        if respelled := _respelled(self.system):
            force_setattr(self, "system", respelled)
        force_setattr(self, "user", _checked(self.user, "SLU", parse_acts))
        if self.asr != ():
            force_setattr(self, "asr", _checked(self.asr, "ASR", _check_words))


class Label(Struct, frozen=True, gc=False):
    """The truth after one turn. It takes values as a plain file does: a text, a number or a list of them.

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

    if TYPE_CHECKING:

        def __init__(
            self,
            goal: Mapping[str, object],
            requested: Sequence[str] | None = None,
            method: str | None = None,
            acts: str | None = None,
            judged: frozenset[str] | None = None,
            mentioned: frozenset[str] | None = None,
        ) -> None: ...

    def __post_init__(self) -> None:
        if not _is_normal(self.goal):
            force_setattr(self, "goal", _normal_goal(self.goal))
        if self.requested not in (None, ()):
            force_setattr(self, "requested", _texts(self.requested, "the requested slots"))
        if self.method is not None and not isinstance(self.method, str):
            raise JaxdstError(f"a label's method must be one text, not {self.method!r:.60}")


class Dialog(Struct, frozen=True, gc=False):
    """A conversation. `labels`, if any, runs parallel to `turns`, with None for a turn that has no label.

    A dict stands for a `Label`: it is the goal, or it has the label's fields, as in `{"goal": {...}, "method": ...}`.
    """

    id: str
    turns: Sequence[Turn]
    labels: Sequence[Label | None] | None = None

    if TYPE_CHECKING:

        def __init__(
            self, id: str | int, turns: Sequence[Turn], labels: Sequence[Label | Mapping[str, Any] | None] | None = None
        ) -> None: ...

    def __post_init__(self) -> None:
        if not isinstance(self.id, str):
            force_setattr(self, "id", value_text(self.id))
        if not all(issubclass(kind, Turn) for kind in set(map(type, self.turns))):
            raise JaxdstError(f"dialog {self.id}: each of its turns must be a Turn")
        if self.labels is None:
            return
        if len(self.labels) != len(self.turns):
            raise JaxdstError(f"dialog {self.id} has {len(self.turns)} turns but {len(self.labels)} labels")
        if not set(map(type, self.labels)) <= {Label, type(None)}:
            force_setattr(self, "labels", [_as_label(label, self.id, at) for at, label in enumerate(self.labels)])


@lru_cache(CACHED_TEXTS)
def _respelled(system: str) -> str | None:
    """The system's acts in the types that trackers know, or None if they are so already."""
    written = parse_acts(system)
    acts = tuple([Act(_system_type(act), act.pairs) for act in written])
    return None if acts == written else format_acts(acts)


def _system_type(act: Act) -> str:
    if act.type == "confirm" and any(value is not None for _, value in act.pairs):
        return "expl-conf"
    hyphenated = act.type.replace("_", "-")
    return hyphenated if hyphenated in _HYPHENATED else act.type


def _is_normal(goal: object) -> bool:
    if type(goal) is not dict:
        return False
    for slot, values in goal.items():
        if type(values) is not tuple or not values or type(slot) is not str:
            return False
        for value in values:
            if type(value) is not str or not value.strip():
                return False
    return True


def _normal_goal(goal: object) -> dict[str, tuple[str, ...]]:
    if not isinstance(goal, Mapping):
        raise JaxdstError(f"a label's goal must map slots to values, not be {goal!r:.60}")
    return {str(slot): values for slot, written in goal.items() if (values := _texts(written, slot))}


def _texts(written: object, name: str) -> tuple[str, ...]:
    """One value or several, without those that are blank."""
    if type(written) is str:
        return (written,) if written.strip() else ()
    texts = []
    for value in written if isinstance(written, (tuple, list, set, frozenset)) else (written,):
        if not isinstance(value, (str, Real, type(None))):
            raise JaxdstError(f"the label of {name} must be a text, a number or a list of them, not {written!r:.60}")
        if value is not None and (text := value_text(value)).strip():  # type: ignore[arg-type]
            texts.append(text)
    return tuple(texts)


def _as_label(given: Any, dialog_id: str, turn: int) -> Label | None:
    if given is None or isinstance(given, Label):
        return given
    try:
        if not (isinstance(given, Mapping) and isinstance(given.get("goal"), Mapping)):
            return Label(given)
        if unknown := [key for key in given if key not in Label.__struct_fields__]:
            raise JaxdstError(f"a label has no field {unknown[0]!r:.40}")
        return Label(**given)
    except JaxdstError as error:
        raise JaxdstError(f"dialog {dialog_id}, turn {turn}: {error}") from error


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
