"""Trackers for live conversations, and for whole datasets."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias

from jaxdst.api.arguments import Dataset, OntologyLike, as_corpus, as_ontology
from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.intake import require_slu
from jaxdst.dialog.multivalued import whole_of
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike
from jaxdst.limits import MAX_SLOTS, check_range
from jaxdst.multivalued import tracker_for
from jaxdst.rules import Baseline, Dstc1Baseline, Focus
from jaxdst.tracker import DEFAULT_MAX_SLOTS, Tracker

if TYPE_CHECKING:
    from jaxdst.runtime.model_file import TrainedModel

ModelLike: TypeAlias = "TrainedModel | PathLike | None"
RULE_TRACKERS = ("focus", "baseline")


def load(
    model: ModelLike = None,
    ontology: OntologyLike | None = None,
    slots: Iterable[str] | None = None,
    max_slots: int = DEFAULT_MAX_SLOTS,
) -> Tracker[Any]:
    """A tracker that is ready for live turns: nothing is compiled after this.

    Args:
        model: A model or its file, `"focus"` or `"baseline"`. By default, the bundled model.
        ontology: The goal slots with their values, the requestable slots and the methods. Other slots are ignored.
        slots: In place of an ontology, the names of the goal slots.
        max_slots: With neither, slots are taken from the turns, and a conversation has room for this many.
    """
    if slots is not None:
        if ontology is not None:
            raise JaxdstError("give either an ontology or slots, not both")
        if isinstance(slots, str):
            raise JaxdstError(f"slots must be a list of names, not the text {slots!r}")
        ontology = Ontology(dict.fromkeys(slots, ()))
    tracker = _tracker(model, None if ontology is None else as_ontology(ontology), max_slots)
    tracker.init()
    return tracker


def track(
    dataset: Dataset, model: "ModelLike | Tracker[Any]" = None, max_slots: int = DEFAULT_MAX_SLOTS
) -> Iterator[tuple[str, Sequence[Belief]]]:
    """Each dialog's id and its beliefs, one a turn, for `score` or `write_trackfile`. Dialogs are read as needed.

    Args:
        model: What `load` takes, to be used with the ontology of each part of the dataset, or what it returns.
    """
    parts = as_corpus(dataset).parts()
    if len(parts) == 1:
        return _tracked(parts[0], model, max_slots)
    loaded = model if isinstance(model, Tracker) or model in RULE_TRACKERS else as_model(model)
    return chain.from_iterable(_tracked(part, loaded, max_slots) for part in parts)


def _tracked(
    corpus: Corpus, model: "ModelLike | Tracker[Any]", max_slots: int
) -> Iterator[tuple[str, Sequence[Belief]]]:
    if isinstance(model, Tracker):
        tracker = model
    else:
        corpus.require_ontology()
        tracker = _tracker(model, corpus.ontology, max_slots, dstc1=corpus.kind == "dstc1")
    ids: deque[str] = deque()

    def dialogs() -> Iterator[Dialog]:
        read = corpus.dialogs(asr=tracker.uses_asr)
        # DSTC1 always ran an SLU, though in a few calls it understood nothing.
        for dialog in read if tracker.uses_asr or corpus.kind == "dstc1" else require_slu(read, corpus.name):
            ids.append(dialog.id)
            yield dialog

    return ((ids.popleft(), beliefs) for beliefs in tracker.track(dialogs()))


def as_model(model: ModelLike) -> "TrainedModel":
    from jaxdst.runtime.model_file import TrainedModel

    if isinstance(model, TrainedModel):
        return model
    if model is None or isinstance(model, str | os.PathLike):
        return TrainedModel.load("bundled" if model is None else model)
    hint = "; give a schema or an ontology as ontology=..." if isinstance(model, Mapping | Ontology | type) else ""
    raise JaxdstError(f"a model is a TrainedModel or a file's path, not {type(model).__name__}{hint}")


def _tracker(model: ModelLike, ontology: Ontology | None, max_slots: int, dstc1: bool = False) -> Tracker[Any]:
    check_range("max_slots", max_slots, 1, MAX_SLOTS)
    if model in RULE_TRACKERS:
        rules: Callable[..., Tracker[Any]] = Focus if model == "focus" else Dstc1Baseline if dstc1 else Baseline
        return tracker_for(ontology, partial(rules, max_slots=max_slots), reads_denials=False)
    from jaxdst.runtime.tracker import LearnedTracker

    trained = as_model(model)
    ontology = ontology or whole_of(trained.vocabulary.ontology)
    return tracker_for(ontology, partial(LearnedTracker, trained, max_slots=max_slots), reads_denials=True)
