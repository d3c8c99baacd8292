"""A trained model behind the tracker interface."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from jaxdst.dialog.acts import Act, fold, format_acts, tidy
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.encoding.batches import least_room, make_encoder
from jaxdst.encoding.layout import Room
from jaxdst.encoding.names import Names
from jaxdst.encoding.vocabulary import OpenOntology
from jaxdst.errors import JaxdstError
from jaxdst.learned.batch import BatchRunner
from jaxdst.learned.compiler import compile_program
from jaxdst.learned.decoder import Decoder
from jaxdst.learned.model_file import TrainedModel
from jaxdst.rules.requests import RequestState, update_requests
from jaxdst.tracker import DEFAULT_MAX_SLOTS, State, Tracker


class LearnedState(State, frozen=True):
    """`arrays` is the model's state as float32, and `rules` is for the parts that a tracker of goals alone borrows."""

    arrays: bytes
    names: Names
    rules: RequestState


class _Live(NamedTuple):
    first_state: LearnedState
    step: Callable[..., Any]
    assign: Callable[..., Any]


class LearnedTracker(Tracker[LearnedState]):
    """Given no ontology, it starts from the model's own, if it has one, and takes new slots as they come."""

    _state_type = LearnedState

    def __init__(
        self, model: TrainedModel, ontology: Ontology | None = None, max_slots: int = DEFAULT_MAX_SLOTS
    ) -> None:
        super().__init__(model.checksum[:32], ontology, max_slots)
        self.model = model
        self.uses_asr = model.settings.uses_asr
        room = least_room(ontology)
        if ontology is None:
            ontology = OpenOntology.from_dict(model.vocabulary.ontology) if model.vocabulary.ontology else None
            room = Room(*(max(rows, max_slots) for rows in least_room(ontology)))
        self._encoder = make_encoder(model.settings, model.vocabulary, ontology, room)
        self._decoder = Decoder(self._encoder)
        self._batches = BatchRunner(model, ontology, room)
        self._blank_turn = bytes(4 * self._encoder.layout.width)

    def init(self) -> LearnedState:
        return self._live.first_state

    def track(self, dialogs: Iterable[Dialog]) -> Iterator[Sequence[Belief]]:
        return self._batches.track(dialogs)

    def restore_state(self, saved: bytes | str) -> LearnedState:
        state = super().restore_state(saved)
        if len(state.arrays) != len(self.init().arrays):
            raise JaxdstError("the saved state is damaged: it has the wrong size")
        return state

    @cached_property
    def _live(self) -> _Live:
        """Compiled on first use, so that batch tracking does not wait for it."""
        arrays = np.asarray(compile_program(self.model, self._encoder, "first_state")()).tobytes()
        example = np.frombuffer(self._blank_turn + arrays, np.float32)
        step = compile_program(self.model, self._encoder, "step", example)
        assign = compile_program(self.model, self._encoder, "assign", example, np.zeros((), np.int32))
        step(example)
        return _Live(LearnedState(self._owner, arrays, self._encoder.start(), RequestState()), step, assign)

    def _step(self, state: LearnedState, turn: Turn) -> tuple[LearnedState, Belief]:
        packed, names = self._encode(state, turn)
        rules = state.rules
        if not self._decoder.reports_requests:
            rules = update_requests(rules, turn, self._encoder.ontology, self._encoder.room.requests)
        return self._finish(self._live.step(packed), names, rules)

    def _assign(self, state: LearnedState, slot: str, value: str | None) -> tuple[LearnedState, Belief]:
        told = format_acts([Act("inform", ((tidy(slot), value),))]) if value else ()
        packed, names = self._encode(state, Turn(user=told))
        row = np.array(names.slots.get(fold(slot), -1), np.int32)
        return self._finish(self._live.assign(packed, row), names, state.rules)

    def _encode(self, state: LearnedState, turn: Turn) -> tuple[np.ndarray, Names]:
        packed, names = bytearray(self._blank_turn + state.arrays), state.names.copy()
        self._encoder.encode(turn, names, memoryview(packed).cast("f"))
        return np.frombuffer(packed, np.float32), names

    def _finish(self, output: Any, names: Names, rules: RequestState) -> tuple[LearnedState, Belief]:
        arrays, layout = np.asarray(output), self._decoder.layout
        report = arrays[: layout.width].tolist()
        belief = self._decoder.decode(report, names, len(names.slots), rules)
        if len(names.values) > 2 * layout.offsets["values"] * self.model.members:
            # The report has only the first member's numbers. Every member's are somewhere in the state.
            names.forget_values_but(set(arrays.tolist()))
        return LearnedState(self._owner, arrays[layout.width :].tobytes(), names, rules), belief
