"""The interface that every tracker, learned or not, gives a live system."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

import msgspec
from msgspec.structs import replace

from jaxdst.corpora.dstc2 import turn_from_log
from jaxdst.corpora.plain import TURN_KEYS, turn_from_plain
from jaxdst.dialog.acts import THIS, fold
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.intake import admit, admit_dialogs
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_DIALOG_BYTES
from jaxdst.prior import Prior, Value, only_value, slot_prior
from jaxdst.saved_state import STATE_FORMAT, Envelope, SavedBelief, SavedState, damaged

DEFAULT_MAX_SLOTS = 16


class _Primed(msgspec.Struct, frozen=True, gc=False, kw_only=True):
    prior: SavedBelief | None = None
    """What a `restart` goes back to."""


class State(_Primed, frozen=True, gc=False):
    """One conversation so far. Immutable. `owner` names the model and the slots that it belongs to."""

    owner: str


StateT = TypeVar("StateT", bound=State)


class Tracker(ABC, Generic[StateT]):
    """Holds no conversation itself, so one tracker serves any number of them, from any thread.

    Attributes:
        ontology: The slots to track, or None to take them from the turns.
        max_slots: Without an ontology, how many goal slots (and as many requested slots) a conversation may use.
        uses_asr: Whether the tracker reads `Turn.asr`.
    """

    uses_asr = False

    def __init__(self, kind: str, ontology: Ontology | None, max_slots: int, model: str | None = None) -> None:
        if ontology is not None and ontology.multivalued:
            raise JaxdstError(
                f"{ontology.multivalued[0]!r:.60} holds several values; make the tracker with jaxdst.load"
            )
        self._kind = kind
        self.ontology = self._spelled_by = ontology
        self.max_slots = max_slots
        slots = [list(ontology.slots), list(ontology.requests)] if ontology else max_slots
        self._owner = f"{model or kind} {msgspec.json.encode(slots).decode()}"

    def init(self, prior: Prior | None = None) -> StateT:
        """The state before the first turn.

        Args:
            prior: What is likely in this call, as `{"branch": {"north": 0.7}}`, or `{"branch": "north"}` for 0.6.
                It is the belief that the first turn updates, and that a `restart` goes back to.
        """
        if prior is None:
            return self._first()
        if not isinstance(prior, Mapping):
            raise JaxdstError(f'a prior is a dict, such as {{"branch": "north"}}, not {type(prior).__name__}')
        for slot in prior:
            self._check_slot(slot)
        if len(set(map(fold, prior))) < len(prior):
            raise JaxdstError("two of the prior's slots differ only in case or spacing")
        slots = [each for slot, given in prior.items() if (each := slot_prior(slot, given, self.ontology)).values]
        return self._start(SavedBelief(slots, [], []) if slots else None)

    def step(self, state: StateT, turn: Turn | Mapping[str, Any]) -> tuple[StateT, Belief]:
        """Takes in one turn: a `Turn`, or as a dict a turn of a plain file or of a DSTC2 log."""
        self._check_owner(state)
        if not isinstance(turn, Turn):
            turn = _read_turn(turn, self.uses_asr)
        turn = admit(turn, self._spelled_by, self.uses_asr)
        after = self._step(self._start(state.prior) if turn.restart else state, turn)
        return after if state.prior is None else _keeping_prior(state, after)

    def set(self, state: StateT, slot: str, value: Value | Collection[Value]) -> tuple[StateT, Belief]:
        """Makes one slot certain, as after a button press. Later turns can still change it.

        A slot with several values gets exactly those that are given, one or a list.
        """
        text = only_value(slot, value)
        self._check_owner(state)
        self._check_slot(slot)
        key = self._spelled_by.keyed(slot, text) if self._spelled_by else text
        return _keeping_prior(state, self._assign(state, slot, key))

    def clear(self, state: StateT, slot: str) -> tuple[StateT, Belief]:
        """Makes one slot unsaid again."""
        self._check_owner(state)
        self._check_slot(slot)
        return _keeping_prior(state, self._assign(state, slot, None))

    def track(self, dialogs: Iterable[Dialog]) -> Iterator[Sequence[Belief]]:
        """Each dialog's beliefs, one a turn, as `step` would give them. Dialogs are read as they are needed."""
        for dialog in admit_dialogs(dialogs, self._spelled_by, self.uses_asr):
            state, beliefs = self._first(), []
            for index, turn in enumerate(dialog.turns):
                try:
                    state, belief = self._step(self._first() if turn.restart else state, turn)
                except JaxdstError as error:
                    raise JaxdstError(f"dialog {dialog.id}, turn {index}: {error}") from error
                beliefs.append(belief)
            yield beliefs

    def explain(self, state: StateT) -> list[str]:
        """Lines that show what a state holds beyond its belief, such as its partitions and histories."""
        self._check_owner(state)
        return []

    def save_state(self, state: StateT) -> bytes:
        """The state as JSON, for `restore_state` in this or another process."""
        self._check_owner(state)
        belief, memory = self._belief_and_memory(state)
        raw = msgspec.Raw(msgspec.json.encode(memory))
        saved = SavedState(STATE_FORMAT, self._kind, self._owner, SavedBelief.of(belief), raw, state.prior)
        return msgspec.json.encode(saved)

    def restore_state(self, saved: bytes | str) -> StateT:
        """Reads what `save_state` wrote. Under the same model and slots, the conversation goes on exactly.

        Under another model of the same tracker, or other slots, it keeps its beliefs and starts its memory afresh.
        """
        if not isinstance(saved, bytes | bytearray | memoryview | str):
            raise JaxdstError(f"expected the bytes from save_state(), or their text, not {type(saved).__name__}")
        if len(saved) > MAX_DIALOG_BYTES:
            raise JaxdstError(f"a saved state of {len(saved):,} bytes is over the limit of {MAX_DIALOG_BYTES:,}")
        try:
            envelope = msgspec.json.decode(saved, type=Envelope)
            if envelope.format > STATE_FORMAT:
                raise JaxdstError(f"the saved state has format {envelope.format}; upgrade jaxdst to read it")
            if envelope.format == 1:
                return self._restore_format1(envelope.owner, envelope.state)
            state = msgspec.json.decode(saved, type=SavedState)
            self._check_kind(state.tracker)
            state.belief.checked()
            return replace(self._restore(state), prior=state.prior and self._tracked_part(state.prior.checked()))
        except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
            raise damaged(error) from error

    @abstractmethod
    def _first(self) -> StateT:
        """The state in which nothing has been said."""

    @abstractmethod
    def _resume(self, saved: SavedBelief) -> StateT:
        """A state with this belief, and the memory of a conversation that has not begun."""

    @abstractmethod
    def _belief_and_memory(self, state: StateT) -> tuple[Belief, Any]:
        """What a state believes, however unlikely, and as plain data whatever else `_restore` needs."""

    @abstractmethod
    def _restore(self, saved: SavedState) -> StateT: ...

    @abstractmethod
    def _restore_format1(self, owner: str, state: msgspec.Raw) -> StateT: ...

    @abstractmethod
    def _step(self, state: StateT, turn: Turn) -> tuple[StateT, Belief]: ...

    @abstractmethod
    def _assign(self, state: StateT, slot: str, value: str | None) -> tuple[StateT, Belief]: ...

    def _start(self, prior: SavedBelief | None) -> StateT:
        return self._first() if prior is None else replace(self._resume(prior), prior=prior)

    def _tracked_part(self, prior: SavedBelief) -> SavedBelief:
        return replace(
            prior, slots=[slot for slot in prior.slots if not self.ontology or fold(slot.name) in self.ontology.slots]
        )

    def _check_kind(self, kind: str) -> None:
        if kind != self._kind:
            raise JaxdstError(f"the saved state is from another tracker: {kind!r:.40}, not {self._kind!r}")

    def _check_owner(self, state: State) -> None:
        if not isinstance(state, State):
            raise JaxdstError(f"expected a state from init() or step(), not {type(state).__name__}")
        if state.owner != self._owner:
            raise JaxdstError(
                "the state belongs to another model, or to the same model loaded with other slots; "
                "move it with that tracker's save_state and this one's restore_state"
            )

    def _check_slot(self, slot: str) -> None:
        if not isinstance(slot, str) or fold(slot) in ("", THIS):
            raise JaxdstError(f"{slot!r} is not a slot name")
        if self.ontology and fold(slot) not in self.ontology.slots:
            raise JaxdstError(f"{slot!r} is not one of the tracker's slots: {', '.join(self.ontology.informable)}")


def _read_turn(given: Mapping[str, Any], asr: bool) -> Turn:
    if not isinstance(given, Mapping) or "input" in given:
        return turn_from_log(given, asr)
    if not TURN_KEYS.isdisjoint(given):
        return turn_from_plain(given, asr)
    if "output" in given:
        return turn_from_log(given, asr)
    raise JaxdstError(f'{given!r:.80} is not a turn; slots and values go in "user", as in {{"user": {{"day": "mon"}}}}')


def _keeping_prior(before: StateT, after: tuple[StateT, Belief]) -> tuple[StateT, Belief]:
    return replace(after[0], prior=before.prior), after[1]
