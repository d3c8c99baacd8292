"""A corpus and its track, turned into numbers in one pass, so that the DSTC2 scorer can work on arrays."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Generic, TypeVar

import numpy as np
from jaxtyping import Bool, Int, Shaped

from jaxdst.corpora.decoding import each_turn, located
from jaxdst.dialog.ontology import value_text
from jaxdst.dialog.spelling import keyed_dialog
from jaxdst.dialog.turns import Dialog
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_SLOTS
from jaxdst.scoring import dstc2_truth
from jaxdst.scoring.dstc2_format import JointGoal, TrackedTurn, keyed
from jaxdst.scoring.dstc2_truth import Schedule, Truth, folded
from jaxdst.scoring.multivalued import ScoredSplit
from jaxdst.scoring.placeholders import WithoutPlaceholders
from jaxdst.scoring.ranking import REST, Lists, Ranked

TRUE, FALSE, NEVER_RIGHT = 1, 2, 3
Item = TypeVar("Item", bound=Hashable)


class Numbering(dict[Item, int]):
    """Numbers its keys as they are first looked up."""

    def __missing__(self, key: Item) -> int:
        number = self[key] = len(self)
        return number


class Column(Generic[Item]):
    """One item a turn. Few are distinct, so a function of them is worked out once for each."""

    def __init__(self) -> None:
        self.distinct: Numbering[Item] = Numbering()
        self._numbers: list[int] = []

    def extend(self, items: Iterable[Item]) -> None:
        self._numbers.extend(map(self.distinct.__getitem__, items))

    def map(self, function: Callable[[Item], Any], dtype: type) -> Shaped[np.ndarray, " turns"]:
        return np.array([function(item) for item in self.distinct], dtype)[np.array(self._numbers, int)]


class Codes(dict[str, int]):
    """Each value's code, the same for all its spellings. Sets of acceptable codes have numbers too."""

    def __init__(self) -> None:
        self._folded: Numbering[str] = Numbering()
        self.sets: Numbering[tuple[int, ...]] = Numbering()

    def __missing__(self, value: str) -> int:
        code = self[value] = NEVER_RIGHT + 1 + self._folded[folded(value)]
        return code

    def folded_values(self) -> dict[int, str]:
        return {code: folded(value) for value, code in self.items()}

    def acceptable(self, values: Iterable[str]) -> int:
        return self.sets[tuple([self[value] for value in values]) or (REST,)]

    def accepts(self, truth: Int[np.ndarray, "n slots"], code: Int[np.ndarray, "n slots"]) -> Bool[np.ndarray, " n"]:
        """Whether each slot's code is in that slot's set of acceptable codes."""
        only = np.array([members[0] if len(members) == 1 else -1 for members in self.sets], int)[truth]
        right = only == code
        if (several := only < 0).any():
            pairs = [number << 32 | member for members, number in self.sets.items() for member in members]
            right[several] = np.isin(truth[several] << 32 | code[several], pairs)
        return right.all(axis=1)


