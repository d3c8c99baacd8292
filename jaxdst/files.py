"""Writing files whole or not at all, and the per-user cache folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from jaxdst.errors import JaxdstError

PathLike = str | os.PathLike[str]
PACKED_SUFFIXES = (".gz", ".tgz", ".zip", ".bz2", ".xz", ".zst")


@contextmanager
def atomic_write(path: PathLike, can_gzip: bool = False) -> Iterator[BinaryIO]:
    """Yields a file that replaces `path` only if the block ends normally. `can_gzip`: the caller honours `.gz`."""
    _check_name(path, can_gzip)
    target = Path(path)
    if _is_stream(target):
        with target.open("wb") as stream:
            yield stream
        return
    draft, file = _open_draft(target)
    try:
        with file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target.resolve())
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: PathLike, can_gzip: bool = False) -> None:
    """Fails now if `atomic_write(path)` would fail after long work."""
    _check_name(path, can_gzip)
    if not _is_stream(Path(path)):
        draft, file = _open_draft(Path(path))
        file.close()
        draft.unlink()


def _check_name(path: PathLike, can_gzip: bool) -> None:
    """Refuses a name that promises something other than the file that would be written."""
    suffix = Path(path).suffix.lower()
    if path == "-":
        raise JaxdstError("-: cannot be written: for standard output, give /dev/stdout")
    if os.fspath(path).endswith(("/", "/.", os.sep)):
        raise JaxdstError(f"{path}: cannot be written: it is a folder's name; add a file's")
    if suffix in PACKED_SUFFIXES and not (can_gzip and suffix == ".gz"):
        raise JaxdstError(f"{path}: cannot be written: the file would not be compressed; leave out {suffix}")


def _is_stream(path: Path) -> bool:
    """/dev/stdout and pipes can be written to, but not replaced."""
    return path.is_char_device() or path.is_fifo()


def _open_draft(target: Path) -> tuple[Path, BinaryIO]:
    if target.is_dir():
        raise JaxdstError(f"{target}: cannot be written: it is a folder")
    draft = target.resolve().with_name(f".jaxdst-{os.urandom(6).hex()}.tmp")
    try:
        return draft, draft.open("xb")
    except OSError as error:
        raise JaxdstError(f"{target}: cannot be written: {error.strerror}") from error


def cache_folder() -> Path:
    """Holds downloaded corpora and compiled programs. `JAXDST_CACHE` moves it."""
    import platformdirs

    return Path(os.environ.get("JAXDST_CACHE") or platformdirs.user_cache_dir("jaxdst"))
