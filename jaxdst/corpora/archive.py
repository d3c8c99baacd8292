"""A corpus archive, read in one pass and never unpacked."""

import posixpath
import tarfile
import zlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from jaxdst.corpora.layouts import LAYOUTS, SGD_SCHEMA, SGD_SPLITS, stays_inside
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_MEMBERS, MAX_DIALOG_BYTES

_CORPUS_FILES = (".json", *(layout.list_suffix for layout in LAYOUTS))


class Archive:
    """Calls are not stored in their list's order, so each file is kept in memory, compressed on its own."""

    def __init__(self, path: Path) -> None:
        self.path = path
        files = {name: zlib.compress(data, 1) for name, data in _corpus_files(path)}
        top = _top_folder(files)
        self._files = {name.removeprefix(top): data for name, data in files.items() if name.startswith(top)}

    def names(self, folder: str) -> list[str]:
        return sorted(posixpath.basename(name) for name in self._files if f"{posixpath.dirname(name)}/" == folder)

    def read(self, name: str) -> bytes | None:
        return zlib.decompress(self._files[name]) if name in self._files else None


def open_archive(path: Path) -> Archive:
    """Datasets of the same archive share one pass over it."""
    status = path.stat()
    return _open_version(path, (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(4)
def _open_version(path: Path, version: tuple[int, ...]) -> Archive:
    return Archive(path)


class _BoundedMember(tarfile.TarInfo):
    def _proc_member(self, tar: tarfile.TarFile) -> tarfile.TarInfo:
        """tarfile's hook for subclasses. It reads a long name whole, so the size has to be checked before."""
        if not self.isfile():
            _check_member(self)
        return super()._proc_member(tar)  # type: ignore[misc]


def _corpus_files(path: Path) -> Iterator[tuple[str, bytes]]:
    try:
        with tarfile.open(path, tarinfo=_BoundedMember) as tar:
            unpacked = 0
            for count, member in enumerate(tar, 1):
                unpacked = max(unpacked, member.offset_data) + member.size
                if unpacked > MAX_ARCHIVE_BYTES or count > MAX_ARCHIVE_MEMBERS:
                    limits = f"{MAX_ARCHIVE_BYTES:,} unpacked bytes or {MAX_ARCHIVE_MEMBERS:,} members"
                    raise JaxdstError(f"it is over the limit of {limits}")
                if not stays_inside(member.name):
                    raise JaxdstError(f"the member {member.name!r:.100} reaches outside the archive")
                name = posixpath.normpath(member.name)
                # Links are never followed. macOS adds a "._" file beside each real one.
                if member.isfile() and name.endswith(_CORPUS_FILES) and not posixpath.basename(name).startswith("."):
                    _check_member(member)
                    yield name, tar.extractfile(member).read()  # type: ignore[union-attr]
            tar.fileobj.read(1 << 20)  # The checksum follows the padding.
    except JaxdstError as error:
        raise JaxdstError(f"{path}: {error}") from error
    except PermissionError as error:
        raise JaxdstError(f"{path}: cannot be read: {error.strerror}") from error
    except (tarfile.TarError, zlib.error, EOFError, OSError, ValueError, RecursionError) as error:
        cause = str(error).partition(":\n")[0]
        raise JaxdstError(f"{path}: truncated, damaged or not a .tar.gz archive: {cause}") from error


def _check_member(member: tarfile.TarInfo) -> None:
    if not 0 <= member.size <= MAX_DIALOG_BYTES:
        raise JaxdstError(f"the member {member.name!r:.100} is over the limit of {MAX_DIALOG_BYTES:,} bytes")


def _top_folder(files: dict[str, bytes]) -> str:
    """People repack a corpus with the folder that they unpacked it into."""
    for name in files:
        folder = f"/{posixpath.dirname(name)}/"
        for split in SGD_SPLITS.values():
            if f"/{name}".endswith(f"/{split}/{SGD_SCHEMA}"):
                return name.removesuffix(f"{split}/{SGD_SCHEMA}")
        for layout in LAYOUTS:
            if name.endswith(layout.list_suffix) and folder.endswith(f"/{layout.config}"):
                return folder.removesuffix(layout.config)[1:]
    return ""
