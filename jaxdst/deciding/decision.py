"""The move with the lowest expected cost, in turns. docs/deciding.md derives the costs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any, Literal

from msgspec import Struct

from jaxdst.corpora.plain import turn_from_plain
from jaxdst.deciding.guesses import Guess, Guesses
from jaxdst.deciding.history import History
from jaxdst.dialog.acts import Act, fold, format_acts
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Turn
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_TURNS, check_range

DEFAULT_COST = 20.0
DEFAULT_TRIES = 12

SAYING = 0.05
"""The turns that it costs to read one value out."""
REPAIR = 2.0
"""The turns that a wrong value costs once a check has found it: it is given again, and checked again."""
MISHEARD, ANSWERS = 2, 10
"""So many of so many answers are taken to be misheard. Each try that did not settle a slot adds one to both."""


class Decision(Struct, frozen=True):
    """What to do next.

    Attributes:
        kind: Which move it is. `accept` and `give_up` end the questions.
        act: The system's acts for the next `Turn`, or "" once the questions have ended.
        slot: The slot to ask for, to confirm or to offer a choice for, or the one that ran out of tries.
        values: The values to confirm, to read back or to accept. A slot with several values has a tuple.
        options: The two values of a choice.
    """

    kind: Literal["ask", "confirm", "choose", "read_back", "accept", "give_up"]
    act: str = ""
    slot: str | None = None
    values: Mapping[str, str | tuple[str, ...]] = {}
    options: tuple[str, ...] = ()


_Move = tuple[float, Decision, str]
"""An expected cost, the decision, and the slot whose tries it depends on."""


def decide(
    belief: Belief,
    turns: Iterable[Turn | Mapping[str, Any]],
    *,
    required: Iterable[str] | None = None,
    cost: float = DEFAULT_COST,
    tries: int = DEFAULT_TRIES,
    give_up_cost: float = 0.0,
) -> Decision:
    """Whether to ask, confirm, offer a choice, read back, accept or give up. It never proposes a refused value.

    Args:
        belief: Any tracker's belief after the last of `turns`.
        turns: The conversation so far, as it was given to `step`. The refusals and the tries are read from it.
        required: The slots that need a value, in the order to ask for them. By default the ontology's required slots,
            or all its slots if it requires none.
        cost: How many turns it is worth to avoid accepting one wrong value.
        tries: How many turns may ask about one slot.
        give_up_cost: How many turns it is worth to avoid giving up. Once the tries are spent, a booking with a lower
            risk is accepted.
    """
    if not isinstance(belief, Belief):
        raise JaxdstError(f"expected a belief from step(), not {type(belief).__name__}")
    if isinstance(turns, str | Mapping) or not isinstance(turns, Iterable):
        raise JaxdstError(f"turns must be a list of all the turns so far, not {type(turns).__name__}")
    history = History()
    for turn in turns:
        history = history.after(turn if isinstance(turn, Turn) else turn_from_plain(turn, False), belief.ontology)
    return Policy(belief.ontology, required, cost, tries, give_up_cost).decide(belief, history)


class Policy:
    """The arguments of `decide`, checked, for a caller that keeps a `History` in place of the turns."""

    def __init__(
        self,
        ontology: Ontology | None,
        required: Iterable[str] | None = None,
        cost: float = DEFAULT_COST,
        tries: int = DEFAULT_TRIES,
        give_up_cost: float = 0.0,
    ) -> None:
        check_range("give_up_cost", give_up_cost, 0.0, 1e9)
        check_range("cost", cost, 0.0, 1e9)
        check_range("tries", tries, 1, MAX_TURNS)
        self._required, self._cost, self._tries = _required_slots(ontology, required), cost, tries
        self._give_up_cost = give_up_cost

    def decide(self, belief: Belief, history: History) -> Decision:
        guesses = Guesses(belief, history, self._required)
        decision, slot = self._next(guesses, history)
        if not decision.act or history.tries.get(fold(slot), 0) < self._tries:
            return decision
        risk, acceptance, _ = self._accept(guesses)
        is_whole = {guess.slot for guess in guesses.booking}.issuperset(guesses.needed)
        return acceptance if is_whole and risk < self._give_up_cost else Decision("give_up", slot=slot)

    def _next(self, guesses: Guesses, history: History) -> tuple[Decision, str]:
        # These turns are spent under any plan, and if they come first, one read-back checks what they bring too.
        best = {guess.slot: guess for guess in guesses.booking}
        for slot in guesses.needed:
            if slot not in best or REPAIR * (best[slot].doubt - _misheard(slot, history)) > 1:
                return _ask(slot), slot
        for guess in guesses.left_out:
            is_new = guess.pair not in history.put_up and history.allows(guess.pair)
            has_tries_to_spare = history.tries.get(guess.pair[0], 0) < self._tries / 2
            if self._cost * guess.p > 1 + SAYING and is_new and has_tries_to_spare:
                return _check([guess], guesses), guess.slot
        return min(self._moves(guesses, history), key=itemgetter(0))[1:]

    def _moves(self, guesses: Guesses, history: History) -> Iterator[_Move]:
        booking = guesses.booking
        yield self._accept(guesses)

        proposals = []
        for guess in booking:
            others = [other.doubt for other in booking if other is not guess]
            misheard = _misheard(guess.slot, history)
            yield 1 + self._finish([*others, misheard]), _ask(guess.slot), guess.slot
            rivals = [] if guess.slot in guesses.multivalued else guesses.ranked[guess.slot][1:]
            allowed = [each for each in [guess, *rivals] if history.allows(each.pair)][:2]
            if allowed and self._cost * guess.doubt > SAYING + REPAIR * allowed[0].doubt:
                proposals.append((allowed[0], guess))
            if len(allowed) == 2 and allowed[1].p > allowed[0].doubt / 2:
                settles = min(1.0, allowed[0].p + allowed[1].p) * (1 - misheard)
                yield 1 + 2 * SAYING + REPAIR * (1 - settles) + self._finish(others), _choose(allowed), guess.slot

        proposals.sort(key=lambda proposal: proposal[0].p)
        for count in range(1, len(proposals) + 1):
            checked, settled = zip(*proposals[:count], strict=True)
            if history.allows(*[guess.pair for guess in checked]):
                others = [guess.doubt for guess in booking if guess not in settled]
                cost = 1 + sum(SAYING + REPAIR * guess.doubt for guess in checked) + self._finish(others)
                yield cost, _check(checked, guesses), checked[0].slot

    def _accept(self, guesses: Guesses) -> _Move:
        risk = self._cost * sum(guess.doubt for guess in guesses.booking)
        return risk, Decision("accept", values=_values(guesses.booking, guesses)), ""

    def _finish(self, doubts: Sequence[float]) -> float:
        """The expected cost of ending from these doubts: by accepting, or by first reading back what is worth it."""
        read_back = 1 + sum(min(self._cost * doubt, SAYING + REPAIR * doubt) for doubt in doubts)
        return min(self._cost * sum(doubts), read_back)


def _required_slots(ontology: Ontology | None, required: Iterable[str] | None) -> Sequence[str]:
    if required is None:
        if ontology is None:
            raise JaxdstError("name the required slots, or load the tracker with an ontology or slots")
        return ontology.required or tuple(ontology.informable)
    if isinstance(required, str) or not isinstance(required, Iterable):
        raise JaxdstError(f"required must be a list of slots, not {required!r:.60}")
    slots = list(required)
    for slot in slots:
        if not isinstance(slot, str) or not fold(slot):
            raise JaxdstError(f"{slot!r:.60} is not a slot name")
        if ontology and fold(slot) not in ontology.slots:
            raise JaxdstError(f"{slot!r:.60} is not one of the tracker's slots: {', '.join(ontology.informable)}")
    return [ontology.slots[fold(slot)] for slot in slots] if ontology else slots


def _misheard(slot: str, history: History) -> float:
    """The doubt that one more answer about this slot is expected to leave."""
    tries = history.tries.get(fold(slot), 0)
    return (MISHEARD + tries) / (ANSWERS + tries)


def _ask(slot: str) -> Decision:
    return Decision("ask", format_acts([Act("request", ((slot, None),))]), slot)


def _choose(options: Sequence[Guess]) -> Decision:
    return Decision("choose", _act("select", options), options[0].slot, options=tuple(each.value for each in options))


def _check(checked: Sequence[Guess], guesses: Guesses) -> Decision:
    slots = list(guesses.ranked)
    checked = sorted(checked, key=lambda guess: (slots.index(guess.slot), -guess.p))
    act, values = _act("expl-conf", checked), _values(checked, guesses)
    if len(checked) == 1:
        return Decision("confirm", act, checked[0].slot, values)
    return Decision("read_back", act, values=values)


def _act(act_type: str, guesses: Sequence[Guess]) -> str:
    return format_acts([Act(act_type, tuple((guess.slot, guess.value) for guess in guesses))])


def _values(chosen: Sequence[Guess], guesses: Guesses) -> dict[str, str | tuple[str, ...]]:
    return {
        slot: tuple(guess.value for guess in chosen if guess.slot == slot) if slot in guesses.multivalued else value
        for slot, value, _, _ in chosen
    }
