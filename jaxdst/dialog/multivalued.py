"""A slot with several values, split into ordinary slots that any tracker or scorer can take, and joined again.

Each value gets a slot, such as `toppings=ham`, in which it is the only value. Values that are not listed, or are too
many, take spare slots such as `guests#1` as they come up. The slot's own name stays, for what is not about one value:
a request, `dontcare`, and whether anything was given.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from jaxdst.dialog.acts import CACHED_TEXTS, DONTCARE, THIS, Act, fold, format_acts, parse_acts
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.meaning import Pair, read_utterance
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog, Label, Turn
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_SLOTS, MAX_VALUES_AT_ONCE

SOME, UNLISTED, UNWANTED = "(some)", "(unlisted)", "(unwanted)"
"""The first two are values of the slot's own name. `UNWANTED` is a denial, for trackers that read none."""
_MOST_WITH_OWN_SLOTS = 64

Spares = Mapping[Pair, str]
"""The spare slot that each folded pair has taken."""


class SplitOntology(Ontology):
    """Its written form has the `whole` one too, so that a model file keeps it."""

    whole: Ontology

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"whole": self.whole.to_dict()}


class Split:
    """Takes values as `keyed_turn` leaves them.

    Args:
        spares: How many spare slots a slot gets, if it needs any and the limit on slots allows.
        reads_denials: Whether a `deny` is enough to take a value back.

    Attributes:
        own: For each slot with several values, folded, the slot of each of its folded values. It may be empty.
        spare: For each such slot, its spare slots. It has them only if its values have none of their own.
    """

    def __init__(self, whole: Ontology, spares: int = MAX_VALUES_AT_ONCE, reads_denials: bool = True) -> None:
        self.whole, self._reads_denials = whole, reads_denials
        listed = {slot: _listed(whole, slot) for slot in map(fold, whole.multivalued)}
        with_own = _with_own_slots(listed, MAX_SLOTS - len(whole.slots))
        room = MAX_SLOTS - len(whole.slots) - sum(len(listed[slot]) for slot in with_own)
        spares = min(spares, room // max(1, len(listed) - len(with_own)))
        self.own: dict[str, dict[str, str]] = {}
        self.spare: dict[str, list[str]] = {}
        informable: dict[str, Iterable[str]] = dict(whole.informable)
        for slot, values in listed.items():
            name, has_own = whole.slots[slot], slot in with_own
            informable[name] = (SOME, UNLISTED)
            self.own[slot] = {key: f"{name}={whole.keyed(name, values[key])}" for key in values if has_own}
            self.spare[slot] = [] if has_own else [f"{name}#{number}" for number in range(1, spares + 1)]
            parts = {part: [values[key]] + [UNWANTED] * (not reads_denials) for key, part in self.own[slot].items()}
            for part in (*parts, *self.spare[slot]):
                if fold(part) in whole.slots:
                    raise JaxdstError(
                        f"the slot {part!r:.60} has a name that {name!r:.60} needs for a value; rename it"
                    )
                informable[part] = parts.get(part, ())
        self.ontology = SplitOntology(informable, whole.requestable, whole.methods)
        self.ontology.whole = whole

    def parts(self, slot: str) -> list[str]:
        """The slots for the values of a folded slot."""
        return [*self.own[slot].values(), *self.spare[slot]]

    def needs_spare(self, slot: str, value: str) -> bool:
        """Both are folded."""
        return bool(self.spare.get(slot)) and value != DONTCARE and self.whole.allows(slot, value)

    def pair(self, slot: str, value: str, spares: Spares) -> Pair | None:
        """The split form of a value of a slot with several values, or None if it found no spare slot."""
        slot, key = fold(slot), fold(value)
        if key == DONTCARE or not self.whole.allows(slot, key):
            return self.whole.slots[slot], DONTCARE if key == DONTCARE else UNLISTED
        part = self.own[slot].get(key) or spares.get((slot, key))
        return None if part is None else (part, self.whole.values[slot].get(key, value))

    def mentions(self, turn: Turn) -> dict[Pair, float]:
        """The turn's pairs that need a spare slot, each with the total of its scores. The system's score 1."""
        this = read_utterance(turn.system).context.slot or THIS
        totals: dict[Pair, float] = {}
        for text, score in ((turn.system, 1.0), *turn.user):
            pairs = [(this if slot == THIS else slot, value) for _, slot, value in read_utterance(text).pairs]
            for pair in dict.fromkeys(pairs):
                if self.needs_spare(*pair):
                    totals[pair] = totals.get(pair, 0.0) + score
        return totals

    def spares_for(self, dialog: Dialog, wanted: Iterable[Pair] = ()) -> Spares:
        """For a whole dialog: labelled values first, then those `wanted`, then the best heard while slots last."""
        if not any(self.spare.values()):
            return {}
        goals = [label.goal for label in dialog.labels or () if label]
        labelled = [(fold(slot), fold(value)) for goal in goals for slot in goal for value in goal[slot]]
        needed = dict.fromkeys(pair for pair in (*labelled, *wanted) if self.needs_spare(*pair))
        heard = [mention for turn in dialog.turns for mention in self.mentions(turn).items()]
        free, spares = {slot: iter(parts) for slot, parts in self.spare.items()}, {}
        for pair in needed | dict(sorted(heard, key=lambda mention: -mention[1])):
            if part := next(free[pair[0]], None):
                spares[pair] = part
            elif pair in needed:
                raise JaxdstError(f"dialog {dialog.id}: {self.no_room(pair[0])}")
        return spares

    def no_room(self, slot: str) -> JaxdstError:
        return JaxdstError(f"{self.whole.slots[slot]!r:.60} has more values than the limit of {len(self.spare[slot])}")

    def turn(self, turn: Turn, spares: Spares) -> Turn:
        prompt, taken = read_utterance(turn.system), tuple(spares.items())
        this, user = prompt.context.slot, turn.user
        if read_back := [(slot, value) for act, slot, value in prompt.pairs if act in ("expl-conf", "impl-conf")]:
            user = user and [(self._with_no_placed(text, this, read_back), score) for text, score in user]
        user = user and [(_acts(self, text, this, True, taken), score) for text, score in user]
        return Turn(_acts(self, turn.system, None, False, taken), user, turn.asr, turn.restart, turn.binding_offers)

    def dialog(self, dialog: Dialog, spares: Spares, says_some: bool = True) -> Dialog:
        """Without `says_some`, labels give a slot's own name only `dontcare`, or a value that its list lacks."""
        labels = dialog.labels and [label and self._label(label, spares, says_some) for label in dialog.labels]
        return Dialog(dialog.id, [self.turn(turn, spares) for turn in dialog.turns], labels)

    def joined(self, belief: Belief) -> Belief:
        """A belief about the split slots as one about the whole ones, which it takes to be independent."""
        slots = {slot: belief.slots[slot] for slot in self.whole.informable if slot in belief.slots}
        unheard = {slot: belief.unheard[slot] for slot in self.whole.informable if slot in belief.unheard}
        for key, slot in zip(self.own, self.whole.multivalued, strict=True):
            general = slots.get(slot, {})
            values = {value: p for part in self.parts(key) for value, p in held(belief, part).items() if p}
            slots[slot] = values | ({DONTCARE: general[DONTCARE]} if general.get(DONTCARE) else {})
            if general.get(UNLISTED):
                unheard[slot] = unheard.get(slot, 0.0) + general[UNLISTED]
        return Belief(slots, belief.requested, belief.method, unheard, None, self.whole)

    def _label(self, label: Label, spares: Spares, says_some: bool) -> Label:
        pairs = [(slot, value) for slot, values in label.goal.items() if fold(slot) in self.own for value in values]
        goal = {slot: values for slot, values in label.goal.items() if fold(slot) not in self.own}
        return replace(label, goal=goal | {slot: (value,) for slot, value in self._told(pairs, spares, says_some)})

    def _told(self, pairs: Iterable[Pair], spares: Spares, says_some: bool) -> Iterator[Pair]:
        """Values that are given together. Their slot's own name gets one value: the one that says most."""
        general: dict[str, set[str]] = {}
        for slot, value in pairs:
            said = general.setdefault(self.whole.slots[fold(slot)], {SOME} if says_some else set())
            part, meant = self.pair(slot, value, spares) or (slot, UNLISTED)
            if fold(part) in self.own:
                said.add(meant)
            else:
                yield part, meant
        for slot, said in general.items():
            if said:
                yield slot, min(said, key=[DONTCARE, UNLISTED, SOME].index)

    def _with_no_placed(self, text: str, this: str | None, read_back: Sequence[Pair]) -> str:
        """A no that repeats values of a set, as in "no, just ham", becomes a denial of what it is about."""
        said = read_utterance(text)
        if "negate" not in said.types:
            return text
        given = {(this if slot == THIS else slot, value) for act, slot, value in said.pairs if act == "inform"}
        if not any(pair in given and pair[0] in self.own for pair in read_back):
            return text
        rest = [pair for pair in dict.fromkeys(read_back) if pair not in given]
        restated = {slot for slot, _ in given}
        blamed = [pair for pair in rest if pair[0] in restated]
        if any(act == "deny" for act, _, _ in said.pairs):
            blamed = []
        elif not blamed and given.issubset(read_back):
            if len(rest) != 1:  # Nothing shows which is wrong.
                return text
            blamed = rest
        acts = [act for act in parse_acts(text) if act.type != "negate" and act != Act("deny")]
        return format_acts([Act("deny", tuple(blamed)), *acts] if blamed else acts)

    def _act(self, act: Act, this: str | None, by_user: bool, spares: Spares) -> Iterator[Act]:
        kept, several = [], []
        for slot, value in act.pairs:
            named = this if this and fold(slot) == THIS else slot
            if act.type != "request" and value and value.strip() and fold(named) in self.own:
                several.append((named, value))
            else:
                kept.append((slot, value))
        if not several:
            yield act
        elif act.type == "select":  # As a choice in each value's own slot, it would be evidence for all of them.
            yield from [Act(act.type, tuple(kept))] if kept else []
            yield Act("request", tuple(dict.fromkeys((slot, None) for slot, _ in several)))
        elif act.type in ("inform", "offer"):
            yield Act(act.type, (*kept, *self._told(several, spares, says_some=True)))
        else:
            pairs = [pair for slot, value in several if (pair := self.pair(slot, value, spares))]
            yield from [Act(act.type, (*kept, *pairs))] if kept or pairs else []
            if act.type == "deny" and by_user and not self._reads_denials:
                unwanted = [(part, UNWANTED) for part, _ in pairs if fold(part) not in self.own]
                yield from [Act("inform", (pair,)) for pair in unwanted]


def whole_of(written: Mapping[str, Any] | None) -> Ontology | None:
    """The ontology that a written one was split from, if it was."""
    return Ontology.from_dict(written["whole"]) if written and "whole" in written else None


def held(belief: Belief, part: str) -> dict[str, float]:
    """The one value of a value's slot with its probability, or nothing."""
    return {value: p for value, p in belief.slots.get(part, {}).items() if value not in (DONTCARE, UNWANTED)}


@lru_cache(CACHED_TEXTS)
def _acts(split: Split, text: str, this: str | None, by_user: bool, taken: tuple[tuple[Pair, str], ...]) -> str:
    return format_acts([each for act in parse_acts(text) for each in split._act(act, this, by_user, dict(taken))])


def _listed(whole: Ontology, slot: str) -> dict[str, str]:
    return {key: value for key, value in whole.values[slot].items() if key != DONTCARE}


def _with_own_slots(listed: Mapping[str, Mapping[str, str]], room: int) -> set[str]:
    """The slots whose values get a slot each. The longest lists take spares in their place until all fit."""
    with_own = {slot for slot, values in listed.items() if 0 < len(values) <= _MOST_WITH_OWN_SLOTS}
    while sum(len(listed[slot]) if slot in with_own else MAX_VALUES_AT_ONCE for slot in listed) > room:
        longest = max(filter(with_own.__contains__, listed), key=lambda slot: len(listed[slot]), default=None)
        if longest is None or len(listed[longest]) <= MAX_VALUES_AT_ONCE:
            raise JaxdstError(
                f"the ontology has more slots than the limit of {MAX_SLOTS}: one with several values counts once "
                f"more for each of them, up to {MAX_VALUES_AT_ONCE} times"
            )
        with_own.remove(longest)
    return with_own
