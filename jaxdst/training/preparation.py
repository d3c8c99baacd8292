"""From corpora to a vocabulary and encoded examples."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.turns import Dialog
from jaxdst.encoding.batches import EncodedDialogs, encode_dialogs, in_chunks, make_encoder
from jaxdst.encoding.labels import LabelEncoder
from jaxdst.encoding.vocabulary import Vocabulary
from jaxdst.errors import JaxdstError
from jaxdst.settings import AnySettings, DynamicSettings
from jaxdst.training.census import Census, labelled_ontology
from jaxdst.training.cues import learn_cues
from jaxdst.training.examples import Examples
from jaxdst.training.folds import fold_of

_CHUNK_TURNS = 4096


class Prepared(NamedTuple):
    vocabulary: Vocabulary
    training: Examples
    dev: Examples | None


def prepare(
    settings: AnySettings, corpora: Sequence[Corpus], dev: Sequence[Corpus] = (), start: Vocabulary | None = None
) -> Prepared:
    """Encodes labelled corpora for training. `start` is the vocabulary of a model to be fine-tuned."""
    if settings.uses_asr and any(corpus.ontology is None for corpus in corpora):
        # Words can only bring up the slots and values that something names.
        found = labelled_ontology(corpora)
        corpora, dev = (
            [each if each.ontology else Corpus(each.name, each.kind, found, each.dialogs) for each in group]
            for group in (corpora, dev)
        )
    census = Census(settings)
    in_training = set().union(*(census.add(corpus) for corpus in corpora))
    for corpus in dev:
        if shared := [name for mark, name in census.add(corpus, training=False).items() if mark in in_training]:
            raise JaxdstError(
                f"the dev set {corpus.name} shares {len(shared)} dialogs with the training set, such as {shared[0]}"
            )
    vocabulary = census.vocabulary(start)
    by_fold = [vocabulary]
    if isinstance(settings, DynamicSettings) and settings.use_asr:
        cues, of_folds = learn_cues(corpora, settings, vocabulary)
        vocabulary, *by_fold = (replace(vocabulary, cues=each) for each in (cues, *of_folds))
    labeller = LabelEncoder(census.room, census.right_values)

    def encoded(corpora: Sequence[Corpus], vocabularies: list[Vocabulary]) -> Iterator[EncodedDialogs]:
        for corpus in corpora:
            encoders = [make_encoder(settings, each, corpus.ontology, census.room) for each in vocabularies]
            labelled = (
                dialog for dialog in corpus.dialogs(labels=True, asr=settings.uses_asr) if any(dialog.labels or ())
            )
            for chunk in in_chunks(labelled, _CHUNK_TURNS):
                for fold, encoder in enumerate(encoders):
                    yield encode_dialogs(
                        [dialog for dialog in chunk if fold_of(dialog, len(encoders)) == fold], encoder, labeller
                    )

    layouts = make_encoder(settings, vocabulary, None, census.room).layout, labeller.layout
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
