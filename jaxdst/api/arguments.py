"""The forms in which the public functions take a dataset or an ontology."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from jaxdst.corpora.corpus import Corpus, read
from jaxdst.corpora.ontology_file import read_ontology
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike

OntologyLike = Ontology | Mapping[str, Any] | Sequence[Mapping[str, Any]] | type | PathLike
"""What `Ontology.from_dict` takes, such as a JSON Schema or a Pydantic class, or a file of it."""
Dataset = Corpus | PathLike | Iterable[Dialog]
"""A corpus, a plain file's path, a downloaded dataset's name, or dialogs."""


def as_ontology(ontology: OntologyLike) -> Ontology:
    if isinstance(ontology, Ontology):
        return ontology
    if isinstance(ontology, str | os.PathLike):
        return read_ontology(os.path.expanduser(ontology))  # noqa: PTH111
    return Ontology.from_dict(ontology)


def as_corpus(dataset: Dataset) -> Corpus:
    if isinstance(dataset, Corpus):
        return dataset
    if isinstance(dataset, str | os.PathLike):
        return read(dataset)
    dialogs = list(dataset) if isinstance(dataset, Iterable) else [dataset]
    if others := [item for item in dialogs if not isinstance(item, Dialog)]:
        raise JaxdstError(f"a dataset is a Corpus, a path, a name or a list of Dialogs, not {type(others[0]).__name__}")
    return Corpus.of(dialogs)


def as_corpora(datasets: Dataset | Iterable[Dataset]) -> list[Corpus]:
    """One dataset, or a list of them."""
    if isinstance(datasets, Corpus | str | os.PathLike):
        return [as_corpus(datasets)]
    items: list[Any] = list(datasets)
    return [as_corpus(items)] if items and isinstance(items[0], Dialog) else [as_corpus(item) for item in items]
