"""The values that a bot would book if it stopped asking, each with the chance that it is wrong."""

from collections.abc import Collection
from typing import NamedTuple

from jaxdst.deciding.history import History
from jaxdst.dialog.acts import fold
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.meaning import Pair


class Guess(NamedTuple):
    """A value as the belief spells it, with its folded `pair` and its probability."""

    slot: str
    value: str
    pair: Pair
    p: float

    @property
    def doubt(self) -> float:
        return 1.0 - self.p


class Guesses:
    """A belief, read together with the history.

    Attributes:
        ranked: Each slot's values, from the likeliest down.
        booking: The likeliest value of each needed slot, or if it takes several, those over 0.5.
        left_out: Values that may have been given, but that the booking neither has nor has a rival for.
        needed: The slots that are required, or that were probably given.
    """

    def __init__(self, belief: Belief, history: History, required: Collection[str]) -> None:
        self._belief, self._history = belief, history
        self.multivalued = belief.ontology.multivalued if belief.ontology else ()
        self.ranked: dict[str, list[Guess]] = {}
        self.booking: list[Guess] = []
        self.left_out: list[Guess] = []
        self.needed: list[str] = []
        # A slot keeps its place in `required`, and takes the belief's spelling.
        spelled = {fold(slot): slot for slot in [*required, *belief.unheard, *belief.slots]}
        needed = set(map(fold, required))
        for folded, slot in spelled.items():
            self._add(slot, folded in needed)
        self._blame_suspects()

    def _add(self, slot: str, required: bool) -> None:
        guesses = [self._guess(slot, value, p) for value, p in self._belief.slots.get(slot, {}).items()]
        ranked = self.ranked[slot] = sorted([guess for guess in guesses if guess.p > 0.0], key=lambda guess: -guess.p)
        is_needed = required or self._belief.unsaid(slot) < 0.5
        if slot in self.multivalued:
            chosen = [guess for guess in ranked if guess.p > 0.5]
            self.left_out += ranked[len(chosen) :]
        else:
            chosen = ranked[:1] if is_needed else [guess for guess in ranked[:1] if guess.p > 0.5]
            self.left_out += [] if chosen else ranked[:1]
        self.booking += chosen
        if is_needed:
            self.needed.append(slot)

    def _guess(self, slot: str, value: str, p: float) -> Guess:
        """A yes and a no count even under a tracker that ignores them, and so does a slot's list.

        A certainty that no turn explains comes from `set`, which outranks them.
        """
        ontology = self._belief.ontology
        pair = fold(slot), fold(ontology.keyed(slot, value) if ontology else value)
        is_set = p >= 1.0 and pair not in self._history.certain
        if ontology and not ontology.allows(*pair) and not is_set:
            return Guess(slot, value, pair, 0.0)
        if pair in self._history.barred and not is_set:
            p = 0.0
        return Guess(slot, value, pair, min(1.0, max(p, self._history.agreed.get(pair, 0.0))))

    def _blame_suspects(self) -> None:
        """While the booking has all the suspects of a refused read-back, their doubts total at least 1."""
        doubts = {guess.pair: max(guess.doubt, 1e-9) for guess in self.booking if guess.pair in self._history.suspects}
        if len(doubts) == len(self._history.suspects) and (total := sum(doubts.values())) < 1.0:
            self.booking = [
                guess._replace(p=1.0 - doubts[guess.pair] / total) if guess.pair in doubts else guess
                for guess in self.booking
            ]
