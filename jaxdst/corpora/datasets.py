"""A named DSTC dataset: its list of calls, its ontology, and each call's log paired with its labels."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any

from jaxdst.corpora.decoding import check_turn_count, decode, each_turn, located
from jaxdst.corpora.dstc2 import Dstc2Reader
from jaxdst.corpora.layouts import DSTC2, LAYOUTS, Layout, stays_inside
from jaxdst.corpora.logs import Call, Reader
from jaxdst.corpora.ontology_file import parse_ontology
from jaxdst.corpora.roots import Root, open_roots
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike


class Dataset:
    def __init__(self, root: Root, layout: Layout, name: str) -> None:
        self.root, self.layout, self.name = root, layout, name
        self._list = f"{layout.config}{name}{layout.list_suffix}"
        try:
            self.calls = _listed_calls(root.read(self._list) or b"")
        except JaxdstError as error:
            raise JaxdstError(f"{root.path / self._list}: {error}") from error

    def dialogs(self, labels: bool, asr: bool) -> Iterator[Dialog]:
        reader = self._reader(asr)
        for call in self.calls:
            yield self._dialog(call, reader, labels)

    def _reader(self, asr: bool) -> Reader:
        if self.layout.kind == "dstc1":
            from jaxdst.corpora.dstc1 import Dstc1Reader  # Spares DSTC2 runs its start-up time.

            return Dstc1Reader(self.name, asr)
        return Dstc2Reader(asr)

    def _dialog(self, call: str, reader: Reader, labels: bool) -> Dialog:
        folder = f"{self.layout.calls}{call}/"
        file, dialog_id = folder + self.layout.log, posixpath.basename(call)
        try:
            data = self.root.read(file)
            if data is None:
                raise JaxdstError(f"the file is absent, though {self._list} lists this call")
            log = decode(data, reader.log)
            dialog_id = str(log.session_id)
            check_turn_count(len(log.turns))
            turns = each_turn(reader.turn, log.turns)
            file = folder + self.layout.label
            if not labels or (data := self.root.read(file)) is None:
                return Dialog(dialog_id, turns)
            truth = decode(data, reader.label)
            _check_parallel(log, truth)
            return Dialog(dialog_id, turns, each_turn(reader.labeller(), zip(log.turns, truth.turns, strict=True)))
        except JaxdstError as error:
            raise located(str(self.root.path / file), dialog_id, error) from error


def datasets_in(root: Root) -> dict[str, Layout]:
    return {
        file.removesuffix(layout.list_suffix): layout
        for layout in LAYOUTS
        for file in root.names(layout.config)
        if file.endswith(layout.list_suffix) and not file.startswith(".")
    }


def find_dataset(name: str, dataroots: Sequence[PathLike]) -> Dataset:
    """The dataset in the first root that has its list."""
    known: list[str] = []
    for root in open_roots(dataroots):
        layouts = datasets_in(root)
        if name in layouts:
            return Dataset(root, layouts[name], name)
        known += layouts
    where = ", ".join(map(str, dataroots)) or "the download cache"
    found = f"there are {', '.join(sorted(set(known)))}" if known else "it holds no datasets"
    advice = "" if dataroots else f"; {_how_to_get(name)}"
    raise JaxdstError(f"no file {name!r}, and no such dataset in {where}: {found}{advice}")


def find_ontology(dataset: Dataset, dataroots: Sequence[PathLike]) -> Ontology | None:
    """The test archives have no ontology of their own, so the other roots are searched too."""
    if dataset.layout is not DSTC2:
        return None
    own = [file for file in dataset.root.names(DSTC2.config) if file.startswith("ontology") and file.endswith(".json")]
    challenge = dataset.name[:5].lower()
    if challenge in ("dstc2", "dstc3"):
        wanted = f"ontology_{challenge}.json"
    elif len(own) > 1:
        raise JaxdstError(f"{dataset.root.path}: {dataset.name} could use {' or '.join(own)}; give the ontology")
    else:
        wanted = own[0] if own else "ontology_dstc2.json"
    for root in [dataset.root] if wanted in own else open_roots(dataroots):
        try:
            if (data := root.read(DSTC2.config + wanted)) is not None:
                return parse_ontology(data)
        except JaxdstError as error:
            raise JaxdstError(f"{root.path / DSTC2.config / wanted}: {error}") from error
    return None


def _how_to_get(name: str) -> str:
    if re.match(r"(train|test)\d", name):
        return "DSTC1 is not among the downloads: give your own copy as a dataroot"
    challenge = re.match(r"dstc[23]", name)
    return (
        f"give a dataroot, or run `jaxdst download {challenge[0]}`"
        if challenge
        else "check the path, or give a dataroot"
    )


def _listed_calls(data: bytes) -> list[str]:
    try:
        lines = data.decode("utf-8-sig").splitlines()
    except UnicodeError as error:
        raise JaxdstError(f"not UTF-8 text: {error}") from error
    calls: dict[str, int] = {}
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line:
            continue
        if not stays_inside(line):
            raise JaxdstError(f"line {number}: {line!r:.100} reaches outside the data folder")
        call = posixpath.normpath(line.replace("\\", "/"))
        if calls.setdefault(call, number) != number:
            raise JaxdstError(f"line {number}: {call!r:.100} is already listed on line {calls[call]}")
    return list(calls)


def _check_parallel(log: Call[Any], truth: Call[Any]) -> None:
    if str(truth.session_id) != str(log.session_id):
        raise JaxdstError(f"the labels are those of another dialog, {truth.session_id!r:.100}")
    if len(truth.turns) != len(log.turns):
        raise JaxdstError(f"the log has {len(log.turns)} turns but the labels have {len(truth.turns)}")
    for index, (logged, labelled) in enumerate(zip(log.turns, truth.turns, strict=True)):
        if logged.turn_index != labelled.turn_index and None not in (logged.turn_index, labelled.turn_index):
            raise JaxdstError(f"turn {index}: its turn-index is {labelled.turn_index}, the log's {logged.turn_index}")
