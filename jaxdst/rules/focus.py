"""DSTC2's focus tracker (Henderson, Thomson and Williams 2014), with the quirks of the released script."""

from msgspec import Raw, json

from jaxdst.dialog.belief import Belief
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Turn
from jaxdst.rules.evidence import at_most_one, goal_evidence
from jaxdst.rules.names import ReportedNames
from jaxdst.rules.requests import RequestState, update_requests
from jaxdst.saved_state import SavedBelief, SavedState
from jaxdst.tracker import DEFAULT_MAX_SLOTS, State, Tracker

MAX_VALUES = 500
"""How many values a slot holds before the least likely are forgotten. DSTC2 needs 10, and DSTC1 125."""


class FocusState(State, frozen=True, gc=False):
    goals: dict[str, dict[str, float]]
    requests: RequestState


class Focus(Tracker[FocusState]):
    """Moves each slot's belief toward the turn's evidence, by as much as that evidence totals."""

    def __init__(self, ontology: Ontology | None = None, max_slots: int = DEFAULT_MAX_SLOTS) -> None:
        super().__init__("focus", ontology, max_slots)
        self._names = ReportedNames(ontology, max_slots)

    def _first(self) -> FocusState:
        slots = self.ontology.informable if self.ontology else ()
        return FocusState(self._owner, {slot: {} for slot in slots}, RequestState())

    def _step(self, state: FocusState, turn: Turn) -> tuple[FocusState, Belief]:
        goals = state.goals
        if evidence := goal_evidence(turn):
            goals = goals.copy()
            for slot, scores in self._names.slots(evidence, goals, turn).items():
                old = goals.get(slot, {})
                scores = self._names.values(slot, scores, old, turn)
                # The released tracker updates a slot that it has met before twice; its published figures depend on it.
                new = _shift(_shift(old, scores), scores) if old else at_most_one(scores)
                goals[slot] = new if len(new) <= MAX_VALUES else _likeliest(new)
        return self._report(goals, update_requests(state.requests, turn, self.ontology, self.max_slots))

    def _assign(self, state: FocusState, slot: str, value: str | None) -> tuple[FocusState, Belief]:
        goals = state.goals.copy()
        slot = self._names.slot(slot, goals)
        if value is not None:
            goals[slot] = {self._names.value(slot, value, goals.get(slot, ())): 1.0}
            self._names.check_room(goals)
        elif self.ontology:
            goals[slot] = {}
        else:
            goals.pop(slot, None)
        return self._report(goals, state.requests)

    def _belief_and_memory(self, state: FocusState) -> tuple[Belief, None]:
        return self._report(state.goals, state.requests)[1], None

    def _restore(self, saved: SavedState) -> FocusState:
        return self._resume(saved.belief)

    def _restore_format1(self, owner: str, state: Raw) -> FocusState:
        self._check_kind(owner.partition(" ")[0])
        return self._resume(SavedBelief.of(self._belief_and_memory(json.decode(state, type=FocusState))[0]).checked())

    def _resume(self, saved: SavedBelief) -> FocusState:
        belief = saved.under(self.ontology, self.max_slots)
        goals = self._first().goals | {slot: dict(values) for slot, values in belief.slots.items()}
        return FocusState(self._owner, goals, RequestState.of(belief))

    def _report(self, goals: dict[str, dict[str, float]], requests: RequestState) -> tuple[FocusState, Belief]:
        slots = {slot: values.copy() for slot, values in goals.items()}
        belief = Belief(slots, requests.requested, requests.method, ontology=self.ontology)
        return FocusState(self._owner, goals, requests), belief


def _shift(old: dict[str, float], evidence: dict[str, float]) -> dict[str, float]:
    kept = max(0.0, 1.0 - sum(evidence.values()))
    new = {value: p * kept for value, p in old.items()}
    for value, score in evidence.items():
        new[value] = new.get(value, 0.0) + score
    return at_most_one(new)


def _likeliest(values: dict[str, float]) -> dict[str, float]:
    kept = values.copy()
    for value in sorted(values, key=values.__getitem__)[:-MAX_VALUES]:
        del kept[value]
    return kept
