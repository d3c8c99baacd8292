"""A trained model behind the tracker interface."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import msgspec

from jaxdst.dialog.acts import Act, fold, format_acts, tidy
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.intake import admit_dialogs
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.features.symbols import SymbolTable
from jaxdst.features.turn import Capacity
from jaxdst.features.vocabulary import OpenOntology
from jaxdst.filtering.decoding import Decoder
from jaxdst.filtering.posterior import Posterior
from jaxdst.rules.requests import RequestState
from jaxdst.runtime.batch import BatchRunner
from jaxdst.runtime.borrowing import NO_REQUESTS, borrow
from jaxdst.runtime.live import LiveRunner
from jaxdst.runtime.memory import SavedMemory, SavedSymbols, posterior_of, restored_carry
from jaxdst.runtime.model_file import TrainedModel
from jaxdst.runtime.programs import HELD, STATE, under
from jaxdst.saved_state import SavedBelief, SavedState, damaged
from jaxdst.tracker import DEFAULT_MAX_SLOTS, State, Tracker


class LearnedState(State, frozen=True):
    """`borrowed` has the requests and the method of a tracker of goals alone."""

    carry: bytes
    symbols: SymbolTable
    borrowed: RequestState


class LearnedTracker(Tracker[LearnedState]):
    """Given no ontology, it starts from the model's own, if it has one, and takes new slots as they come."""

    def __init__(
        self, model: TrainedModel, ontology: Ontology | None = None, max_slots: int = DEFAULT_MAX_SLOTS
    ) -> None:
        super().__init__(model.spec.names[0], ontology, max_slots, model.checksum[:32])
        self.model = model
        self.uses_asr = model.settings.uses_asr
        capacity = Capacity.least_for(ontology)
        if ontology is None:
            ontology = OpenOntology.from_dict(model.vocabulary.ontology) if model.vocabulary.ontology else None
            if ontology and ontology.lookalikes:
                self._spelled_by = ontology
            capacity = Capacity(*(max(rows, max_slots) for rows in Capacity.least_for(ontology)))
        self._encoder = model.spec.encoder(model.settings, model.vocabulary, ontology, capacity)
        self._decoder, self._whole_decoder = Decoder(ontology), Decoder(ontology, least=0.0)
        self.batches = BatchRunner(model, ontology, capacity)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process compiles the programs for itself."""
        return type(self), (self.model, self.ontology, self.max_slots)

    def _first(self) -> LearnedState:
        return self._first_state

    def track(self, dialogs: Iterable[Dialog]) -> Iterator[Sequence[Belief]]:
        return self.batches.track(admit_dialogs(dialogs, self._spelled_by, self.uses_asr), self.model.params)

    def explain(self, state: LearnedState) -> list[str]:
        self._check_owner(state)
        return self.model.spec.explain(under(STATE, self.live.arrays(state.carry)), state.symbols)

    @cached_property
    def live(self) -> LiveRunner:
        """Compiled on first use, so that batch tracking does not wait for it."""
        return LiveRunner(self.model, self._encoder)

    @cached_property
    def _first_state(self) -> LearnedState:
        return LearnedState(self._owner, self.live.first, self._encoder.start(), NO_REQUESTS)

    def _step(self, state: LearnedState, turn: Turn) -> tuple[LearnedState, Belief]:
        symbols = state.symbols.copy()
        carry = self.live.step(state.carry, turn, symbols)
        posterior = self.live.posterior_as_lists(carry)
        borrowed = borrow(state.borrowed, turn, posterior, self._encoder, self._encoder.capacity.requests)
        return self._finish(carry, posterior, symbols, borrowed)

    def _assign(self, state: LearnedState, slot: str, value: str | None) -> tuple[LearnedState, Belief]:
        told, symbols = format_acts([Act("inform", ((tidy(slot), value),))]) if value else (), state.symbols.copy()
        if value:  # The application may know better than the ontology's list.
            self._encoder.value_id((fold(slot), fold(value)), {fold(value): tidy(value)}, symbols)
        carry = self.live.assign(state.carry, Turn(user=told), symbols, fold(slot))
        return self._finish(carry, self.live.posterior_as_lists(carry), symbols, state.borrowed)

    def _finish(
        self, carry: bytes, posterior: Posterior, symbols: SymbolTable, borrowed: RequestState
    ) -> tuple[LearnedState, Belief]:
        if len(symbols.values) > 2 * self.live.most_held:
            symbols.forget_values_but(set(self.live.arrays(carry)[HELD].ravel().tolist()))
        belief = self._decoder.decode(posterior, symbols, len(symbols.slot_rows), borrowed)
        return LearnedState(self._owner, carry, symbols, borrowed), belief

    def _belief_and_memory(self, state: LearnedState) -> tuple[Belief, SavedMemory]:
        posterior, symbols = self.live.posterior_as_lists(state.carry), state.symbols
        arrays = {name: array.tobytes() for name, array in self.live.arrays(state.carry).items()}
        belief = self._whole_decoder.decode(posterior, symbols, len(symbols.slot_rows), state.borrowed)
        return belief, SavedMemory.of(SavedSymbols.of(symbols), arrays)

    def _restore(self, saved: SavedState) -> LearnedState:
        if saved.owner != self._owner:
            return self._resume(saved.belief)
        memory = SavedMemory.read(saved.memory)
        symbols = memory.symbols.table(self._encoder)
        if len(symbols.value_ids) < len(memory.symbols.values):  # Its ontology told apart values that this one cannot.
            return self._resume(saved.belief)
        borrowed = RequestState(dict(saved.belief.requested), dict(saved.belief.method))
        return LearnedState(self._owner, restored_carry(memory.arrays, symbols, self.live), symbols, borrowed)

    def _restore_format1(self, owner: str, state: msgspec.Raw) -> LearnedState:
        from jaxdst.runtime.migrations import Format1State

        if (rule := owner.partition(" ")[0]) in ("focus", "baseline", "dstc1-baseline"):
            self._check_kind(rule)
        old = msgspec.json.decode(state, type=Format1State)
        (arrays, posterior), symbols = old.read(self.model.settings, self.model.vocabulary), old.symbols()
        if owner != self._owner:
            lists = Posterior._make(None if array is None else array.tolist() for array in posterior)
            belief = Decoder(None, least=0.0).decode(lists, symbols, len(symbols.slot_rows), old.rules)
            return self._resume(SavedBelief.of(belief).checked())
        first = under(STATE, self.live.arrays(self.live.first))
        if any(array.size != first[name].size for name, array in arrays.items()):
            raise damaged("its arrays have the wrong size")
        SavedBelief([], [*old.rules.requested.items()], [*old.rules.method.items()]).checked()
        carry = self.live.with_arrays(self.live.first, {STATE + name: array for name, array in arrays.items()})
        carry = self.live.with_posterior(carry, posterior)
        return LearnedState(self._owner, carry, SavedSymbols.of(symbols).table(self._encoder), old.rules)

    def _resume(self, saved: SavedBelief) -> LearnedState:
        belief, symbols = saved.under(self.ontology, max(self._encoder.capacity)), self._encoder.start()
        posterior = posterior_of(belief, self.live.posterior_as_lists(self.live.first), self._encoder, symbols)
        return LearnedState(self._owner, self.live.resume(posterior), symbols, RequestState.of(belief))
