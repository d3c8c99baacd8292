"""A user with a goal in mind, who answers, corrects, asks and sometimes thinks again."""

from random import Random

from jaxdst.dialog.acts import DONTCARE, THIS, Act
from jaxdst.dialog.meaning import Pair
from jaxdst.simulation.domain import Domain, act
from jaxdst.simulation.settings import Style

AFFIRM, NEGATE, REQALTS, THANKYOU, BYE = map(Act, ("affirm", "negate", "reqalts", "thankyou", "bye"))
_ASIDES: tuple[list[Act], ...] = ([], [Act("ack")], [Act("hello")], [Act("repeat")], [THANKYOU])


class User:
    """One caller.

    Attributes:
        wishes: What the caller wants. The goal labels follow what is said, so they lag behind it.
        implied: What the last reply made part of the goal without naming it, as a yes to a read-back does.
    """

    def __init__(self, domain: Domain, slots: list[str], style: Style, rng: Random) -> None:
        self._domain, self._style, self._rng = domain, style, rng
        self.wishes = {slot: domain.draw_value(rng, slot) for slot in slots}
        self.wishes |= {slot: DONTCARE for slot in slots[1:] if rng.random() < 0.3}
        self._said: dict[str, None] = {}
        requestable = domain.ontology.requestable
        self._questions = [slot for slot in requestable if slot != domain.offer_slot]
        self._to_ask: list[str] = []
        self._offered = self._just_asked = False
        self._on_offer: list[Pair] = []
        self.implied: dict[str, str] = {}

    def reply(self, system: list[Act]) -> list[Act]:
        """What the user says after the system's acts."""
        self.implied = {}
        said = self._choose(system)
        self._just_asked = any(act_type in ("request", "confirm") for act_type, _ in said)
        return said

    def wants(self, slot: str, value: str) -> bool:
        return self.wishes.get(slot) == value

    def _choose(self, system: list[Act]) -> list[Act]:
        pairs: dict[str, list[Pair]] = {}
        for act_type, act_pairs in system:
            pairs.setdefault(act_type, []).extend([(slot, value or "") for slot, value in act_pairs])
        informed = {slot for slot, _ in pairs.get("inform", ())}
        self._to_ask = [slot for slot in self._to_ask if slot not in informed]
        if pairs.keys() - {"inform", "repeat"}:
            self._on_offer = [pair for pair in pairs.get("offer", ()) if pair[0] in self._domain.search_slots]
        if self._chance(0.075):
            return self._rng.choices(_ASIDES, (16, 1, 1, 1, 1))[0]
        if self._style.question_rate and self._chance(self._style.question_rate):
            return self._rng.choice(([], [self._question()]))
        if len(pairs.get("expl-conf", ())) > 1:
            return self._answer_read_back(pairs["expl-conf"])
        if self._on_offer:
            return self._answer_offer(self._on_offer)
        if self._said and self._chance(self._style.change_rate):
            asked_again = [slot for slot, _ in pairs.get("request", ()) if slot in self._said]
            return self._change(self._rng.choice(asked_again or list(self._said)))
        if "expl-conf" in pairs:
            return self._answer_confirmation(*pairs["expl-conf"][0])
        echoed = [pair for act_type in ("impl-conf", "inform", "canthelp") for pair in pairs.get(act_type, ())]
        wrong = [(slot, value) for slot, value in echoed if self.wishes.get(slot, DONTCARE) not in (value, DONTCARE)]
        if wrong and "impl-conf" in pairs and self._style.go_back_rate and self._chance(self._style.go_back_rate):
            return [Act("goback")]
        if wrong and "impl-conf" in pairs and self._chance(self._style.terseness / 2):
            return [NEGATE]
        if wrong and self._chance(0.8):
            return self._correct(*self._rng.choice(wrong))
        if "canthelp" in pairs:
            return self._answer_canthelp(*pairs["canthelp"][0])
        if "select" in pairs and not any(self.wants(*pair) for pair in pairs["select"]):
            return self._refuse([pairs["select"][0][0]])
        if asked := pairs.get("request") or pairs.get("select"):
            agrees = "impl-conf" in pairs and not wrong and self._chance(0.15)
            return [AFFIRM] * agrees + self._answer(asked[0][0])
        if "offer" in pairs or self._offered:
            return self._consider_offer(echoed, is_answer=self._just_asked or "offer" not in pairs)
        return self._volunteer(self._rng.choice((1, 1, 2, 2, 2, 3))) or [self._inform(next(iter(self.wishes)))]

    def _answer(self, slot: str) -> list[Act]:
        if self._chance(0.06) and (other := self._volunteer(1)):
            return other
        inform = self._inform(slot)
        if self.wishes[slot] == DONTCARE and self._chance(0.85):
            return [act("inform", THIS, DONTCARE)]
        return [inform, *self._volunteer(self._chance(0.15))]

    def _answer_confirmation(self, slot: str, value: str) -> list[Act]:
        wish = self.wishes.get(slot, DONTCARE)
        # Those who do not mind may go along with the value, and a few say yes by mistake and stick to it.
        if wish == value or self._chance(0.3 if wish == DONTCARE else 0.02):
            self.wishes[slot] = value
            inform = self._inform(slot)
            return self._rng.choices(([AFFIRM], [AFFIRM, inform], [inform]), (7, 2, 1))[0]
        return [NEGATE] if self._chance(0.4) else self._correct(slot, value)

    def _answer_read_back(self, pairs: list[Pair]) -> list[Act]:
        """Hearing it all is when people think again. Those who do not mind about a slot take the system's value."""
        if self._chance(self._style.change_rate):
            slot, value = self._rng.choice(pairs)
            self.wishes[slot] = self.implied[slot] = self._domain.other_value(self._rng, slot, value)
        if wrong := [slot for slot, value in pairs if self.wishes.get(slot, DONTCARE) not in (value, DONTCARE)]:
            return self._refuse(wrong)
        return self._accept(pairs)

    def _answer_offer(self, pairs: list[Pair]) -> list[Act]:
        if self._questions and self._chance(0.25):
            return [act("request", self._rng.choice(self._questions))]
        self._on_offer = []
        if all(self.wants(*pair) for pair in pairs) or self._chance(0.6):
            return self._accept(pairs)
        return [self._rng.choice((NEGATE, REQALTS))] if self._chance(0.6) else self._refuse([slot for slot, _ in pairs])

    def _accept(self, pairs: list[Pair]) -> list[Act]:
        self.implied |= pairs
        self.wishes |= pairs
        self._said |= dict.fromkeys(self.implied)
        return [AFFIRM, THANKYOU] if self._chance(0.1) else [AFFIRM]

    def _refuse(self, slots: list[str]) -> list[Act]:
        """A no, with or without what is wanted in those slots."""
        if self._chance(self._style.terseness):
            return [NEGATE]
        return [NEGATE] * self._chance(0.7) + [self._inform(slot) for slot in slots[:2]]

    def _question(self) -> Act:
        slot = self._rng.choice(list(self.wishes))
        return act("confirm", slot, self._domain.draw_value(self._rng, slot))

    def _correct(self, slot: str, wrong: str) -> list[Act]:
        denial = act("deny", slot, wrong)
        if self._chance(0.08):
            return [self._rng.choice((denial, NEGATE, act("confirm", slot, self.wishes.get(slot, DONTCARE))))]
        opening: list[Act] = self._rng.choices(([], [NEGATE], [denial]), (13, 6, 1))[0]
        return [*opening, self._inform(slot)]

    def _answer_canthelp(self, slot: str, value: str) -> list[Act]:
        if self.wishes.get(slot) != value or self._chance(0.2):
            return [self._inform(slot)]
        return [REQALTS] if self._chance(0.05) else self._change(slot)

    def _consider_offer(self, echoed: list[Pair], is_answer: bool) -> list[Act]:
        """`is_answer` tells a reply to a question from an offer that spells out the constraints."""
        rng = self._rng
        if not self._offered:
            self._offered = True
            self._to_ask = rng.sample(self._questions, min(len(self._questions), rng.choice((1, 1, 2, 2, 2, 3))))
        if not is_answer:
            ignored = [pair for slot in self._said if (pair := (slot, self.wishes[slot])) not in echoed]
            ignored = [pair for pair in ignored if pair[1] != DONTCARE]
            if ignored and self._chance(0.6):
                slot, value = rng.choice(ignored)
                return [act("confirm" if self._chance(0.15) else "inform", slot, value)]
            if self._chance(0.1) and (more := self._volunteer(1)):
                return more
            if self._chance(self._style.browsing):
                return [REQALTS]
        if self._chance(0.02):
            return [self._question()]
        if self._to_ask and self._chance(0.95):
            return [act("request", slot) for slot in self._to_ask[: 1 + self._chance(0.15)]]
        return [THANKYOU, BYE] if self._chance(0.85) else [BYE]

    def _change(self, slot: str) -> list[Act]:
        old = self.wishes[slot]
        gives_up = old != DONTCARE and self._chance(0.08)
        self.wishes[slot] = DONTCARE if gives_up else self._domain.other_value(self._rng, slot, old)
        opening: list[Act] = self._rng.choices(([], [REQALTS], [NEGATE], [act("deny", slot, old)]), (24, 8, 5, 2))[0]
        return [*opening, self._inform(slot)]

    def _volunteer(self, count: int) -> list[Act]:
        """Informs of up to `count` wishes that have not been said."""
        unsaid = [slot for slot, wish in self.wishes.items() if slot not in self._said and wish != DONTCARE]
        return [self._inform(slot) for slot in unsaid[:count]]

    def _inform(self, slot: str) -> Act:
        self._said[slot] = None
        return act("inform", slot, self.wishes.setdefault(slot, DONTCARE))

    def _chance(self, probability: float) -> bool:
        return self._rng.random() < probability
