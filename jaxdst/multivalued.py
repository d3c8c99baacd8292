"""Any tracker, for an ontology whose slots may hold several values."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from msgspec import Raw
from msgspec.structs import replace

from jaxdst.dialog.acts import DONTCARE, fold
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.intake import admit_dialogs
from jaxdst.dialog.meaning import Pair
from jaxdst.dialog.multivalued import SOME, UNLISTED, Spares, Split, held
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.errors import JaxdstError
from jaxdst.prior import DEFAULT_WEIGHT, Prior, Value, check_listed, checked_value, slot_prior
from jaxdst.saved_state import SavedBelief, SavedState
from jaxdst.tracker import State, Tracker

_LIKELY = 0.5


def tracker_for(
    ontology: Ontology | None, make: Callable[[Ontology | None], Tracker[Any]], reads_denials: bool
) -> Tracker[Any]:
    """`make` gives a tracker of slots that hold one value."""
    if ontology is None or not ontology.multivalued:
        return make(ontology)
    split = Split(ontology, reads_denials=reads_denials)
    return MultivaluedTracker(make(split.ontology), split)


class MultivaluedTracker(Tracker[Any]):
    """Splits turns for the tracker inside, and joins its beliefs. The states are that tracker's own."""

    def __init__(self, inner: Tracker[Any], split: Split) -> None:
        super().__init__(inner._kind, split.ontology, inner.max_slots)
        self.ontology = self._spelled_by = split.whole
        self.uses_asr, self._owner = inner.uses_asr, inner._owner
        self._inner, self._split = inner, split
        self._has_spares = any(split.spare.values())

    def init(self, prior: Mapping[str, Any] | None = None) -> State:
        """A slot with several values takes a list of them, or their probabilities, which may total over 1."""
        return self._inner.init(self._split_prior(prior) if isinstance(prior, Mapping) else prior)

    def set(self, state: State, slot: str, value: Value | Collection[Value]) -> tuple[State, Belief]:
        self._check_slot(slot)
        if fold(slot) not in self._split.own:
            return super().set(state, slot, value)
        self._check_owner(state)
        new, belief = self._assign_all(state, slot, [self._key(slot, each) for each in _listed(value)])
        return replace(new, prior=state.prior), belief

    def track(self, dialogs: Iterable[Dialog]) -> Iterator[Sequence[Belief]]:
        if self._has_spares:  # Which spare slot a value takes depends on the beliefs so far.
            return super().track(dialogs)
        split = (self._split.dialog(dialog, {}) for dialog in admit_dialogs(dialogs, self.ontology, self.uses_asr))
        return ([*map(self._split.joined, beliefs)] for beliefs in self._inner.track(split))

    def explain(self, state: State) -> list[str]:
        return self._inner.explain(state)

    def save_state(self, state: State) -> bytes:
        return self._inner.save_state(state)

    def restore_state(self, saved: bytes | str) -> State:
        state = self._inner.restore_state(saved)
        belief, _ = self._inner._belief_and_memory(state)
        for slot in self._split.whole.multivalued:
            if belief.top(slot)[0] not in (None, DONTCARE, SOME, UNLISTED):
                raise JaxdstError(f"the saved state is from an ontology in which {slot!r:.60} holds one value")
        return state

    def _first(self) -> State:
        return self._inner._first()

    def _resume(self, saved: SavedBelief) -> State:
        return self._inner._resume(saved)

    def _belief_and_memory(self, state: State) -> tuple[Belief, Any]:
        belief, memory = self._inner._belief_and_memory(state)
        return self._split.joined(belief), memory

    def _restore(self, saved: SavedState) -> State:
        return self._inner._restore(saved)

    def _restore_format1(self, owner: str, state: Raw) -> State:
        return self._inner._restore_format1(owner, state)

    def _step(self, state: State, turn: Turn) -> tuple[State, Belief]:
        spares: Spares = {}
        if self._has_spares and (mentions := self._split.mentions(turn)):
            state, spares = self._with_room(state, mentions)
        state, belief = self._inner._step(state, self._split.turn(turn, spares))
        return state, self._split.joined(belief)

    def _assign(self, state: State, slot: str, value: str | None) -> tuple[State, Belief]:
        if fold(slot) in self._split.own:
            return self._assign_all(state, slot, [] if value is None else [value])
        state, belief = self._inner._assign(state, slot, value)
        return state, self._split.joined(belief)

    def _assign_all(self, state: State, slot: str, values: Sequence[str]) -> tuple[State, Belief]:
        assigned: dict[str, str | None] = dict.fromkeys(self._split.parts(fold(slot)))
        assigned[self._split.whole.slots[fold(slot)]] = SOME if values else None
        assigned.update(self._afresh(slot, values).values())
        for part, value in assigned.items():
            state, belief = self._inner._assign(state, part, value)
        return state, self._split.joined(belief)

    def _with_room(self, state: State, mentions: Mapping[Pair, float]) -> tuple[State, Spares]:
        """A new value takes the spare slot of the least likely one, unless that is likelier than it."""
        belief, _ = self._inner._belief_and_memory(state)
        spares, weights = {}, {}
        for slot, parts in self._split.spare.items():
            for part in parts:
                weights[part] = sum(held(belief, part).values())
                spares.update({pair: part for value in held(belief, part) if (pair := (slot, fold(value))) in mentions})
        for pair in sorted([pair for pair in mentions if pair not in spares], key=lambda pair: -mentions[pair]):
            free = [part for part in self._split.spare[pair[0]] if part not in spares.values()]
            weakest = min(free, key=weights.__getitem__, default=None)
            if weakest is not None and weights[weakest] <= min(mentions[pair], _LIKELY):
                spares[pair] = weakest
                if belief.slots.get(weakest):
                    state, _ = self._inner._assign(state, weakest, None)
            elif mentions[pair] > _LIKELY:
                raise self._split.no_room(pair[0])
        return state, spares

    def _afresh(self, slot: str, values: Sequence[str]) -> dict[str, Pair]:
        """The split form of each value that the application gives to a slot that holds nothing."""
        key = fold(slot)
        needy = dict.fromkeys((key, fold(value)) for value in values if self._split.needs_spare(key, fold(value)))
        spares, pairs = dict(zip(needy, self._split.spare[key], strict=False)), {}
        for value in values:
            check_listed(self._split.whole, slot, value)
            if (pair := self._split.pair(slot, value, spares)) is None:
                raise self._split.no_room(key)
            pairs[value] = pair
        return pairs

    def _split_prior(self, prior: Mapping[str, Any]) -> Prior:
        parts: dict[str, Any] = {}
        for slot, given in prior.items():
            self._check_slot(slot)
            if fold(slot) not in self._split.own:
                parts[slot] = given
                continue
            weights = given.items() if isinstance(given, Mapping) else [(v, DEFAULT_WEIGHT) for v in _listed(given)]
            priors = [slot_prior(slot, {checked_value(slot, v): p}, self.ontology) for v, p in weights]
            scores = {self._key(slot, v): p for each in priors for v, p in each.values}
            parts |= {part: {value: scores[key]} for key, (part, value) in self._afresh(slot, list(scores)).items()}
        return parts

    def _key(self, slot: str, value: object) -> str:
        return self._split.whole.keyed(slot, checked_value(slot, value))


def _listed(given: object) -> list[object]:
    return list(given) if isinstance(given, list | tuple | set | frozenset) else [given]
