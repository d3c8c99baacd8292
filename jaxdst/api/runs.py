"""The forms in which `compare` and `report` take their groups of runs."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from jaxdst.api.tracking import RULE_TRACKERS, ModelLike, track
from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.belief import Belief
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike
from jaxdst.reports.names import named_by_file
from jaxdst.scoring.comparison import Track
from jaxdst.scoring.scores import Scores
from jaxdst.tracker import Tracker

Run: TypeAlias = "PathLike | Scores | ModelLike | Tracker[Any]"
Groups: TypeAlias = "PathLike | Sequence[PathLike] | Mapping[str, Run | Iterable[Run]]"
BUILT_IN = (*RULE_TRACKERS, "bundled")


def as_groups(groups: Groups, dataset: str, output: PathLike | None = None) -> dict[str, list[Track | Scores]]:
    """Files that come without names are groups of one, named after themselves. None may be the `output`."""
    given = groups if isinstance(groups, Mapping) else named_by_file(groups, dataset)
    checked = {}
    for name, runs in given.items():
        listed = list(runs) if isinstance(runs, Iterable) and not isinstance(runs, str | Mapping) else [runs]
        identities = [os.path.realpath(run) if isinstance(run, str | os.PathLike) else id(run) for run in listed]
        if len(set(identities)) < len(identities):
            raise JaxdstError(f"the group {name!r} has the same run twice, which would understate its spread")
        if output is not None and os.path.realpath(output) in identities:
            raise JaxdstError(f"{output}: the output would replace a run of the group {name!r}")
        checked[str(name)] = list(map(_as_run, listed))
    return checked


def _as_run(run: Any) -> Track | Scores:
    if isinstance(run, str) and run in BUILT_IN and not Path(run).is_file():
        return partial(_tracked, run)
    if isinstance(run, str | os.PathLike):
        return partial(_tracked, Path(run)) if _is_model_file(Path(run)) else run
    return run if isinstance(run, Scores) else partial(_tracked, run)


def _tracked(model: Any, corpus: Corpus) -> dict[str, Sequence[Belief]]:
    return dict(track(corpus, model))


def _is_model_file(path: Path) -> bool:
    """safetensors starts with its header's length in eight bytes, and then that header, a JSON object."""
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(9)[4:] == b"\0\0\0\0{"
