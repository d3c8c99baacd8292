"""What a belief does not show of the turns so far: what the bot has asked, and what got a yes or a no."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from msgspec import Struct

from jaxdst.dialog.acts import THIS, fold
from jaxdst.dialog.meaning import Pair, Utterance, read_utterance
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.spelling import keyed_turn
from jaxdst.dialog.turns import Turn

CLEAR = 0.5
"""A value or a yes counts as said if its score is over this, and a no if its score passes that of a yes by more."""
INSISTING = 2
"""How often a user says a refused value again to show that the no was misheard. Once may be the old error again."""

Pairs = frozenset[Pair]


class History(Struct, frozen=True):
    """Names are folded.

    Attributes:
        tries: How many of the system's turns asked about each slot.
        put_up: The pairs that they asked about.
        agreed: For each pair, the score of the yeses that it got, less what was said against it since.
        refused: Single pairs, read-backs whose no did not say which pair was wrong, and what the system cannot supply.
        barred: For each single one, how many more times it must be said before it can be accepted.
        suspects: The pairs of the last refused combination that the user has not said or agreed to since.
        certain: The pairs that a turn gave with all its probability, of which a rule tracker is then certain.
    """

    tries: Mapping[str, int] = {}
    put_up: Pairs = frozenset()
    agreed: Mapping[Pair, float] = {}
    refused: frozenset[Pairs] = frozenset()
    barred: Mapping[Pair, int] = {}
    suspects: Pairs = frozenset()
    certain: Pairs = frozenset()

    def after(self, turn: Turn, ontology: Ontology | None) -> "History":
        before = History() if turn.restart else self
        if ontology and ontology.lookalikes:
            turn = keyed_turn(turn, ontology)
        system = read_utterance(turn.system)
        answer = _Answer(system, set(map(fold, ontology.multivalued if ontology else ())))
        for text, score in turn.user:
            answer.add(read_utterance(text), score)

        put_up = _pairs(system, "expl-conf", "select")
        agreed = {pair: score * max(0.0, 1.0 - answer.against(pair)) for pair, score in before.agreed.items()}
        agreed |= {pair: score + (1.0 - score) * agreed.get(pair, 0.0) for pair, score in answer.yes.items()}
        refusals, affirmed, informed = answer.refusals(), _clear(answer.yes), _clear(answer.informed)
        if unavailable := _pairs(system, "canthelp"):
            refusals.append(unavailable)
        barred = {pair: count - (pair in informed) for pair, count in before.barred.items() if pair not in affirmed}
        singles = [pair for pairs in refusals if len(pairs) == 1 for pair in pairs]
        barred |= {pair: 1 if pair in answer.taken_back else INSISTING for pair in singles}
        return History(
            tries=Counter(before.tries) + Counter({*system.requests, *[slot for slot, _ in put_up]}),
            put_up=before.put_up | put_up,
            agreed=agreed,
            refused=before.refused | (set(refusals) - _singly(answer.taken_back)),
            barred={pair: count for pair, count in barred.items() if count},
            suspects=next((pairs for pairs in refusals if len(pairs) > 1), before.suspects - affirmed - informed),
            certain=before.certain | answer.certain(),
        )

    def allows(self, *pairs: Pair) -> bool:
        """Whether these pairs may be proposed together."""
        return not any(refusal.issubset(pairs) for refusal in self.refused)


class _Answer:
    """The total scores of what an N-best list says: `yes` to a pair, a pair `informed`, and `no` to a set of pairs.

    `taken_back` are the denied values of slots with several. The user may well add one again, so once is enough.
    """

    def __init__(self, system: Utterance, multivalued: set[str]) -> None:
        self._system, self._multivalued = system, multivalued
        self.yes: dict[Pair, float] = defaultdict(float)
        self.informed: dict[Pair, float] = defaultdict(float)
        self.no: dict[Pairs, float] = defaultdict(float)
        self.taken_back: Pairs = frozenset()

    def add(self, user: Utterance, score: float) -> None:
        informed, denied = self._named(user, "inform"), self._named(user, "deny")
        for pair in informed:
            self.informed[pair] += score
        refused = _singly(denied)
        self.taken_back |= {pair for pair in denied if pair[0] in self._multivalued}
        if "negate" in user.types:
            refused |= self._negated(informed, denied)
        elif "affirm" in user.types:
            for pair in _pairs(self._system, "expl-conf") - denied:
                if not any(self._replaces(other, pair) for other in informed):
                    self.yes[pair] += score
        for pairs in refused:
            self.no[pairs] += score

    def refusals(self) -> list[Pairs]:
        return [pairs for pairs, no in self.no.items() if no - min(self.yes.get(pair, 0.0) for pair in pairs) > CLEAR]

    def certain(self) -> set[Pair]:
        given = Counter(self.yes) + Counter(self.informed)
        return {pair for pair, score in given.items() if score > 0.999}

    def against(self, pair: Pair) -> float:
        rivals = sum(score for other, score in self.informed.items() if self._replaces(other, pair))
        return rivals + sum(score for pairs, score in self.no.items() if pair in pairs)

    def _negated(self, informed: Pairs, denied: Pairs) -> set[Pairs]:
        """A no that comes with a correction is about that alone, and "no, olives too" takes nothing back."""
        put_up = _pairs(self._system, "expl-conf") or _pairs(self._system, "impl-conf", "offer")
        slots = {slot for slot, _ in informed}
        if corrected := {pair for pair in put_up if pair[0] in slots or pair in denied}:
            return _singly(frozenset(pair for pair in corrected if pair[0] not in self._multivalued))
        return {put_up} if put_up else _singly(_pairs(self._system, "select"))

    def _named(self, user: Utterance, act_type: str) -> Pairs:
        this = self._system.context.slot or THIS
        return frozenset([(this if slot == THIS else slot, value) for slot, value in _pairs(user, act_type)])

    def _replaces(self, new: Pair, old: Pair) -> bool:
        return new[0] == old[0] and new != old and new[0] not in self._multivalued


def _pairs(utterance: Utterance, *act_types: str) -> Pairs:
    return frozenset([(slot, value) for act_type, slot, value in utterance.pairs if act_type in act_types])


def _singly(pairs: Pairs) -> set[Pairs]:
    return {frozenset([pair]) for pair in pairs}


def _clear(scores: Mapping[Pair, float]) -> set[Pair]:
    return {pair for pair, score in scores.items() if score > CLEAR}
