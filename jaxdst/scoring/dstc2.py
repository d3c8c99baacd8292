"""The DSTC2 scorer, which also scores plain corpora.

Where a label has several acceptable values they count as one: the first entry is right if it is any of them, p is
their total score, and the rank is that of the best placed.
"""

import math
from collections.abc import Callable, Iterator
from typing import ClassVar

import numpy as np
from jaxtyping import Bool, Float, Int

from jaxdst.scoring.cases import Cases, pool, select
from jaxdst.scoring.confidence import ROC_STATS, Confidences, Roc, roc_at, run_ends
from jaxdst.scoring.dstc2_table import FALSE, TRUE, Table
from jaxdst.scoring.dstc2_truth import Schedule, Truth
from jaxdst.scoring.ranking import REST, Lists, Ranked
from jaxdst.scoring.scores import Scores, text_cell

_SMALLEST_P = 1e-4
_POOLED_NAMES = ("all", "joint", "joint_independent")
_UNLABELLED = -1


class Dstc2Scores(Scores):
    """Besides the usual columns, a component's cases hold

    top, truth  for each slot, the first entry's code and the number of the set of acceptable codes
    p, q2       the score of the truth, and the sum of the squares of the other scores
    labelled, scheduled  whether schedule 1 and schedule 2 count the case
    """

    stats = ("acc", "l2", "l2.binary", "avgp", "neglogp", "mrr", "update.acc", "update.prec", *ROC_STATS)
    _aliases: ClassVar = {"joint": "goal.joint", "accuracy": "acc"}

    def __init__(self, dataset: str, table: Table, wall_time: float | None) -> None:
        super().__init__(dataset, table.dialog_ids, table.lengths, wall_time)
        self._codes = table.codes
        self._stretch = np.searchsorted(table.stretch_starts, np.arange(self.turns), "right")
        self.slots = {name: _component("goal", name) for name in table.goal_slots.values()}
        self._parts: dict[str, dict[str, list[Cases]]] = {"a": {}, "b": {}}
        self._judge_goals(table)
        requests = self._judge_requests(table)
        methods = self._judge_method(table)
        for scheme, parts in self._parts.items():
            if everything := [*parts.get("goal.all", ()), *requests, *methods.get(scheme, ())]:
                parts["all"] = everything
        headline = {"joint": "goal.joint", "method": "method", "requested": "requested.all"}
        self.headline = {group: component for group, component in headline.items() if component in self._parts["a"]}

    def _judge_goals(self, table: Table) -> None:
        # With no slot at all, the joint goal still has rows: those of one slot that is never said.
        slots = list(table.goal_slots) or [""]
        ranked = {slot: table.goals[slot].ranked(self.turns) for slot in slots}
        joint = table.joint.ranked(self.turns)
        has_list = np.isin(np.arange(self.turns), table.joint.turns)
        joint_codes = table.joint_codes()[joint.code]
        for scheme, parts in self._parts.items():
            marginals = []
            for slot in slots:

                def acceptable(truth: Truth, slot: str = slot) -> int:
                    return _UNLABELLED if truth.goal is None else self._codes.acceptable(dict(truth.goal).get(slot, ()))

                marginals.append(
                    self._judge_one(table, scheme, ranked[slot], acceptable, lambda due: slot in due.goals)
                )
            parts.update({name: [cases] for name, cases in zip(self.slots.values(), marginals, strict=False)})
            product = _product(marginals)
            mixed = product
            if has_list.any() and table.goal_slots:
                listed = product | self._judge(joint, joint_codes, product["truth"])
                mixed = {name: np.where(has_list, listed[name].T, column.T).T for name, column in product.items()}
            parts.update({"goal.all": marginals, "goal.joint": [mixed], "goal.joint_independent": [product]})

    def _judge_requests(self, table: Table) -> list[Cases]:
        if all(truth.requested is None for truth in table.truth["a"].distinct):
            return []
        requests = {}
        for slot, name in table.requested_slots.items():

            def acceptable(truth: Truth, slot: str = slot) -> int:
                if truth.requested is None:
                    return _UNLABELLED
                return self._codes.sets[(TRUE if slot in truth.requested else FALSE,)]

            ranked = _false_if_missing(table.requests[slot], self.turns)
            cases = self._judge_one(table, "a", ranked, acceptable, lambda due: slot in due.requests)  # noqa: B023
            requests[_component("requested", name)] = cases
        if requests:
            self._parts["a"].update({name: [cases] for name, cases in requests.items()})
            self._parts["a"]["requested.all"] = list(requests.values())
        return list(requests.values())

    def _judge_method(self, table: Table) -> dict[str, list[Cases]]:
        if all(truth.method is None for truth in table.truth["a"].distinct):
            return {}

        def acceptable(truth: Truth) -> int:
            return _UNLABELLED if truth.method is None else self._codes.acceptable([truth.method])

        ranked = table.method.ranked(self.turns)
        for scheme, parts in self._parts.items():
            parts["method"] = [self._judge_one(table, scheme, ranked, acceptable, lambda due: due.method)]
        return {scheme: parts["method"] for scheme, parts in self._parts.items()}

    def _judge_one(
        self,
        table: Table,
        scheme: str,
        ranked: Ranked,
        acceptable: Callable[[Truth], int],
        counts: Callable[[Schedule], bool],
    ) -> Cases:
        truth = table.truth[scheme].map(acceptable, int)
        labelled = truth != _UNLABELLED
        cases = self._judge(ranked, ranked.code[:, None], truth[:, None])
        return cases | {"labelled": labelled, "scheduled": labelled & table.schedule.map(counts, bool)}

    def _judge(
        self, ranked: Ranked, codes: Int[np.ndarray, "entries slots"], truth: Int[np.ndarray, "turns slots"]
    ) -> Cases:
        right = self._codes.accepts(truth[ranked.turn], codes)
        return {
            "turn": np.arange(self.turns),
            "confidence": ranked.score[ranked.first],
            "correct": right[ranked.first],
            "top": codes[ranked.first],
            "truth": truth,
            "p": ranked.total(ranked.score * right),
            "q2": ranked.total(ranked.score**2 * ~right),
            "mrr": ranked.best(right)[0],
        }

    def _keys(self) -> list[tuple[str, int, str]]:
        return [(name, schedule, scheme) for schedule in (1, 2) for scheme in "ab" for name in self._parts[scheme]]

    def _cases(self, component: str, schedule: int, scheme: str) -> Cases:
        counted = "labelled" if schedule == 1 else "scheduled"
        cases = pool([select(part, part[counted]) for part in self._parts[scheme][component]])
        p = cases["p"]
        return (
            cases
            | self._updates(cases)
            | {
                "acc": cases["correct"].astype(float),
                "l2": (1.0 - p) ** 2 + cases["q2"],
                "l2.binary": 2.0 * (1.0 - p) ** 2,  # the other scores total 1 - p
                "avgp": p,
                "neglogp": -np.log(np.maximum(p, _SMALLEST_P)),
            }
        )

    def _updates(self, cases: Cases) -> Cases:
        """How each first entry differs from the previous case's, which in a pooled row may be another slot's."""
        previous = np.roll(cases["top"], 1, axis=0)
        previous[np.diff(self._stretch[cases["turn"]], prepend=-1) > 0] = REST
        was_right, is_right = self._codes.accepts(cases["truth"], previous), cases["correct"]
        changed = (previous != cases["top"]).any(axis=1)
        return {
            "update.acc": _where_counted(~was_right, is_right),
            "update.prec": _where_counted(changed & ~(was_right & is_right), is_right),
        }

    def _roc(self, cases: Confidences) -> Roc:
        """The official points end at the first case of each run of equal scores, not at its last."""
        total = len(cases.score)
        after_first = np.concatenate([[0], run_ends(cases.score)]) + 1
        return roc_at(cases, np.append(after_first[after_first < total], total)[::-1])

    def _csv_lines(self) -> Iterator[str]:
        yield "state_component, stat, schedule, label_scheme, N, result"
        for component, stat, schedule, scheme, cases, value in self.rows():
            yield f"{text_cell(component)}, {stat}, {schedule}, {scheme}, {cases}, {self._number(value, '.7f')}"
        yield from (f"basic,{name},,,,{value}" for name, value in self._basics().items())

    def _number(self, value: float, form: str = ".12g") -> str:
        return "-" if math.isnan(value) else format(value + 0.0, form)


