"""Small corpora for the tests of scoring and reports."""

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog, Label, Turn

DRINKS = Ontology({"drink": ["Café", "tea", "milk"], "size": ["small", "large"]}, ["price"], ["none", "byconstraints"])


def label(**goal):
    return Label({slot: (values,) if isinstance(values, str) else values for slot, values in goal.items()})


def one_dialog(labels, turns=None, ontology=None):
    """By default every turn mentions both slots."""
    turns = turns or [Turn("", "inform(drink=tea, size=small)")] * len(labels)
    return Corpus.of([Dialog("d1", turns, labels)], ontology)


def graded(cases):
    """A corpus with a one-turn dialog for each (confidence over 0.5, whether it is right), and its beliefs."""
    turn = Turn("", "inform(drink=tea)")
    dialogs = [Dialog(f"d{i}", [turn], [label(drink="tea" if right else "milk")]) for i, (_, right) in enumerate(cases)]
    return Corpus.of(dialogs), [[Belief({"drink": {"tea": p}})] for p, _ in cases]


def verdict(goal, mentioned=None):
    """A DSTC1 label."""
    return Label(goal, judged=frozenset(goal), mentioned=frozenset(goal if mentioned is None else mentioned))


def dstc1_dialog(labels, turns=None):
    dialog = Dialog("d1", turns or [Turn()] * len(labels), labels)
    return Corpus("buses", "dstc1", None, lambda labels, asr: iter([dialog]))
