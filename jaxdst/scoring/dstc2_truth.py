"""What the DSTC2 scorer needs from a dialog: each turn's truth under both label schemes, and schedule 2."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from jaxdst.dialog.acts import CACHED_TEXTS, THIS, fold
from jaxdst.dialog.meaning import Context, Pair, interpret, read_utterance
from jaxdst.dialog.turns import Dialog, Label, Turn

Goal = tuple[tuple[str, tuple[str, ...]], ...]
"""Each said slot with its acceptable values."""

folded = lru_cache(CACHED_TEXTS)(fold)


class Schedule(NamedTuple):
    """What schedule 2 counts at one turn."""

    goals: frozenset[str] = frozenset()
    requests: frozenset[str] = frozenset()
    method: bool = False


class Truth(NamedTuple):
    """One turn's labels, folded. None is "not labelled"."""

    goal: Goal | None = None
    requested: tuple[str, ...] | None = None
    method: str | None = None


class _Prompt(NamedTuple):
    """The context that a system turn leaves, the slots that it confirms and answers, and the pairs that it refuses."""

    context: Context
    confirmed: frozenset[str]
    answered: frozenset[str]
    refused: tuple[Pair, ...]


def stretches(dialog: Dialog) -> Iterator[slice]:
    """The parts of a dialog between restarts."""
    starts = [index for index, turn in enumerate(dialog.turns) if turn.restart or index == 0]
    return (slice(start, end) for start, end in pairwise([*starts, len(dialog.turns)]))


def schedules(turns: Sequence[Turn]) -> Iterator[Schedule]:
    goals, requests, method = Schedule()
    for turn in turns:
        context, confirmed, answered, _ = _system(turn.system)
        goals, requests = goals | confirmed, requests - answered
        for hypothesis, _score in turn.user:
            named, asked, has_method = _user(hypothesis, context)
            if named:
                goals |= named
            if asked:
                requests |= asked
            method |= has_method
        yield Schedule(goals, requests, method)


def scheme_a(labels: Sequence[Label | None]) -> list[Truth]:
    """The labels as given."""
    return [
        Truth() if label is None else _truth(tuple(label.goal.items()), label.requested, label.method)
        for label in labels
    ]


def scheme_b(turns: Sequence[Turn], labels: Sequence[Label | None], given: Sequence[Truth]) -> list[Truth]:
    """The goal that the user ends up with, carried back to the turns before it is said."""
    refused: set[Pair] = set()
    counted = []
    for turn, truth in zip(turns, given, strict=True):
        refused.update(_system(turn.system).refused)
        goal = truth.goal or ()
        if refused:
            goal = tuple((slot, values) for slot, values in goal if not any((slot, v) in refused for v in values))
        counted.append(goal)
    later: dict[str, tuple[str, ...]] = {}
    truths = []
    for label, truth, goal in zip(labels[::-1], given[::-1], counted[::-1], strict=True):
        later.update(goal)
        if label is not None:
            method = truth.method
            if method is not None and label.acts is not None:
                method = interpret(label.acts, Context()).method
            truth = Truth(tuple(later.items()), truth.requested, method)
        truths.append(truth)
    return truths[::-1]


@lru_cache(CACHED_TEXTS)
def _truth(goal: Goal, requested: tuple[str, ...] | None, method: str | None) -> Truth:
    return Truth(
        tuple((folded(slot), tuple(map(folded, values))) for slot, values in goal if values),
        requested and tuple(map(folded, requested)),
        method and folded(method),
    )


@lru_cache(CACHED_TEXTS)
def _system(acts: str) -> _Prompt:
    utterance = read_utterance(acts)
    return _Prompt(
        utterance.context,
        frozenset(slot for act, slot, _ in utterance.pairs if "conf" in act),
        frozenset(slot for act, slot, _ in utterance.pairs if act in ("inform", "offer")),
        tuple((slot, value) for act, slot, value in utterance.pairs if act == "canthelp"),
    )


@lru_cache(CACHED_TEXTS)
def _user(hypothesis: str, context: Context) -> Schedule:
    said = interpret(hypothesis, context)
    named = (context.slot if slot == THIS else slot for _, slot, _ in said.utterance.pairs)
    return Schedule(frozenset(filter(None, named)), frozenset(said.utterance.requests), said.method != "none")