def _product(slots: list[Cases]) -> Cases:
    """The joint goal of independent slots, without listing its combinations."""

    def stacked(name: str) -> np.ndarray:
        return np.stack([cases[name] for cases in slots])

    p = stacked("p")
    return {
        "turn": slots[0]["turn"],
        "confidence": stacked("confidence").prod(axis=0),
        "correct": stacked("correct").all(axis=0),
        "top": stacked("top")[..., 0].T,
        "truth": stacked("truth")[..., 0].T,
        "p": p.prod(axis=0),
        "q2": (p**2 + stacked("q2")).prod(axis=0) - (p**2).prod(axis=0),
        "mrr": stacked("mrr").prod(axis=0),
        "labelled": slots[0]["labelled"],
        "scheduled": stacked("scheduled").any(axis=0),
    }


def _false_if_missing(lists: Lists, turns: int) -> Ranked:
    """Where a turn does not list a requested slot, all its mass is false, not NONE."""
    ranked = lists.ranked(turns)
    ranked.code[ranked.code == REST] = FALSE
    return ranked


def _where_counted(counted: Bool[np.ndarray, " n"], hit: Bool[np.ndarray, " n"]) -> Float[np.ndarray, " n"]:
    return np.where(counted, hit, np.nan)


def _component(kind: str, slot: str) -> str:
    return f"{kind}.[{slot}]" if slot in _POOLED_NAMES else f"{kind}.{slot}"
