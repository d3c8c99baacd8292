"""The bots that `closed_loop.py` compares `jaxdst.decide` with. They use no tracker."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jaxdst import Decision, Ontology, Turn
from jaxdst.dialog.acts import THIS, Act, format_acts, parse_acts

Pair = tuple[str, str]


class Heard(NamedTuple):
    """The total scores of what an N-best list says."""

    informed: Counter[Pair]
    denied: Counter[Pair]
    yes: float
    no: float


class Bot:
    """Keeps the last question and the refused values, and stops after `tries` questions about one slot.

    Giving up is counted as a failure, so it then accepts its `values` if it has one for each slot.
    A refused value is banned until it has been heard `lift_ban` more times, since a no can be misheard.
    """

    def __init__(self, slots: Sequence[str], tries: int, lift_ban: int) -> None:
        self.slots, self._tries, self._lift_ban = slots, tries, lift_ban
        self.values: dict[str, str] = {}
        self.put_up: dict[str, str] = {}
        self.confirmed: dict[str, str] = {}
        self.banned: dict[Pair, int] = {}
        self._slot = THIS
        self._asked: Counter[str] = Counter()

    def hear(self, n_best: Sequence[tuple[str, float]]) -> Heard:
        pairs: dict[str, Counter[Pair]] = {"inform": Counter(), "deny": Counter()}
        types: Counter[str] = Counter()
        for text, score in n_best:
            for act in parse_acts(text):
                types[act.type] += score
                for slot, value in act.pairs if act.type in pairs else ():
                    if (named := self._slot if slot == THIS else slot) in self.slots:
                        pairs[act.type][named, value] += score
        for pair, score in pairs["inform"].items():
            if score > 0.5 and pair in self.banned:
                self.banned[pair] -= 1
        self.banned = {pair: left for pair, left in self.banned.items() if left}
        return Heard(pairs["inform"], pairs["deny"], types["affirm"], types["negate"])

    def ban(self, slot: str, value: str) -> None:
        self.banned[slot, value] = self._lift_ban
        if self.confirmed.get(slot) == value:
            del self.confirmed[slot]

    def accept(self) -> Decision:
        return Decision("accept", values=self.values)

    def ask(self, slot: str, values: Mapping[str, str] = {}) -> Decision:
        """Requests `slot`, or puts up `values` for its sake."""
        self._asked[slot] += 1
        if self._asked[slot] > self._tries:
            return self.accept() if len(self.values) == len(self.slots) else Decision("give_up", slot=slot)
        self.put_up, self._slot = dict(values), slot if len(values) <= 1 else THIS
        if values:
            return Decision("read_back", format_acts([Act("expl-conf", tuple(values.items()))]))
        return Decision("ask", format_acts([Act("request", ((slot, None),))]))


@dataclass(frozen=True)
class ConfirmAll:
    """Always confirms the 1-best, each value in a turn of its own. It takes a correction or a repeat as an answer.

    Attributes:
        reopens: Whether a new value for a confirmed slot is taken up.
    """

    tries: int
    lift_ban: int
    reopens: bool

    def start(self, ontology: Ontology) -> "_ConfirmAll":
        return _ConfirmAll(self, list(ontology.informable))


class _ConfirmAll(Bot):
    def __init__(self, knobs: ConfirmAll, slots: Sequence[str]) -> None:
        super().__init__(slots, knobs.tries, knobs.lift_ban)
        self._knobs = knobs

    def __call__(self, turn: Turn) -> Decision:
        heard = self.hear([(text, 1.0) for text, _ in turn.user[:1]])
        for pair in self.put_up.items():
            if heard.no or pair in heard.denied:
                self.ban(*pair)
            elif heard.yes or pair in heard.informed:
                self.confirmed.update([pair])
        for slot, value in heard.informed:
            if (slot, value) not in self.banned and (self._knobs.reopens or slot not in self.confirmed):
                self.values[slot] = value
        self.values = {slot: value for slot, value in self.values.items() if (slot, value) not in self.banned}
        for slot, value in self.values.items():
            if self.confirmed.get(slot) != value:
                return self.ask(slot, {slot: value})
        missing = [slot for slot in self.slots if slot not in self.values]
        return self.ask(missing[0]) if missing else self.accept()


@dataclass(frozen=True)
class SumScores:
    """Sums each value's scores over hypotheses and turns, bans refused values, and reads back unless all are sure.

    After a bare no to a read-back it confirms one value at a time, from the weakest up, until it has found the fault.

    Attributes:
        forget: A slot's other sums shrink by this share of a new value's score.
        rival: A value's confidence is its sum, less this share of the runner-up's.
        ask_below: With less confidence, the slot is asked for.
        confirm_below: With less, the value is confirmed in a turn of its own.
        accept_from: With this much, it needs no read-back.
        answer_from: A yes or a no counts if its score passes the other's by this.
        yes_adds: What a yes adds to a sum.
    """

    tries: int
    lift_ban: int
    forget: float
    rival: float
    ask_below: float
    confirm_below: float
    accept_from: float
    answer_from: float
    yes_adds: float

    def start(self, ontology: Ontology) -> "_SumScores":
        return _SumScores(self, list(ontology.informable))


class _SumScores(Bot):
    def __init__(self, knobs: SumScores, slots: Sequence[str]) -> None:
        super().__init__(slots, knobs.tries, knobs.lift_ban)
        self._knobs = knobs
        self._sums: dict[str, dict[str, float]] = {slot: {} for slot in slots}
        self._suspects: dict[str, str] = {}

    def __call__(self, turn: Turn) -> Decision:
        heard = self.hear(turn.user)
        self._add_up(heard)
        self._take_answer(heard)
        knobs, best = self._knobs, {slot: self._best(slot) for slot in self.slots}
        values = self.values = {slot: value for slot, (value, _) in best.items() if value is not None}
        for slot, (value, confidence) in best.items():
            if value is None or confidence < knobs.ask_below:
                return self.ask(slot)
        doubtful = sorted((confidence, slot) for slot, (_, confidence) in best.items())
        doubtful = [(confidence, slot) for confidence, slot in doubtful if self.confirmed.get(slot) != values[slot]]
        if not self._suspects.items() <= values.items():
            self._suspects = {}
        for confidence, slot in doubtful:
            if slot in self._suspects or confidence < knobs.confirm_below:
                return self.ask(slot, {slot: values[slot]})
        if doubtful and doubtful[0][0] < knobs.accept_from:
            return self.ask(doubtful[0][1], {slot: values[slot] for _, slot in doubtful})
        return self.accept()

    def _add_up(self, heard: Heard) -> None:
        for (slot, new), score in heard.informed.items():
            for value in self._sums[slot].keys() - {new}:
                self._sums[slot][value] *= 1.0 - self._knobs.forget * min(1.0, score)
            if score > 0.5 and self.confirmed.get(slot, new) != new:
                del self.confirmed[slot]
        for (slot, value), score in heard.informed.items():
            self._sums[slot][value] = self._sums[slot].get(value, 0.0) + score

    def _take_answer(self, heard: Heard) -> None:
        corrected = {slot for (slot, _), score in (heard.informed + heard.denied).items() if score > 0.5}
        for pair, score in heard.denied.items():
            if score > 0.5:
                self.ban(*pair)
        if heard.yes - heard.no > self._knobs.answer_from:
            self.confirmed |= self.put_up
            for slot, value in self.put_up.items():
                self._sums[slot][value] += self._knobs.yes_adds
        elif heard.no - heard.yes > self._knobs.answer_from:
            blamed = self.put_up.keys() if len(self.put_up) == 1 else corrected & self.put_up.keys()
            for slot in blamed:
                self.ban(slot, self.put_up[slot])
            if not blamed and self.put_up:
                self._suspects = self.put_up

    def _best(self, slot: str) -> tuple[str | None, float]:
        sums = [(total, value) for value, total in self._sums[slot].items() if (slot, value) not in self.banned]
        (first, value), (second, _), *_ = [*sorted(sums, reverse=True), (0.0, None), (0.0, None)]
        return value, first - self._knobs.rival * second
