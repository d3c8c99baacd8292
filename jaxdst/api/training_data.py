"""What `train` takes from a training set, and what it adds. Nothing here holds dialogs in memory."""

from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random

from msgspec.structs import replace

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.ontology import METHODS, Ontology
from jaxdst.dialog.turns import Dialog
from jaxdst.simulation import simulate
from jaxdst.simulation.degrade import miscalibrated, one_best
from jaxdst.training.preparation import hold_out
from jaxdst.training.survey import Nameless

_MADE_UP_SIZES = {"made-up a": 3, "made-up b": 6, "made-up c": 25, "made-up d": 100}
_MADE_UP = Ontology(
    {slot: [f"value {index}" for index in range(size)] for slot, size in _MADE_UP_SIZES.items()},
    requestable=[f"made-up {letter}" for letter in "abcdefgh"],
    methods=[method for method in METHODS if method != "byname"],
)


def split(corpora: Sequence[Corpus], folds: int, least: int) -> tuple[list[Corpus], list[Corpus]]:
    """Holds one of `folds` parts out of each corpus that has `least` labelled dialogs for both sides."""
    training, held_out = [], []
    for corpus in corpora:
        rest, part = hold_out(corpus, folds)
        if _has_labelled(part, least) and _has_labelled(rest, least):
            training.append(rest)
            held_out.append(part)
        else:
            training.append(corpus)
    return training, held_out


def with_degraded(corpus: Corpus, share: float) -> Corpus:
    """Follows a fixed `share` of the dialogs with a 1-best copy and a badly calibrated one, which keep their ids."""

    def source(labels: bool, asr: bool) -> Iterator[Dialog]:
        for dialog in corpus.dialogs(labels, asr):
            yield dialog
            draw = Random(f"degraded {dialog.id}").random()
            if draw < share:
                yield one_best(dialog, certain=draw < share / 2)
                yield miscalibrated(dialog)

    return Corpus(corpus.name, corpus.kind, corpus.ontology, source)


def made_up(dialogs: int) -> Corpus:
    """Simulated dialogs in a domain of four slots, each with a recogniser and a system of its own."""

    def source(labels: bool, asr: bool) -> Iterator[Dialog]:
        for dialog in simulate(_MADE_UP, dialogs, varied=True, asr=asr):
            yield replace(dialog, id=f"made-up {dialog.id}")  # A simulated dev set must not seem to overlap.

    return Nameless("the simulated dialogs", "plain", _MADE_UP, source)


def _has_labelled(corpus: Corpus, count: int) -> bool:
    labelled = (dialog for dialog in corpus.dialogs(labels=True) if any(dialog.labels or ()))
    return len(list(islice(labelled, count))) == count
