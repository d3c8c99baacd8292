"""The rows of the DSTC2 scorer, which also scores plain corpora."""

import math
from collections.abc import Iterator, Mapping
from functools import cache, partial
from typing import ClassVar

import numpy as np
from jaxtyping import Int

from jaxdst.scoring import dstc2_judge as judge
from jaxdst.scoring.bootstrap import PerDraw, ResampledCases, Times
from jaxdst.scoring.cases import Cases, pool, select
from jaxdst.scoring.confidence import ROC_STATS, Confidences, Roc, roc_at, run_ends
from jaxdst.scoring.dstc2_table import Table
from jaxdst.scoring.ranking import REST
from jaxdst.scoring.scores import Scores, text_cell

Components = dict[str, list[Cases]]
"""The components in the score file's order, each with the cases that it pools."""
_SMALLEST_P = 1e-4
_POOLED_NAMES = ("all", "joint", "joint_independent")
_HEADLINE = {"joint": "goal.joint", "method": "method", "requested": "requested.all"}


class Dstc2Scores(Scores):
    """A corpus without requested or method labels has no rows for them."""

    rules = "DSTC2"
    schedules: ClassVar = {1: "every labelled turn", 2: "the turns where a slot has come up"}
    stats = ("acc", "l2", "l2.binary", "avgp", "neglogp", "mrr", "update.acc", "update.prec", *ROC_STATS)
    _aliases: ClassVar = {"joint": "goal.joint", "accuracy": "acc"}

    def __init__(self, dataset: str, table: Table, wall_time: float | None) -> None:
        super().__init__(dataset, table.dialog_ids, table.lengths, wall_time)
        self._table = table
        self._stretch = np.searchsorted(table.stretch_starts, np.arange(self.turns), "right")
        self._parts = cache(partial(_components, table, _requests(table)))
        self._whole_slots = {part: name for name, parts in table.members.items() for part in parts}
        whole = [self._whole_slots.get(slot, name) for slot, name in table.goal_slots.items()]
        self.slots = {name: _component("goal", name) for name in whole}
        self.headline = {group: component for group, component in _HEADLINE.items() if component in self._parts("a")}

    def _keys(self) -> list[tuple[str, int, str]]:
        names = {
            "a": list(self._parts("a")),
            "b": [name for name in self._parts("a") if not name.startswith("requested.")],
        }
        return [(name, schedule, scheme) for schedule in (1, 2) for scheme in "ab" for name in names[scheme]]

    def _cases(self, component: str, schedule: int, scheme: str) -> Cases:
        cases = _counted(self._parts(scheme)[component], schedule)
        p, is_right = cases["p"], cases["correct"]
        # Updates compare with the previous case, which in a pooled row may be another slot's.
        previous = np.roll(cases["top"], 1, axis=0)
        previous[np.diff(self._stretch[cases["turn"]], prepend=-1) > 0] = REST
        was_right = self._table.codes.accepts(cases["truth"], previous)
        changed = (previous != cases["top"]).any(axis=1) & ~(was_right & is_right)
        return cases | {
            "acc": is_right.astype(float),
            "l2": (1.0 - p) ** 2 + cases["q2"],
            "l2.binary": 2.0 * (1.0 - p) ** 2,  # the other scores total 1 - p
            "avgp": p,
            "neglogp": -np.log(np.maximum(p, _SMALLEST_P)),
            "update.acc": np.where(was_right, np.nan, is_right),
            "update.prec": np.where(changed, is_right, np.nan),
        }

    def _live_cases(self, component: str, schedule: int) -> Cases:
        table, parts = self._table, self._parts("a")
        if table.has_live:
            slots = zip(table.goal_slots or [""], parts["goal.all"], strict=True)
            parts = parts | _goal_components(table, [judge.live_goal(table, *slot) for slot in slots], live=True)
        return _counted(parts[component], schedule)

    def _answers(self, joint_cases: Cases) -> Iterator[Mapping[str, str]]:
        values = self._table.codes.folded_values()
        for codes in joint_cases["top"].tolist():
            # A corpus with no slot still has one column.
            yield {
                slot: values[code] for slot, code in zip(self._table.goal_slots, codes, strict=False) if code in values
            }

    def _roc(self, cases: Confidences) -> Roc:
        """The official points end at the first case of each run of equal scores, not at its last."""
        total = len(cases.score)
        after_first = np.concatenate([[0], run_ends(cases.score)]) + 1
        return roc_at(cases, np.append(after_first[after_first < total], total)[::-1])

    def _resampled_roc(self, cases: Confidences, dialog: Int[np.ndarray, " cases"], times: Times, stat: str) -> PerDraw:
        if stat.startswith("roc.v2_ca"):  # The featured figure has a faster way to the same values.
            return ResampledCases(cases, dialog, times).correct_accepts(int(stat[-2:]))
        return super()._resampled_roc(cases, dialog, times, stat)

    def _csv_lines(self) -> Iterator[str]:
        yield "state_component, stat, schedule, label_scheme, N, result"
        for component, stat, schedule, scheme, cases, value in self.rows():
            yield f"{text_cell(component)}, {stat}, {schedule}, {scheme}, {cases}, {self._number(value, 'z.7f')}"
        yield from (f"basic,{name},,,,{value}" for name, value in self._basics().items())

    def _number(self, value: float, form: str = ".12g") -> str:
        return "-" if math.isnan(value) else format(value, form)


def _counted(parts: list[Cases], schedule: int) -> Cases:
    return pool([select(part, part["labelled" if schedule == 1 else "scheduled"]) for part in parts])


def _requests(table: Table) -> dict[str, Cases]:
    if all(truth.requested is None for truth in table.truth["a"].distinct):
        return {}
    return {name: judge.request(table, slot) for slot, name in table.requested_slots.items()}


def _goal_components(table: Table, slots: list[Cases], live: bool) -> Components:
    independent = judge.product(slots)
    by_slot = dict(zip(table.goal_slots, slots, strict=False))
    named = {table.goal_slots[slot]: cases for slot, cases in by_slot.items()}
    for name, parts in table.members.items():
        named[name] = judge.product([by_slot[part] for part in parts])
        for part in parts:
            if part.startswith(f"{parts[0]}#"):  # A spare slot holds another value in each dialog.
                del named[table.goal_slots[part]]
    return {
        **{_component("goal", name): [cases] for name, cases in named.items()},
        "goal.all": slots,
        "goal.joint": [judge.joint(table, independent, live)],
        "goal.joint_independent": [independent],
    }


def _components(table: Table, requests: Mapping[str, Cases], scheme: str) -> Components:
    # With no slot at all the joint goal still has rows: those of one slot that is never said.
    slots = [judge.goal(table, slot, scheme) for slot in table.goal_slots or [""]]
    has_method = any(truth.method is not None for truth in table.truth["a"].distinct)
    method = [judge.method(table, scheme)] if has_method else []
    shown_requests = requests if scheme == "a" else {}
    parts = {
        **_goal_components(table, slots, live=False),
        **{_component("requested", name): [cases] for name, cases in shown_requests.items()},
        "requested.all": list(shown_requests.values()),
        "method": method,
        "all": [*slots, *requests.values(), *method],
    }
    return {name: pooled for name, pooled in parts.items() if pooled}


def _component(kind: str, slot: str) -> str:
    return f"{kind}.[{slot}]" if slot in _POOLED_NAMES else f"{kind}.{slot}"
