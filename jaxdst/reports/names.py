"""Names for trackers that are given as bare files."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike


def named_by_file(paths: PathLike | Sequence[PathLike], dataset: str) -> dict[str, PathLike]:
    """`focus.dstc2_dev.track.json.gz` is `focus`. Where that would confuse two files, paths are shown whole."""
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise JaxdstError("runs that are not files need names: give a dict from each name to its runs")
    whole = [os.fspath(path) for path in paths]
    if repeated := [path for path in whole if whole.count(path) > 1]:
        raise JaxdstError(f"{repeated[0]}: the file is given twice")
    endings = rf"(?<=.)([._-]{re.escape(dataset)})?(\.track)?(\.json)?(\.gz)?$"
    short = [re.sub(endings, "", Path(path).name) for path in whole]
    return dict(zip(short if len(set(short)) == len(short) else whole, paths, strict=True))
