"""Labels that write `none` or `not mentioned` for a slot that has not been said."""

import string
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache

from msgspec.structs import replace

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.acts import CACHED_TEXTS, fold
from jaxdst.dialog.meaning import Pair, interpret, read_utterance
from jaxdst.dialog.printing import printable
from jaxdst.dialog.turns import Dialog, Label

PLACEHOLDERS = frozenset(["none", "**none**", "null", "n/a", "not mentioned", "notmentioned", "not given"])


class WithoutPlaceholders(Corpus):
    """A corpus whose labels leave out each placeholder that no hypothesis ever gives as a value of that slot.

    Only the first placeholder costs anything: one more pass over the corpus. The challenges' labels stay as they are.

    Attributes:
        unsaid: Each slot and value, folded, that has been read as unsaid in the dialogs given so far.
    """

    def __init__(self, corpus: Corpus) -> None:
        super().__init__(corpus.name, corpus.kind, corpus.ontology, self._read)
        self._corpus = corpus
        self.unsaid: dict[Pair, None] = {}

    def parts(self) -> list[Corpus]:
        parts = self._corpus.parts()
        return [self] if parts == [self._corpus] else [WithoutPlaceholders(part) for part in parts]

    def _read(self, labels: bool, asr: bool) -> Iterator[Dialog]:
        dialogs = self._corpus.dialogs(labels, asr)
        return map(self._cleaned, dialogs) if self.kind == "plain" else dialogs

    def _cleaned(self, dialog: Dialog) -> Dialog:
        labels = dialog.labels or ()
        written = {values for label in labels if label for values in label.goal.values()}
        if not any(_is_placeholder(value) for values in written for value in values):
            return dialog
        return replace(dialog, labels=[label and self._cleaned_label(label) for label in labels])

    def _cleaned_label(self, label: Label) -> Label:
        goal = {
            slot: kept
            for slot, values in label.goal.items()
            if (kept := tuple([value for value in values if not self._reads_as_unsaid(slot, value)]))
        }
        return replace(label, goal=goal)

    def _reads_as_unsaid(self, slot: str, value: str) -> bool:
        if not _is_placeholder(value) or (pair := (fold(slot), fold(value))) in self._given:
            return False
        self.unsaid[pair] = None
        return True

    @cached_property
    def _given(self) -> set[Pair]:
        """The placeholders that some hypothesis gives: in its acts, or as all the words of an answer about the slot."""
        given: set[Pair] = set()
        for dialog in self._corpus.dialogs(asr=True):
            for turn in dialog.turns:
                context = read_utterance(turn.system).context
                pairs = [pair for acts, _ in turn.user for pair in interpret(acts, context).sets.items()]
                if context.slot:
                    pairs += [(context.slot, fold(words).strip(string.punctuation)) for words, _ in turn.asr]
                given.update(pair for pair in pairs if _is_placeholder(pair[1]))
        return given


def placeholder_note(unsaid: Collection[Pair]) -> str:
    values = " and ".join(map(repr, dict.fromkeys(value for _, value in unsaid)))
    slots = printable(", ".join(dict.fromkeys(slot for slot, _ in unsaid)))
    return f"Note: labels of {values} are read as unsaid, since no hypothesis gives that value for {slots}."


@lru_cache(CACHED_TEXTS)
def _is_placeholder(value: str) -> bool:
    return fold(value.replace("_", " ").replace("-", " ")) in PLACEHOLDERS
