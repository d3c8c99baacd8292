"""Every kind of tracker, built once, and ways to run and compare them."""

from functools import cache

import numpy as np
import pytest

from jaxdst.rules import Baseline, Dstc1Baseline, Focus
from jaxdst.runtime.tracker import LearnedTracker
from tests.samples import CAFE, Bench, distance, random_dialogs, tiny_settings

MAX_SLOTS = 5
TOLERANCE = 1e-4
"""Beliefs are float32, and leave out what is under 1e-5."""

RULES = {"focus": Focus, "baseline": Baseline, "dstc1 baseline": Dstc1Baseline}
# The tracker, its changed settings, its members' seeds, and the ontology that it is loaded with.
LEARNED = {
    "dynamic, no names": ("dynamic", {"names": False, "use_asr": False}, (0,), None),
    "dynamic, no names, ensemble": ("dynamic", {"names": False, "use_asr": False}, (0, 1), None),
    "dynamic, words, ontology": ("dynamic", {"use_asr": True}, (0,), CAFE),
    "dnn": ("dnn", {}, (0,), None),
    "lsc, no names": ("lsc", {"names": False}, (0,), None),
    "sc, ontology": ("sc", {}, (0,), CAFE),
}
WITHOUT_ONTOLOGY = [name for name, (*_, ontology) in LEARNED.items() if ontology is None]

every_tracker = pytest.mark.parametrize("kind", [*RULES, *LEARNED])
every_learned_tracker = pytest.mark.parametrize("kind", LEARNED)

DIALOGS = random_dialogs(12, 24, pool=4, depth=7, untidy=True)
"""They overfill the tiny trackers' places, mentions, hypotheses and partitions."""


@cache
def bench_of(tracker, **changes):
    return Bench(tiny_settings(tracker, **changes))


@cache
def tracker_of(kind):
    if kind in RULES:
        return RULES[kind](max_slots=MAX_SLOTS)
    tracker, changes, seeds, ontology = LEARNED[kind]
    return LearnedTracker(bench_of(tracker, **changes).trained(*seeds), ontology, MAX_SLOTS)


def after(tracker, turns, state=None):
    """The last state and belief."""
    state, belief = state or tracker.init(), None
    for turn in turns:
        state, belief = tracker.step(state, turn)
    return state, belief


def stepped(tracker, turns, state=None):
    state, beliefs = state or tracker.init(), []
    for turn in turns:
        state, belief = tracker.step(state, turn)
        beliefs.append(belief)
    return beliefs


def goals_of(belief, rename=lambda name: name):
    """Every probability that a belief gives about the goal, by what it is of."""
    found = {(rename(slot), rename(value)): p for slot, values in belief.slots.items() for value, p in values.items()}
    found |= {(rename(slot), None): p for slot, p in belief.unheard.items()}
    for slots, p in belief.partitions or ():
        found[frozenset((rename(slot), rename(value)) for slot, value in slots.items())] = p
    return found


def numbers_of(belief, rename=lambda name: name):
    requested = {("(requested)", rename(slot)): p for slot, p in belief.requested.items()}
    return goals_of(belief, rename) | requested | {("(method)", name): p for name, p in belief.method.items()}


def gap(first, second, numbers=numbers_of):
    """The largest difference between two runs of beliefs."""
    return np.max([distance(numbers(a), numbers(b)) for a, b in zip(first, second, strict=True)], initial=0.0)
