"""From corpora to a vocabulary and encoded examples."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from jaxdst.corpora.corpus import Corpus
from jaxdst.corpora.folds import fold_of
from jaxdst.corpora.multivalued import split_corpus
from jaxdst.dialog.intake import admit_dialogs
from jaxdst.dialog.turns import Dialog
from jaxdst.errors import JaxdstError
from jaxdst.features.dialogs import EncodedDialogs, encode_dialogs, in_chunks
from jaxdst.features.labels import label_layout
from jaxdst.features.vocabulary import Vocabulary
from jaxdst.settings import Settings
from jaxdst.trackers.registry import spec_of
from jaxdst.training.examples import Examples
from jaxdst.training.survey import Nameless, Survey, labelled_ontology

_CHUNK_TURNS = 4096


class Prepared(NamedTuple):
    vocabulary: Vocabulary
    training: Examples
    dev: Examples | None


def prepare(
    settings: Settings, corpora: Sequence[Corpus], dev: Sequence[Corpus] = (), start: Vocabulary | None = None
) -> Prepared:
    """Encodes labelled corpora for training. `start` is the vocabulary of a model to be fine-tuned."""
    if settings.uses_asr and any(corpus.ontology is None for corpus in corpora):
        # Words can only bring up the slots and values that something names.
        found = labelled_ontology(corpora)
        corpora, dev = (
            [each if each.ontology else Corpus(each.name, each.kind, found, each.dialogs) for each in group]
            for group in (corpora, dev)
        )
    corpora, dev = ([_admitted(split_corpus(each), settings.uses_asr) for each in group] for group in (corpora, dev))
    spec = spec_of(settings.tracker)
    survey = Survey(spec.counter(settings))
    in_training = set().union(*(survey.add(corpus) for corpus in corpora))
    for corpus in dev:
        if shared := [name for mark, name in survey.add(corpus, training=False).items() if mark in in_training]:
            raise JaxdstError(
                f"the dev set {corpus.name} shares {len(shared)} dialogs with the training set, such as {shared[0]}"
            )
    vocabulary = survey.counter.extend(start or spec.vocabulary(), fine_tuning=start is not None)
    vocabulary, by_fold = spec.fit_inputs(settings, vocabulary, corpora)
    labels = label_layout(survey.capacity, survey.right_values)

    def encoded(corpora: Sequence[Corpus], vocabularies: list[Vocabulary]) -> Iterator[EncodedDialogs]:
        for corpus in corpora:
            encoders = [spec.encoder(settings, each, corpus.ontology, survey.capacity) for each in vocabularies]
            labelled = (
                dialog for dialog in corpus.dialogs(labels=True, asr=settings.uses_asr) if any(dialog.labels or ())
            )
            for chunk in in_chunks(labelled, _CHUNK_TURNS):
                for fold, encoder in enumerate(encoders):
                    yield encode_dialogs(
                        [dialog for dialog in chunk if fold_of(dialog, len(encoders)) == fold], encoder, labels
                    )

    layouts = spec.encoder(settings, vocabulary, None, survey.capacity).layout, labels
    return Prepared(
        vocabulary,
        Examples(encoded(corpora, by_fold), *layouts, settings.batch_rows),
        Examples(encoded(dev, [vocabulary]), *layouts, settings.batch_rows) if dev else None,
    )


def hold_out(corpus: Corpus, folds: int = 5) -> tuple[Corpus, Corpus]:
    """Splits a fixed one of `folds` parts off a corpus: (the rest, that part)."""

    def part(held: bool) -> Callable[[bool, bool], Iterator[Dialog]]:
        return lambda labels, asr: (d for d in corpus.dialogs(labels, asr) if (fold_of(d, folds) == 0) == held)

    return (
        Corpus(corpus.name, corpus.kind, corpus.ontology, part(False)),
        Corpus(f"the part held out of {corpus.name}", corpus.kind, corpus.ontology, part(True)),
    )


def _admitted(corpus: Corpus, reads_words: bool) -> Corpus:
    """The corpus as a tracker takes it."""

    def source(labels: bool, asr: bool) -> Iterator[Dialog]:
        return admit_dialogs(corpus.dialogs(labels, asr or reads_words), corpus.ontology, reads_words)

    kind = Nameless if isinstance(corpus, Nameless) else Corpus
    return kind(corpus.name, corpus.kind, corpus.ontology, source)
