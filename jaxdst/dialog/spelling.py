"""How names are reported: in the ontology's spelling, else as they are held already, else as first written.

Trackers compare names by `fold`, which knows no ontology. So where one lists values that fold alike, such as 1.1 and
1.10, `keyed_turn` and `keyed_dialog` first replace them by keys that do not. `Spelling` reports a key as its value.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from msgspec.structs import replace

from jaxdst.dialog.acts import CACHED_TEXTS, DONTCARE, THIS, Act, fold, format_acts, parse_acts, tidy
from jaxdst.dialog.meaning import read_utterance
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog, Label, Turn

_ANY_SLOT = {DONTCARE: DONTCARE}
_folded = lru_cache(CACHED_TEXTS)(fold)


class Spelling:
    """Each method takes a name as written or folded. `held` are reported names, and `turn` is where it came up."""

    def __init__(self, ontology: Ontology | None) -> None:
        self._ontology = ontology
        self._slots, self._requests = (ontology.slots, ontology.requests) if ontology else ({}, {})
        self._values = {slot: _ANY_SLOT | values for slot, values in ontology.values.items()} if ontology else {}

    def slot(self, name: str, held: Iterable[str] = (), turn: Turn | None = None) -> str:
        return self._slots.get(_folded(name)) or _unlisted(name, held, turn)

    def request(self, name: str, held: Iterable[str] = (), turn: Turn | None = None) -> str:
        return self._requests.get(_folded(name)) or _unlisted(name, held, turn)

    def value(self, slot: str, name: str, held: Iterable[str] = (), turn: Turn | None = None) -> str:
        return self.listed_value(slot, name) or _unlisted(name, held, turn)

    def listed_value(self, slot: str, name: str) -> str | None:
        """The ontology's spelling of a value, if it has one."""
        if self._ontology and self._ontology.lookalikes:
            name = self._ontology.keyed(slot, name)
        return self.listed_values(slot).get(_folded(name))

    def listed_values(self, slot: str) -> Mapping[str, str]:
        """The spelling of `dontcare` and of each of a slot's listed values, by its folded name."""
        return self._values.get(_folded(slot), _ANY_SLOT)


def keyed_turn(turn: Turn, ontology: Ontology) -> Turn:
    """The turn with each of the ontology's lookalike values replaced by its key."""
    this = read_utterance(turn.system).context.slot
    user = turn.user and [(_keyed_acts(text, ontology, this), score) for text, score in turn.user]
    return Turn(_keyed_acts(turn.system, ontology, None), user, turn.asr, turn.restart, turn.binding_offers)


def keyed_dialog(dialog: Dialog, ontology: Ontology | None) -> Dialog:
    """The same for a dialog's turns and goals. Under most ontologies it is the dialog itself."""
    if ontology is None or not ontology.lookalikes:
        return dialog
    labels = dialog.labels and [label and _keyed_label(label, ontology) for label in dialog.labels]
    return Dialog(dialog.id, [keyed_turn(turn, ontology) for turn in dialog.turns], labels)


def _keyed_acts(text: str, ontology: Ontology, this: str | None) -> str:
    def keyed(slot: str, value: str | None) -> tuple[str, str | None]:
        return slot, value and ontology.keyed(this if this and fold(slot) == THIS else slot, value)

    return format_acts([Act(act.type, tuple([keyed(*pair) for pair in act.pairs])) for act in parse_acts(text)])


def _keyed_label(label: Label, ontology: Ontology) -> Label:
    goal = {slot: tuple([ontology.keyed(slot, value) for value in values]) for slot, values in label.goal.items()}
    return replace(label, goal=goal)


def unlisted_spellings(held: Iterable[str], turn: Turn | None) -> dict[str, str]:
    """The spelling of each name that is held or that the turn writes, by its folded name."""
    names: dict[str, str] = {}
    for text in (turn.system, *[text for text, _ in turn.user]) if turn else ():
        utterance = read_utterance(text)
        for name in (*utterance.requests, *[name for pair in utterance.pairs for name in pair[1:]]):
            names.setdefault(name, utterance.spellings.get(name, name))
    return names | {_folded(name): name for name in held}


def _unlisted(name: str, held: Iterable[str], turn: Turn | None) -> str:
    return unlisted_spellings(held, turn).get(_folded(name)) or tidy(name)
