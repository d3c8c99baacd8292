"""A dataset's dialogs, from wherever they are kept."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Literal, Self

from jaxdst.corpora.datasets import find_dataset, find_ontology
from jaxdst.corpora.layouts import LAYOUTS, SGD_SPLITS
from jaxdst.corpora.ontology_file import read_ontology
from jaxdst.corpora.plain import read_header, read_plain
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog
from jaxdst.errors import JaxdstError
from jaxdst.files import PACKED_SUFFIXES, PathLike

Kind = Literal["dstc1", "dstc2", "plain"]


class Corpus:
    """Dialogs that can be gone through any number of times. Iterating gives them with labels and ASR.

    Attributes:
        name: The dataset's name, or a plain file's name without its suffix.
        kind: Whose track file and scorer apply. DSTC3 has DSTC2's.
        ontology: The domain, if one was given or found.
    """

    def __init__(
        self, name: str, kind: Kind, ontology: Ontology | None, source: Callable[[bool, bool], Iterator[Dialog]]
    ) -> None:
        self.name, self.kind, self.ontology = name, kind, ontology
        self._source = source

    @classmethod
    def of(cls, dialogs: Iterable[Dialog], ontology: Ontology | None = None, name: str = "dialogs") -> Self:
        """Dialogs held in memory. They keep whatever labels and ASR they have."""
        held = tuple(dialogs)
        return cls(name, "plain", ontology, lambda labels, asr: iter(held))

    def dialogs(self, labels: bool = False, asr: bool = False) -> Iterator[Dialog]:
        """Reads each dialog when it is reached. Labels and the recogniser's words are read only on request."""
        return self._source(labels, asr)

    def parts(self) -> list["Corpus"]:
        """The same dialogs in the same order, as corpora that have one ontology each."""
        return [self]

    def require_ontology(self) -> None:
        """A challenge's figures depend on its ontology, which the test archives lack."""
        challenge = self.name[:5].lower()
        if self.kind == "dstc2" and self.ontology is None and challenge in ("dstc2", "dstc3"):
            raise JaxdstError(
                f"{self.name}: its ontology, ontology_{challenge}.json, is in no dataroot; "
                "add the archive that holds it with --dataroot, or give --ontology"
            )

    def __iter__(self) -> Iterator[Dialog]:
        return self.dialogs(labels=True, asr=True)

    def __repr__(self) -> str:
        return f"Corpus(name={self.name!r}, kind={self.kind!r}, ontology={self.ontology!r})"


class Joined(Corpus):
    """Corpora of several domains as one. It has no ontology of its own."""

    def __init__(self, name: str, parts: Sequence[Corpus]) -> None:
        def source(labels: bool, asr: bool) -> Iterator[Dialog]:
            return chain.from_iterable(part.dialogs(labels, asr) for part in parts)

        super().__init__(name, "plain", None, source)
        self._parts = list(parts)

    def parts(self) -> list[Corpus]:
        return self._parts.copy()


def read(
    dataset: PathLike, dataroot: PathLike | Sequence[PathLike] = (), ontology: Ontology | PathLike | None = None
) -> Corpus:
    """Opens a dataset.

    Args:
        dataset: A dataset's name, such as `dstc2_dev`, `train3.half1` or `sgd_dev`, or the path of a plain file.
        dataroot: Where to look for a name: unpacked archives, their `data` folders or the archives themselves.
            By default, the download cache.
        ontology: An ontology, or its file, to use in place of the dataset's own.
    """
    if ontology is not None and not isinstance(ontology, Ontology):
        ontology = read_ontology(ontology)
    _check_kind(Path(dataset))
    if _is_path(dataset):
        path = Path(dataset).expanduser()
        if os.path.exists(path) and not path.is_file():  # noqa: PTH110
            raise JaxdstError(f"{path}: a dataset is a name or a regular file; a folder of DSTC calls is a dataroot")
        return Corpus(path.stem, "plain", ontology or read_header(path), partial(read_plain, path))
    dataroots = [dataroot] if isinstance(dataroot, str | os.PathLike) else list(dataroot)
    name = str(dataset).strip()
    if name in SGD_SPLITS:
        from jaxdst.corpora.sgd import read_services

        services = read_services(name, dataroots)
        return Joined(name, [Corpus.of(dialogs, ontology or own, f"{name} {each}") for each, own, dialogs in services])
    found = find_dataset(name, dataroots)
    return Corpus(found.name, found.layout.kind, ontology or find_ontology(found, dataroots), found.dialogs)


def _check_kind(path: Path) -> None:
    """Names what to give in place of a file that holds dialogs but is no plain file."""
    name = path.name.lower()
    if name.endswith((".tar.gz", ".tgz", ".tar")):
        raise JaxdstError(f"{path}: an archive is a dataroot; the dataset is a name in it, such as dstc2_dev")
    if name.endswith(PACKED_SUFFIXES):
        raise JaxdstError(f"{path}: a dataset cannot be a compressed file; unpack it first")
    if name.endswith(tuple(layout.list_suffix for layout in LAYOUTS)):
        raise JaxdstError(
            f"{path}: this is a list of calls; the dataset is {path.stem}, and its corpus is the dataroot"
        )


def _is_path(dataset: PathLike) -> bool:
    if not isinstance(dataset, str):
        return True
    return "/" in dataset or dataset.endswith((".jsonl", ".json")) or os.path.isfile(dataset)  # noqa: PTH113
