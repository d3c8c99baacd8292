"""Turns, labels and dialogs, whichever corpus or bot they come from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from numbers import Real
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import force_setattr

from jaxdst.dialog.dialects import system_acts, user_acts
from jaxdst.dialog.nbest import Hypotheses, read_acts, read_nbest
from jaxdst.dialog.nbest import NBest as NBest
from jaxdst.dialog.ontology import value_text
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_ACT_CHARACTERS


class _NoSlu(tuple[tuple[str, float], ...]):
    """An empty list that tells "no SLU was run" from "the SLU heard nothing", wherever it is copied to."""

    __slots__ = ()


class Turn(Struct, frozen=True, gc=False):
    """What the system did, and what it then heard. Acts in other toolkits' forms are rewritten to DSTC2's.

    Each N-best list may be given as (text, probability) or (text, log score) pairs, as texts from the best down, or as
    one text. It is held as (text, probability) pairs, in the order given. In place of an act string, `user` takes a
    dict of slots and values, or a Pydantic model.

    Attributes:
        system: The system's acts, such as `"request(food)"`.
        user: The SLU's list of act strings. Leave it out if there is no SLU; it is empty if the SLU heard nothing.
        asr: The recogniser's list of words. Only models trained with `use_asr` read it.
        restart: Forget the dialog so far before taking this turn.
        binding_offers: Whether a yes makes the system's `offer` the goal. If not, an offer only describes an item.
    """

    system: str = ""
    user: NBest = None  # type: ignore[assignment]
    asr: NBest = ()
    restart: bool = False
    binding_offers: bool = True

    if TYPE_CHECKING:

        def __init__(
            self,
            system: str = "",
            user: Hypotheses | None = None,
            asr: Hypotheses | None = (),
            restart: bool = False,
            binding_offers: bool = True,
        ) -> None: ...

    def __post_init__(self) -> None:
        if not isinstance(self.system, str):
            raise JaxdstError(f"the system's acts must be one act string, not {type(self.system).__name__}")
        force_setattr(self, "system", system_acts(self.system))
        if type(self.asr) is not tuple or self.asr:
            force_setattr(self, "asr", () if self.asr is None else read_nbest(self.asr, "ASR", _checked_words))
        if self.user is None or type(self.user) is _NoSlu:
            force_setattr(self, "user", _NoSlu() if self.has_words else ())
        else:
            force_setattr(self, "user", read_nbest(self.user, "SLU", read_acts))

    @property
    def has_words(self) -> bool:
        return any(text.strip() for text, _ in self.asr)

    @property
    def words_only(self) -> bool:
        """Whether the turn has words, and `user` was left out rather than empty."""
        return type(self.user) is _NoSlu


class Label(Struct, frozen=True, gc=False):
    """The truth after one turn. It takes values as a plain file does: a text, a number or a list of them.

    Attributes:
        goal: Each slot's acceptable values or, for one that holds several, all that are wanted. A slot that is absent
            has not been said.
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
        if self.acts is not None:
            if not isinstance(self.acts, str):
                raise JaxdstError(f"a label's acts must be one act string, not {self.acts!r:.60}")
            force_setattr(self, "acts", user_acts(self.acts))


class Dialog(Struct, frozen=True, gc=False):
    """A conversation. `labels`, if any, runs parallel to `turns`, with None for a turn that has no label.

    A dict stands for a `Label`: it is the goal, or it has the label's fields, as in `{"goal": {...}, "method": ...}`.
    """

    id: str
    turns: Sequence[Turn]
    labels: Sequence[Label | None] | None = None

    if TYPE_CHECKING:

        def __init__(
            self, id: str | int, turns: Iterable[Turn], labels: Iterable[Label | Mapping[str, Any] | None] | None = None
        ) -> None: ...

    def __post_init__(self) -> None:
        if not isinstance(self.id, str):
            force_setattr(self, "id", value_text(self.id))
        if not isinstance(self.turns, list | tuple):
            force_setattr(self, "turns", _listed(self.turns, self.id, "turns"))
        if not all(issubclass(kind, Turn) for kind in set(map(type, self.turns))):
            raise JaxdstError(f"dialog {self.id}: each of its turns must be a Turn")
        if self.labels is None:
            return
        if not isinstance(self.labels, list | tuple):
            force_setattr(self, "labels", _listed(self.labels, self.id, "labels"))
        if len(self.labels) != len(self.turns):
            raise JaxdstError(f"dialog {self.id} has {len(self.turns)} turns but {len(self.labels)} labels")
        if not set(map(type, self.labels)) <= {Label, type(None)}:
            force_setattr(self, "labels", [_as_label(label, self.id, at) for at, label in enumerate(self.labels)])


def _listed(items: object, dialog_id: str, name: str) -> list[Any]:
    """A generator can be gone through only once."""
    if not isinstance(items, Iterable) or isinstance(items, str | Mapping):
        raise JaxdstError(f"dialog {dialog_id}: its {name} must be a list, not {type(items).__name__}")
    return list(items)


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
    for value in written if isinstance(written, (tuple, list, Set, Iterator)) else (written,):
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


def _checked_words(text: str) -> str:
    if len(text) > MAX_ACT_CHARACTERS:
        raise JaxdstError(f"an ASR hypothesis of {len(text):,} characters is over the limit of {MAX_ACT_CHARACTERS:,}")
    return text