class Table:
    """Slots are folded; `goal_slots` and `requested_slots` give their spellings, in the order of the rows.

    With `live`, a method gives the tracker's own lists at the turns where the file holds them beside the official ones.
    With a `split`, `paired` is in its slots, and `members` has those that stand for each slot with several values.
    """

    def __init__(
        self,
        corpus: WithoutPlaceholders,
        paired: Iterable[tuple[Dialog, list[TrackedTurn]]],
        source: str,
        split: ScoredSplit | None = None,
    ) -> None:
        ontology = split.ontology if split else corpus.ontology
        self.goal_slots = dict(ontology.slots) if ontology else {}
        self.requested_slots = dict(ontology.requests) if ontology else {}
        self._open_goals, self._open_requests = not self.goal_slots, not self.requested_slots
        self.dialog_ids: list[str] = []
        self.lengths: list[int] = []
        self.stretch_starts: list[int] = []
        self.turns = 0
        self.schedule: Column[Schedule] = Column()
        self.truth: dict[str, Column[Truth]] = {"a": Column(), "b": Column()}
        self.codes = Codes()
        self._goals: dict[str, Lists] = defaultdict(Lists)
        self._live_goals: dict[str, Lists] = defaultdict(Lists)
        self.requests: dict[str, Lists] = defaultdict(Lists)
        self.method, self.joint, self._live_joint = Lists(), Lists(), Lists()
        self.joint_goals: Numbering[tuple[tuple[str, Any], ...] | None] = Numbering({None: REST})
        for dialog, tracked in paired:
            if ontology and ontology.lookalikes:
                tracked = [keyed(turn, ontology) for turn in tracked]
            try:
                self._add_labels(keyed_dialog(dialog, ontology))
                each_turn(self._add_tracked, tracked)
            except JaxdstError as error:
                raise located(source, dialog.id, error) from error
        self.members = split.members() if split else {}
        for slot in split.idle if split else ():
            del self.goal_slots[slot]
        # A track may write the labels' placeholders too.
        self._unsaid = {(slot, self.codes[value]) for slot, value in corpus.unsaid}
        self.has_live = bool(self._live_goals or self._live_joint.turns)

    def ranked_goals(self, slot: str, live: bool) -> Ranked:
        entries = self._live_goals[slot].laid_over(self._goals[slot]) if live else self._goals[slot].entries()
        if unsaid := [code for name, code in self._unsaid if name == slot]:
            entries = entries.where(~np.isin(entries.code, unsaid))
        return entries.ranked(self.turns)

    def ranked_joint(self, live: bool) -> Ranked:
        return (self._live_joint.laid_over(self.joint) if live else self.joint.entries()).ranked(self.turns)

    def joint_codes(self) -> Int[np.ndarray, "joint_goals slots"]:
        """Each numbered joint goal as one code a slot."""
        columns = {slot: column for column, slot in enumerate(self.goal_slots)}
        codes = np.full((len(self.joint_goals), len(columns)), REST)
        for pairs, number in self.joint_goals.items():
            if pairs == ():
                codes[number] = NEVER_RIGHT
            for slot, value in pairs or ():
                if (folded(slot), code := self.codes[value_text(value)]) not in self._unsaid:
                    codes[number, columns[folded(slot)]] = code
        return codes

    def _add_labels(self, dialog: Dialog) -> None:
        self.dialog_ids.append(dialog.id)
        self.lengths.append(len(dialog.turns))
        labels = dialog.labels or [None] * len(dialog.turns)
        for stretch in dstc2_truth.stretches(dialog):
            self.stretch_starts.append(self.turns + stretch.start)
            turns, given = dialog.turns[stretch], dstc2_truth.scheme_a(labels[stretch])
            self.schedule.extend(dstc2_truth.schedules(turns))
            self.truth["a"].extend(given)
            self.truth["b"].extend(dstc2_truth.scheme_b(turns, labels[stretch], given))
        for label in filter(None, labels):
            for slot in label.goal if self._open_goals else ():
                self._goal_slot(slot)
            for slot in (label.requested or ()) if self._open_requests else ():
                self._requested_slot(slot)

    def _add_tracked(self, turn: TrackedTurn) -> None:
        for slot, values in turn.goals.items():
            if values:
                self._add_list(self._goals[self._goal_slot(slot)], values)
        for slot, p in turn.requested.items():
            self.requests[self._requested_slot(slot)].add(self.turns, (TRUE, FALSE), (p, 1.0 - p))
        self._add_list(self.method, turn.method)
        if turn.joint is not None:
            self._add_joint(self.joint, turn.joint)
        if turn.live is not None:
            for slot, values in turn.live.goals.items():
                self._add_list(self._live_goals[self._goal_slot(slot)], values)
            if turn.live.joint is not None:
                self._add_joint(self._live_joint, turn.live.joint)
        self.turns += 1

    def _add_list(self, lists: Lists, scores: Mapping[str, float]) -> None:
        lists.add(self.turns, map(self.codes.__getitem__, scores), scores.values())

    def _add_joint(self, lists: Lists, goals: list[JointGoal]) -> None:
        known = len(self.joint_goals)
        numbers = [self.joint_goals[tuple(goal.slots.items())] for goal in goals]
        lists.add(self.turns, numbers, [goal.score for goal in goals])
        if len(self.joint_goals) > known:
            for slot in dict.fromkeys(slot for goal in goals for slot in goal.slots):
                self._goal_slot(slot)

    def _goal_slot(self, name: str) -> str:
        return _admit(name, self.goal_slots, self._open_goals, "goal")

    def _requested_slot(self, name: str) -> str:
        return _admit(name, self.requested_slots, self._open_requests, "requestable")


def _admit(name: str, slots: dict[str, str], can_grow: bool, kind: str) -> str:
    if (slot := folded(name)) not in slots:
        if not can_grow:
            raise JaxdstError(f"{name!r} is not a {kind} slot of the ontology, which has {', '.join(slots.values())}")
        if len(slots) == MAX_SLOTS:
            raise JaxdstError(f"there are more {kind} slots than the limit of {MAX_SLOTS}")
        slots[slot] = name
    return slot
