"""A slot-filling system that knows only what it heard, so its mistakes shape the dialog."""

from collections.abc import Callable
from random import Random

from jaxdst.dialog.acts import DONTCARE, Act
from jaxdst.dialog.meaning import Context, Pair, Said, interpret
from jaxdst.dialog.turns import NBest
from jaxdst.simulation.domain import Domain, act
from jaxdst.simulation.settings import Style

_HYPOTHESES_READ = 3
_WORTH_CONFIRMING = 0.15
_BELIEVED = 0.4
_FEW_VALUES = 10


class System:
    """Asks for some of a dialog's slots, confirms what it doubts, may read back, then offers an item to ask about."""

    def __init__(
        self, domain: Domain, slots: list[str], style: Style, rng: Random, is_odd: Callable[[str, str], bool]
    ) -> None:
        """`is_odd` picks out the values that are unlikely to be on offer."""
        self._is_odd = is_odd
        self._echoed: dict[str, str] = {}
        self._domain, self._slots, self._style, self._rng = domain, slots, style, rng
        self._required = [slot for slot in slots if rng.random() < 0.65]
        self._belief: dict[str, dict[str, float]] = {}
        self._settled: dict[str, str] = {}
        self._unavailable: dict[Pair, bool] = {}
        self._proposed: dict[str, str] = {}
        self._agreed: dict[str, str] = {}
        self._reads_back = bool(style.read_back_rate) and rng.random() < style.read_back_rate
        self._item: dict[str, str] = {}
        self._item_constraints: dict[str, str] | None = None

    def greet(self) -> list[Act]:
        asks_at_once = self._required and self._rng.random() < 0.1
        return [Act("welcomemsg"), act("request", self._required[0])] if asks_at_once else [Act("welcomemsg")]

    def respond(self, heard: NBest, context: Context) -> list[Act]:
        """The system's next acts, after hearing this sorted list in answer to its last."""
        readings = [(interpret(text, context), score) for text, score in heard[:_HYPOTHESES_READ]]
        self._update(readings)
        best = readings[0][0] if readings else interpret("", context)
        if context.confirmed and "affirm" in best.utterance.types:
            slot, value = self._domain.spell(*context.confirmed)
            self._belief[slot], self._settled[slot] = {value: 1.0}, value
        if self._proposed and (reply := self._follow_proposal(best)):
            return reply
        if "goback" in best.utterance.types and self._echoed:
            slot, _ = self._echoed.popitem()
            self._belief.pop(slot, None)
            return [act("request", slot)]
        if not best.utterance.types and self._rng.random() < 0.1:
            return [Act("reqmore" if self._item else "repeat")]
        likeliest = {slot: max(values, key=values.__getitem__) for slot, values in self._belief.items()}
        if check := self._check(likeliest):
            return check
        believed = {slot: value for slot, value in likeliest.items() if self._belief[slot][value] > _BELIEVED}
        missing = [slot for slot in self._required if slot not in believed]
        constraints = {slot: value for slot, value in believed.items() if value != DONTCARE}
        if failed := [pair for pair in constraints.items() if self._is_unavailable(pair)]:
            if self._offers():
                slot, value = failed[0]
                other = self._domain.other_value(self._rng, slot, value)
                return [act("canthelp", slot, value), *self._propose("offer", {slot: other})]
            others = [pair for pair in constraints.items() if pair != failed[0] and self._rng.random() < 0.6]
            return [Act("canthelp", (failed[0], *others))]
        if missing or not believed:
            slot = missing[0] if missing else self._rng.choice(self._slots)
            if missing and self._offers():
                return self._propose("offer", {slot: self._domain.draw_value(self._rng, slot)})
            if missing and self._rng.random() < 0.1:
                self._required.remove(slot)
            return [*self._echo(believed), act("request", slot)]
        if self._reads_back and believed != self._agreed:
            unsaid = [slot for slot in self._slots if slot not in believed and self._rng.random() < 0.5]
            return self._propose("expl-conf", believed | {slot: self._domain.values[slot][0] for slot in unsaid})
        return self._offer(constraints, best)

    def _offers(self) -> bool:
        return bool(self._style.offer_rate) and self._rng.random() < self._style.offer_rate

    def _propose(self, act_type: str, pairs: dict[str, str]) -> list[Act]:
        self._proposed = pairs
        return [Act(act_type, tuple(pairs.items()))]

    def _follow_proposal(self, heard: Said) -> list[Act]:
        """Takes in the answer to a read-back or an offer, and gives a reply if that calls for one."""
        proposed, self._proposed, types = self._proposed, {}, heard.utterance.types
        if "affirm" in types:
            for slot, value in proposed.items():
                self._belief[slot], self._settled[slot], self._unavailable[slot, value] = {value: 1.0}, value, False
            self._agreed = self._agreed | proposed
        elif heard.utterance.requests:
            self._proposed = proposed
            asked = self._domain.ontology.requests[heard.utterance.requests[0]]
            return [act("inform", asked, self._domain.draw_value(self._rng, asked))]
        elif "negate" in types and not heard.sets:
            slot = min(
                proposed, key=lambda slot: self._belief.get(slot, {}).get(proposed[slot], 0.0) + self._rng.random() / 4
            )
            return [act("request", slot)]
        return []

    def _update(self, readings: list[tuple[Said, float]]) -> None:
        evidence: dict[str, dict[str, float]] = {}
        for said, score in readings:
            for pair in said.sets.items():
                slot, value = self._domain.spell(*pair)
                scores = evidence.setdefault(slot, {})
                scores[value] = scores.get(value, 0.0) + score
            for pair in said.denies:
                slot, value = self._domain.spell(*pair)
                if value in self._belief.get(slot, ()):
                    self._belief[slot][value] *= 1.0 - score
        for slot, scores in evidence.items():
            kept = max(0.0, 1.0 - sum(scores.values()))
            old = {value: p * kept for value, p in self._belief.get(slot, {}).items() if p * kept > 0.01}
            self._belief[slot] = old | {value: min(1.0, old.get(value, 0.0) + p) for value, p in scores.items()}

    def _check(self, likeliest: dict[str, str]) -> list[Act]:
        """An explicit confirmation, or a choice between two close values, if one is called for."""
        for slot, value in likeliest.items():
            values = self._belief[slot]
            doubted = _WORTH_CONFIRMING < values[value] <= self._style.explicit_below
            if doubted and self._settled.get(slot) != value and self._rng.random() < 0.8:
                rivals = [other for other, p in values.items() if other != value and p > 0.6 * values[value]]
                if rivals:
                    choice = self._rng.sample([value, rivals[0]], 2)
                    return [act("select", slot, option) for option in choice]
                return [act("expl-conf", slot, value)]
        return []

    def _echo(self, believed: dict[str, str]) -> list[Act]:
        """Implicit confirmations. The system takes each as accepted until it hears otherwise."""
        doubted = {
            slot: value
            for slot, value in believed.items()
            if self._belief[slot][value] <= self._style.implicit_below and self._settled.get(slot) != value
        }
        self._settled |= doubted
        self._echoed = dict(doubted)
        return [act("impl-conf", slot, value) for slot, value in doubted.items()]

    def _is_unavailable(self, pair: Pair) -> bool:
        if pair not in self._unavailable:
            # Gaps in a database fall mostly on its slots with many values.
            scale = 1.0 if len(self._domain.values[pair[0]]) > _FEW_VALUES else 0.2
            rate = 0.6 if self._is_odd(*pair) else scale * self._style.canthelp_rate
            self._unavailable[pair] = self._rng.random() < rate
        return self._unavailable[pair]

    def _offer(self, constraints: dict[str, str], heard: Said) -> list[Act]:
        ontology, name = self._domain.ontology, self._domain.offer_slot
        asked = [ontology.requests[slot] for slot in heard.utterance.requests]
        asked += [ontology.slots[slot] for slot, _ in heard.checks]
        if constraints != self._item_constraints or "reqalts" in heard.utterance.types:
            self._item, self._item_constraints, asked = dict(constraints), constraints, []
        described = dict.fromkeys([name, *(asked or constraints)])
        for slot in described:
            if slot not in self._item:
                self._item[slot] = self._domain.draw_value(self._rng, slot)
        return [act("offer" if slot == name else "inform", slot, self._item[slot]) for slot in described]
