"""A corpus whose slots may hold several values, as a model is trained on it."""

from collections.abc import Iterable, Iterator, Sequence

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.multivalued import Split
from jaxdst.dialog.spelling import keyed_dialog
from jaxdst.dialog.turns import Dialog


def split_corpus(corpus: Corpus) -> Corpus:
    """The corpus with one value a slot. Under most ontologies it is the corpus itself."""
    if corpus.ontology is None or not corpus.ontology.multivalued:
        return corpus
    split = Split(corpus.ontology)

    def source(labels: bool, asr: bool) -> Iterator[Dialog]:
        for dialog in corpus.dialogs(labels, asr):
            keyed = keyed_dialog(dialog, split.whole)
            yield split.dialog(keyed, split.spares_for(keyed))

    return Corpus(corpus.name, corpus.kind, split.ontology, source)


def joined_tracks(corpus: Corpus, tracked: Iterable[Sequence[Belief]]) -> Iterable[Sequence[Belief]]:
    """Each dialog's beliefs for `split_corpus(corpus)`, as beliefs for the corpus."""
    if corpus.ontology is None or not corpus.ontology.multivalued:
        return tracked
    split = Split(corpus.ontology)
    return ([split.joined(belief) for belief in beliefs] for beliefs in tracked)
