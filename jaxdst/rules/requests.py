"""The focus tracker's rules for requested slots and the search method, which goal-only trackers borrow."""

from functools import lru_cache
from typing import Self

from msgspec import Struct

from jaxdst.dialog.acts import CACHED_TEXTS, fold
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.meaning import Context, interpret, read_utterance
from jaxdst.dialog.ontology import METHODS, Ontology
from jaxdst.dialog.turns import Turn
from jaxdst.rules.evidence import at_most_one
from jaxdst.rules.names import tracked_slots
from jaxdst.tracker import DEFAULT_MAX_SLOTS


class RequestState(Struct, frozen=True, gc=False):
    """The scores so far. `requested` and `method` are copies, so a `Belief` that holds them cannot alter the state."""

    request_scores: dict[str, float] = {}
    method_scores: dict[str, float] = {}

    @classmethod
    def of(cls, belief: Belief) -> Self:
        return cls(dict(belief.requested), dict(belief.method))

    @property
    def requested(self) -> dict[str, float]:
        return self.request_scores.copy()

    @property
    def method(self) -> dict[str, float]:
        return self.method_scores.copy()


def update_requests(
    state: RequestState, turn: Turn, ontology: Ontology | None, max_slots: int = DEFAULT_MAX_SLOTS
) -> RequestState:
    """The state after `turn`. It holds the ontology's requestable slots and methods, or with none, any that come up."""
    requests: dict[str, float] = {}
    methods: dict[str, float] = {}
    for hypothesis, score in turn.user:
        slots, method = _requests_and_method(hypothesis)
        methods[method] = methods.get(method, 0.0) + score
        for slot in slots:
            requests[slot] = requests.get(slot, 0.0) + score
    requested = state.request_scores
    if requests:
        listed = ontology.requests if ontology else None
        requests = tracked_slots(requests, listed, requested, turn, max_slots, "requested")
    if requests or requested:
        requested = _next_requested(requested, requests, _informed(turn.system))
    names = _method_names(ontology.methods if ontology else METHODS)
    return RequestState(requested, _next_method(state.method_scores, methods, *names))


def _next_requested(old: dict[str, float], evidence: dict[str, float], informed: frozenset[str]) -> dict[str, float]:
    answered = [slot for slot in old if fold(slot) in informed] if informed else []
    new = old | dict.fromkeys(answered, 0.0)
    for slot, score in evidence.items():
        if slot in old and slot not in answered:
            # The released tracker updates a slot that it has met before twice, and its published figures depend on it.
            score += score + old[slot]
        new[slot] = min(1.0, score)
    return new


def _next_method(
    old: dict[str, float], evidence: dict[str, float], none: str | None, others: tuple[tuple[str, str], ...]
) -> dict[str, float]:
    kept = min(1.0, evidence.get("none", 0.0))
    # `none` goes first, since it has to win its frequent ties with `byconstraints`.
    new = {none: old.get(none, 0.0)} if none else {}
    for method, name in others:
        if name in old:
            new[name] = old[name] * kept + evidence.get(method, 0.0)
        elif method in evidence:
            new[name] = evidence[method]
    if none and none not in old:
        new[none] = max(0.0, 1.0 - sum(new.values()))
    return at_most_one(new)


@lru_cache(CACHED_TEXTS)
def _requests_and_method(hypothesis: str) -> tuple[tuple[str, ...], str]:
    said = interpret(hypothesis, Context())
    return tuple(dict.fromkeys(said.utterance.requests)), said.method


@lru_cache(CACHED_TEXTS)
def _informed(system: str) -> frozenset[str]:
    return frozenset([slot for act_type, slot, _ in read_utterance(system).pairs if act_type == "inform"])


@lru_cache(CACHED_TEXTS)
def _method_names(listed: tuple[str, ...]) -> tuple[str | None, tuple[tuple[str, str], ...]]:
    """How `none` is spelled, if it is listed, and each other listed method with its spelling."""
    names = {fold(name): name for name in listed}
    return names.pop("none", None), tuple(names.items())
