"""The baselines of DSTC2 and DSTC1, which keep for each slot the one value that has scored highest in any turn."""

import math
from abc import abstractmethod
from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple

from msgspec import Raw, json

from jaxdst.dialog.acts import THIS, fold, parse_acts
from jaxdst.dialog.belief import Belief, Goal
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Turn
from jaxdst.rules.evidence import goal_evidence
from jaxdst.rules.names import ReportedNames
from jaxdst.rules.requests import RequestState, update_requests
from jaxdst.saved_state import SavedBelief, SavedState, Scores
from jaxdst.tracker import DEFAULT_MAX_SLOTS, State, Tracker

_LIKELY = 0.5


class Best(NamedTuple):
    """A slot's value. `to_beat` is its score, but lower for a value that was `set`, or nothing could replace it."""

    value: str
    score: float
    to_beat: float


class BaselineState(State, frozen=True, gc=False):
    goals: dict[str, Best]
    requests: RequestState


class _BestValueTracker(Tracker[BaselineState]):
    _name: str

    def __init__(self, ontology: Ontology | None = None, max_slots: int = DEFAULT_MAX_SLOTS) -> None:
        super().__init__(self._name, ontology, max_slots)
        self._names = ReportedNames(ontology, max_slots)

    def _first(self) -> BaselineState:
        return BaselineState(self._owner, {}, RequestState())

    @abstractmethod
    def _joint(self, goals: dict[str, Best]) -> tuple[Goal, ...]: ...

    def _assign(self, state: BaselineState, slot: str, value: str | None) -> tuple[BaselineState, Belief]:
        goals = state.goals.copy()
        slot = self._names.slot(slot, goals)
        if value is None:
            goals.pop(slot, None)
        else:
            goals[slot] = Best(self._names.value(slot, value, _held(goals, slot)), 1.0, _LIKELY)
            self._names.check_room(goals)
        return self._report(goals, state.requests)

    def _belief_and_memory(self, state: BaselineState) -> tuple[Belief, Scores]:
        to_beat = [(slot, best.to_beat) for slot, best in state.goals.items()]
        return self._report(state.goals, state.requests)[1], to_beat

    def _restore(self, saved: SavedState) -> BaselineState:
        return self._resume(saved.belief, json.decode(saved.memory, type=Scores))

    def _restore_format1(self, owner: str, state: Raw) -> BaselineState:
        self._check_kind(owner.partition(" ")[0])
        belief, to_beat = self._belief_and_memory(json.decode(state, type=BaselineState))
        return self._resume(SavedBelief.of(belief).checked(), to_beat)

    def _resume(self, saved: SavedBelief, to_beat: Iterable[tuple[str, float]] = ()) -> BaselineState:
        """A value that no turn gave, as in a prior, yields to a likely one, as one that was `set` does."""
        belief, goals = saved.under(self.ontology, self.max_slots), {}
        least = {fold(slot): score for slot, score in to_beat}
        in_order_said = [self._names.slot(slot, belief.slots) for slot in least]
        for slot in filter(belief.slots.get, [*in_order_said, *belief.slots]):
            value, score = max(belief.slots[slot].items(), key=itemgetter(1))
            goals[slot] = Best(value, score, min(score, least.get(fold(slot), _LIKELY)))
        return BaselineState(self._owner, goals, RequestState.of(belief))

    def _report(self, goals: dict[str, Best], requests: RequestState) -> tuple[BaselineState, Belief]:
        slots: dict[str, dict[str, float]] = {slot: {} for slot in self.ontology.informable} if self.ontology else {}
        slots |= {slot: {best.value: best.score} for slot, best in goals.items()}
        belief = Belief(slots, requests.requested, requests.method, {}, self._joint(goals), self.ontology)
        return BaselineState(self._owner, goals, requests), belief


class Baseline(_BestValueTracker):
    """DSTC2's baseline. Its released versions differ beyond goals, so requests and method follow the focus rules."""

    _name = "baseline"

    def _step(self, state: BaselineState, turn: Turn) -> tuple[BaselineState, Belief]:
        goals = state.goals.copy()
        for slot, scores in self._names.slots(goal_evidence(turn), goals, turn).items():
            for value, total in self._names.values(slot, scores, _held(goals, slot), turn).items():
                score = min(1.0, total)
                if slot not in goals or score >= goals[slot].to_beat:
                    goals[slot] = Best(value, score, score)
        return self._report(goals, update_requests(state.requests, turn, self.ontology, self.max_slots))

    def _joint(self, goals: dict[str, Best]) -> tuple[Goal, ...]:
        likely = {slot: best for slot, best in goals.items() if best.score >= _LIKELY}
        if not likely:
            return ()
        score = math.prod(best.score for best in likely.values()) ** (1.0 / len(likely))
        return (Goal({slot: best.value for slot, best in likely.items()}, score),)


class Dstc1Baseline(_BestValueTracker):
    """DSTC1's baseline, which reads only the first hypothesis, whether or not it is the best, and tracks goals only.

    Values outside an ontology stay exactly as written, because DSTC1's scorer compares them so.
    """

    _name = "dstc1-baseline"

    def _step(self, state: BaselineState, turn: Turn) -> tuple[BaselineState, Belief]:
        hypothesis, score = turn.user[0] if turn.user else ("", 0.0)
        score = min(1.0, score)
        found: dict[str, str] = {}
        for act in parse_acts(hypothesis):
            for slot, value in act.pairs:
                if value and value.strip() and act.type != "request" and fold(slot) != THIS:
                    found.setdefault(fold(slot), value)
        goals = state.goals.copy()
        for slot, value in self._names.slots(found, goals, turn).items():
            if score > (goals[slot].to_beat if slot in goals else 0.0):
                listed = self._names.listed_value(slot, value) if self.ontology else None
                goals[slot] = Best(listed or value, score, score)
        return self._report(goals, state.requests)

    def _joint(self, goals: dict[str, Best]) -> tuple[Goal, ...]:
        if not goals:
            return ()
        score = sum(best.score for best in goals.values()) / len(goals)
        return (Goal({slot: best.value for slot, best in goals.items()}, score),)


def _held(goals: dict[str, Best], slot: str) -> list[str]:
    return [goals[slot].value] if slot in goals else []
