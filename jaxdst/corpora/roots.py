"""The places that hold a corpus's files: unpacked folders and archives."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from jaxdst.corpora.decoding import check_size
from jaxdst.corpora.layouts import DSTC1_OFFICIAL, LAYOUTS, SGD_SCHEMA, SGD_SPLITS
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike, cache_folder


class Root(Protocol):
    path: Path

    def names(self, folder: str) -> list[str]:
        """The files directly in `folder`, which ends with a slash."""

    def read(self, name: str) -> bytes | None:
        """A file's content, or None if there is no such file."""


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def names(self, folder: str) -> list[str]:
        return sorted(file.name for file in (self.path / folder).glob("*"))

    def read(self, name: str) -> bytes | None:
        path = self.path / name
        try:
            if not path.is_file():
                return None
            self._check_links(name)
            with path.open("rb", buffering=0) as file:
                check_size(os.fstat(file.fileno()).st_size)
                return file.read()
        except OSError as error:
            raise JaxdstError(f"cannot be read: {error.strerror}") from error

    def _check_links(self, name: str) -> None:
        """A top folder such as `data` may be a link to another disk, but no link below may lead out of it."""
        top, *below = name.split("/")
        walked = f"{self.path}/{top}"
        for part in below:
            walked += f"/{part}"
            # Paths stay text here because this runs for every call.
            if os.path.islink(walked):  # noqa: PTH114
                target = Path(walked).resolve()
                if not any(target.is_relative_to(folder.resolve()) for folder in (self.path, self.path / top)):
                    raise JaxdstError(f"the link {walked} reaches outside the dataroot")


def downloads_folder() -> Path:
    return cache_folder() / "corpora"


def open_roots(dataroots: Sequence[PathLike]) -> Iterator[Root]:
    """The roots under the given paths, or the downloaded ones. An archive is read only once it is reached."""
    paths = [Path(dataroot).expanduser() for dataroot in dataroots]
    try:
        places = [place for path in paths for place in _places(path)] if paths else _inside(downloads_folder())
    except OSError as error:
        raise JaxdstError(f"{error.filename}: cannot be read: {error.strerror}") from error
    for place in places:
        if place.is_dir():
            yield Folder(place)
        else:
            from jaxdst.corpora.archive import open_archive  # Spares folders the import of tarfile.

            yield open_archive(place)


def _places(path: Path) -> list[Path]:
    if not path.exists():
        raise JaxdstError(f"the dataroot {path} does not exist")
    parents = (Path(os.path.normpath(path.absolute())).parent, path.resolve().parent)
    for parent in parents:
        # DSTC1's `install` looks like a whole corpus, as it has the lists, but the calls are beside it.
        if (
            path.resolve() == (parent / DSTC1_OFFICIAL.config).parent.resolve()
            and (parent / DSTC1_OFFICIAL.calls).is_dir()
        ):
            return [parent]
    if path.is_file() or _is_unpacked(path):
        # SGD's archive has a top folder, so it stays apart where several archives are unpacked together.
        return [path, path / "sgd"] if _is_unpacked(path / "sgd") else [path]
    if inside := _inside(path):
        return inside
    for parent in parents:
        if _is_unpacked(parent):
            return [parent]
    lists = " or ".join(f"{layout.config}*{layout.list_suffix}" for layout in LAYOUTS)
    raise JaxdstError(f"the dataroot {path} holds no DSTC corpus: no {lists}, nor SGD's */{SGD_SCHEMA}")


def _inside(path: Path) -> list[Path]:
    """The corpora side by side in one folder, unpacked ones first."""
    unpacked = [child for child in sorted(path.glob("[!.]*")) if _is_unpacked(child)]
    return unpacked + sorted(path.glob("dstc*.tar.gz")) + sorted(path.glob("sgd*.tar.*"))


def _is_unpacked(path: Path) -> bool:
    if any((path / split / SGD_SCHEMA).is_file() for split in SGD_SPLITS.values()):
        return True
    return any(any((path / layout.config).glob(f"*{layout.list_suffix}")) for layout in LAYOUTS)
