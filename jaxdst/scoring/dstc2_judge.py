"""Every turn of every DSTC2 component, judged under a label scheme.

Where a label has several acceptable values, all the right entries of a list count as one: p is their total score, and
the rank is that of the best placed.

Besides `turn`, `confidence`, `correct` and `mrr`, the cases here have the columns
    top, truth           for each slot, the first entry's code and the number of the set of acceptable codes
    p, r2, q2            the total score of the right entries, the sum of their squares, and that of the wrong ones'
    labelled, scheduled  whether schedule 1 and schedule 2 count the case
"""

from collections.abc import Callable

import numpy as np
from jaxtyping import Int, Shaped

from jaxdst.scoring.cases import Cases
from jaxdst.scoring.dstc2_table import FALSE, TRUE, Table
from jaxdst.scoring.dstc2_truth import Schedule, Truth
from jaxdst.scoring.ranking import REST, Ranked

_UNLABELLED = -1


def goal(table: Table, slot: str, scheme: str) -> Cases:
    def acceptable(truth: Truth) -> int:
        return _UNLABELLED if truth.goal is None else table.codes.acceptable(dict(truth.goal).get(slot, ()))

    return _one_slot(table, scheme, table.ranked_goals(slot, live=False), acceptable, lambda due: slot in due.goals)


def live_goal(table: Table, slot: str, official: Cases) -> Cases:
    """The same cases, with the tracker's own lists in place of the official ones."""
    ranked = table.ranked_goals(slot, live=True)
    return official | _judged(table, ranked, ranked.code[:, None], official["truth"])


def request(table: Table, slot: str) -> Cases:
    def acceptable(truth: Truth) -> int:
        if truth.requested is None:
            return _UNLABELLED
        return table.codes.sets[(TRUE if slot in truth.requested else FALSE,)]

    ranked = table.requests[slot].entries().ranked(table.turns)
    ranked.code[ranked.code == REST] = FALSE  # a slot that a turn does not list is false, not NONE
    return _one_slot(table, "a", ranked, acceptable, lambda due: slot in due.requests)


def method(table: Table, scheme: str) -> Cases:
    def acceptable(truth: Truth) -> int:
        return _UNLABELLED if truth.method is None else table.codes.acceptable([truth.method])

    return _one_slot(table, scheme, table.method.entries().ranked(table.turns), acceptable, lambda due: due.method)


def product(slots: list[Cases]) -> Cases:
    """The joint goal of independent slots, without listing its combinations."""

    def stacked(name: str) -> Shaped[np.ndarray, "slots turns ..."]:
        return np.stack([cases[name] for cases in slots])

    r2 = stacked("r2")
    return {
        "turn": slots[0]["turn"],
        "confidence": stacked("confidence").prod(axis=0),
        "correct": stacked("correct").all(axis=0),
        "mrr": stacked("mrr").prod(axis=0),
        "top": stacked("top")[..., 0].T,
        "truth": stacked("truth")[..., 0].T,
        "p": stacked("p").prod(axis=0),
        "r2": r2.prod(axis=0),
        "q2": (r2 + stacked("q2")).prod(axis=0) - r2.prod(axis=0),
        "labelled": slots[0]["labelled"],
        "scheduled": stacked("scheduled").any(axis=0),
    }


def joint(table: Table, independent: Cases, live: bool) -> Cases:
    """The joint list at the turns that have one, and the product of the slots at the others."""
    if not table.joint.turns or not table.goal_slots:
        return independent
    ranked = table.ranked_joint(live)
    listed = _judged(table, ranked, table.joint_codes()[ranked.code], independent["truth"])
    has_list = np.isin(independent["turn"], table.joint.turns)
    return independent | {name: np.where(has_list, listed[name].T, independent[name].T).T for name in listed}


def _one_slot(
    table: Table, scheme: str, ranked: Ranked, acceptable: Callable[[Truth], int], counts: Callable[[Schedule], bool]
) -> Cases:
    truth = table.truth[scheme].map(acceptable, int)
    labelled = truth != _UNLABELLED
    judged = _judged(table, ranked, ranked.code[:, None], truth[:, None])
    return judged | {"labelled": labelled, "scheduled": labelled & table.schedule.map(counts, bool)}


def _judged(
    table: Table, ranked: Ranked, codes: Int[np.ndarray, "entries slots"], truth: Int[np.ndarray, "turns slots"]
) -> Cases:
    right = table.codes.accepts(truth[ranked.turn], codes)
    return {
        "turn": np.arange(table.turns),
        "confidence": ranked.score[ranked.first],
        "correct": right[ranked.first],
        "mrr": ranked.best(right)[0],
        "top": codes[ranked.first],
        "truth": truth,
        "p": ranked.total(ranked.score * right),
        "r2": ranked.total(ranked.score**2 * right),
        "q2": ranked.total(ranked.score**2 * ~right),
    }
