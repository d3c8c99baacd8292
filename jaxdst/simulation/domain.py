"""An ontology as the simulator uses it. No draw costs more for a slot with more values."""

from random import Random
from zlib import crc32

from jaxdst.dialog.acts import DONTCARE, Act, fold
from jaxdst.dialog.meaning import Pair
from jaxdst.dialog.ontology import Ontology

_MADE_UP_VALUES = 40
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


class Domain:
    """Names are in the ontology's spelling.

    Attributes:
        values: Each slot's values, made up if it lists none. Earlier ones are more popular.
        methods: The ontology's methods by folded name.
        offer_slot: The slot by which an offer names its item. It is a goal slot only if users can search `byname`.
        search_slots: The slots that users constrain a search by.
    """

    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology
        self.values = {name: _values(name, ontology.values[slot]) for slot, name in ontology.slots.items()}
        self.methods = {fold(method): method for method in ontology.methods}
        self.offer_slot = ontology.slots.get("name", "name")
        if "byname" not in self.methods or len(self.values) == 1:
            while fold(self.offer_slot) in ontology.slots:
                self.offer_slot = f"offered {self.offer_slot}"
        self.search_slots = [slot for slot in self.values if slot != self.offer_slot]

    def spell(self, slot: str, value: str) -> Pair:
        """A folded pair in the ontology's spelling. Made-up values are their own folded form."""
        return self.ontology.slots[slot], value if value == DONTCARE else self.ontology.values[slot].get(value, value)

    def draw_slots(self, rng: Random, most: int) -> list[str]:
        """The slots that one dialog is about."""
        if self.offer_slot in self.values and rng.random() < 0.02:
            return [self.offer_slot]
        return rng.sample(self.search_slots, min(most, len(self.search_slots)))

    def draw_value(self, rng: Random, slot: str) -> str:
        """A value by Zipf's law. Slots outside the goal, such as a phone number, get a new word."""
        if slot not in self.values:
            return _word(rng)
        values = self.values[slot]
        return values[int((len(values) + 1) ** rng.random()) - 1]

    def other_value(self, rng: Random, slot: str, value: str) -> str:
        """Any value but this one, which for a slot with one value means `dontcare`."""
        if self.values[slot] == (value,):
            return DONTCARE
        while (other := self.draw_value(rng, slot)) == value:
            pass
        return other

    def sounds_like(self, slot: str, heard: str, rank: int) -> str:
        """The value of `slot` that `heard` is mistaken for, the same in every dialog. Each rank gives another."""
        values = self.values[slot]
        index = (stable_hash(heard) + rank) % len(values)
        return values[index - 1] if values[index] == heard else values[index]

    def slots_sharing(self, slot: str, value: str) -> list[str]:
        """The other slots that list this value, as origin and destination do."""
        folded = fold(value)
        listed = self.ontology.values
        return [name for other, name in self.ontology.slots.items() if name != slot and folded in listed[other]]


def act(act_type: str, slot: str, value: str | None = None) -> Act:
    return Act(act_type, ((slot, value),))


def stable_hash(text: str) -> int:
    """Unlike `hash`, the same in every process."""
    return crc32(text.encode())


def _values(slot: str, listed: dict[str, str]) -> tuple[str, ...]:
    if listed:
        return tuple([name for value, name in listed.items() if value != DONTCARE]) or (DONTCARE,)
    rng = Random(slot)
    return tuple(dict.fromkeys(_word(rng) for _ in range(_MADE_UP_VALUES)))


def _word(rng: Random) -> str:
    return "".join(rng.choices(_SYLLABLES, k=3))
