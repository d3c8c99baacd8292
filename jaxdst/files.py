"""Writing files whole or not at all, temporary files that no kill leaves for good, and the per-user cache folder."""

import errno
import io
import os
import re
import select
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from jaxdst.errors import JaxdstError

PathLike = str | os.PathLike[str]
PACKED_SUFFIXES = (".gz", ".tgz", ".zip", ".bz2", ".xz", ".zst")

_BUFFER_BYTES = 1 << 16
_MAX_LINKS = 40
_OWN_DESCRIPTORS = Path("/proc/self/fd")
_DESCRIPTOR = re.compile(r"(?:/dev|(?P<process>/proc/\d+)(?:/task/\d+)?)/fd/(?P<number>\d{1,9})")
_SCRATCH_LOCK = re.compile(r"\.jaxdst-[0-9a-f]{12}\.tmp")


@contextmanager
def atomic_write(path: PathLike, can_gzip: bool = False) -> Iterator[BinaryIO]:
    """Yields a file that replaces `path` only if the block ends normally. A stream is added to, as the block goes.

    Args:
        can_gzip: The caller honours `.gz`.
    """
    _check_name(path, can_gzip)
    with _appending(path) if is_stream(path) else _replacing(path) as file:
        yield file


def check_writable(path: PathLike, can_gzip: bool = False) -> None:
    """Fails now if `atomic_write(path)` would fail after long work."""
    _check_name(path, can_gzip)
    with writing_to(path):
        if (descriptor := _own_descriptor(path)) is not None:
            os.write(descriptor, b"")
        elif not is_stream(path):
            with scratch_folder(_real(path).parent):
                pass


def is_stream(path: PathLike) -> bool:
    """Whether `path` can be written to but must not be replaced: a pipe, a device, or a file that is held open."""
    with writing_to(path):
        is_special = Path(path).exists() and not (Path(path).is_file() or Path(path).is_dir())
        return is_special or bool(_named_descriptor(path)) or _own_descriptor(path) is not None


@contextmanager
def writing_to(place: PathLike, advice: str = "") -> Iterator[None]:
    """Turns the system's errors, such as a full disk, into one line that names `place` and the cause."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise JaxdstError(f"{place}: cannot be written: {error.strerror or error}{advice and '; '}{advice}") from error


def temporary_file() -> BinaryIO:
    """An unbuffered file with no name, so that it ends with its process. A failed `write` names its folder."""
    import tempfile

    advice = "TMPDIR moves it"
    with writing_to("a temporary file", advice):
        place = f"a temporary file in {tempfile.gettempdir()}"
    with writing_to(place, advice), tempfile.TemporaryFile() as file:
        return _Output(os.dup(file.fileno()), "r+", place, advice)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yields a hidden folder in `parent`, and removes it. After a kill, the next process to ask for one there does.

    A locked file beside the folder shows that it is in use, since the system frees a lock however its process ends.
    """
    _remove_abandoned(parent)
    while True:
        lock = parent / f".jaxdst-{os.urandom(6).hex()}.tmp"
        try:
            with lock.open("xb") as file:
                _take_lock(file, wait=True)
                if lock.exists():  # Until it was locked, another process could take it for abandoned.
                    lock.with_suffix("").mkdir()
                    yield lock.with_suffix("")
                    return
        finally:
            _remove_scratch(lock)


def cache_folder() -> Path:
    """Holds downloaded corpora and compiled programs. `JAXDST_CACHE` moves it."""
    import platformdirs

    return Path(os.environ.get("JAXDST_CACHE") or platformdirs.user_cache_dir("jaxdst"))


class _Output(io.FileIO):
    """Names `place` in its own failures alone, so that it is not blamed for an input that is read meanwhile."""

    def __init__(self, file: PathLike | int, mode: str, place: PathLike, advice: str = "") -> None:
        super().__init__(file, mode)
        self._place, self._advice = place, advice

    def write(self, data: Any, /) -> int:
        """A disk that fills up takes a part of the data, and gives the cause only when it is offered the rest."""
        whole = rest = memoryview(data).cast("B")
        with writing_to(self._place, self._advice):
            while rest:
                try:
                    rest = rest[os.write(self.fileno(), rest) :]
                except BlockingIOError:  # Whoever shares a pipe can make it non-blocking.
                    select.select([], [self], [])
        return len(whole)


def _check_name(path: PathLike, can_gzip: bool) -> None:
    """Refuses a name that promises something other than the file that would be written."""
    suffix = Path(path).suffix.lower()
    if path == "-":
        raise JaxdstError("-: cannot be written: for standard output, give /dev/stdout")
    if os.fspath(path).endswith(("/", "/.", os.sep)):
        raise JaxdstError(f"{path}: cannot be written: it is a folder's name; add a file's")
    if suffix in PACKED_SUFFIXES and not (can_gzip and suffix == ".gz"):
        raise JaxdstError(f"{path}: cannot be written: the file would not be compressed; leave out {suffix}")
    if os.path.isdir(path):  # noqa: PTH112
        raise JaxdstError(f"{path}: cannot be written: it is a folder")


def _appending(path: PathLike) -> BinaryIO:
    """A descriptor is shared rather than opened again, so that all who write to it keep one position."""
    for printed in (sys.stdout, sys.stderr):
        with suppress(AttributeError, ValueError, OSError):  # It is absent, closed or broken.
            printed.flush()
    with writing_to(path):
        descriptor = _own_descriptor(path)
        raw = _Output(path, "a", path) if descriptor is None else _Output(os.dup(descriptor), "w", path)
    return io.BufferedWriter(raw)


@contextmanager
def _replacing(path: PathLike) -> Iterator[BinaryIO]:
    """The draft has no name until it is whole, where the file system allows that, so that a kill leaves nothing."""
    target = _real(path)
    with ExitStack() as cleanup:
        with writing_to(path):
            unnamed = _open_unnamed(target.parent)
            if unnamed is None:
                draft = cleanup.enter_context(scratch_folder(target.parent)) / target.name
            raw = _Output(draft if unnamed is None else unnamed, "w", path)
        file = cleanup.enter_context(io.BufferedWriter(raw, _BUFFER_BYTES))
        yield file
        with writing_to(path):
            file.flush()
            os.fsync(file.fileno())
            if unnamed is not None:
                draft = cleanup.enter_context(scratch_folder(target.parent)) / target.name
                # Before 3.13, Python follows the link only when it is given a folder's descriptor, here unused.
                os.link(_OWN_DESCRIPTORS / str(unnamed), draft, src_dir_fd=unnamed)
            file.close()
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


def _open_unnamed(folder: Path) -> int | None:
    if hasattr(os, "O_TMPFILE") and _OWN_DESCRIPTORS.is_dir():
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


def _real(path: PathLike) -> Path:
    return Path(os.path.realpath(path))


def _named_descriptor(path: PathLike) -> re.Match[str] | None:
    """Follows links one at a time, since the last step from `/dev/stdout` leads on to the file behind it."""
    link = Path(path)
    for _ in range(_MAX_LINKS):
        link = _real(link.parent) / link.name
        if (named := _DESCRIPTOR.fullmatch(str(link))) or not link.is_symlink():
            return named
        link = link.parent / link.readlink()
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))


def _own_descriptor(path: PathLike) -> int | None:
    """The descriptor of this process that `path` names, or standard output or error if that goes to the same file."""
    named = _named_descriptor(path)
    if named and named["process"] in (None, str(_real(_OWN_DESCRIPTORS).parent)):
        return int(named["number"])
    for standard in (1, 2):
        with suppress(OSError):
            if Path(path).is_file() and os.path.samestat(Path(path).stat(), os.fstat(standard)):
                return standard
    return None


@lru_cache
def _remove_abandoned(parent: Path) -> None:
    """Once for each folder, so that writing many files does not list them all each time."""
    with suppress(OSError):
        for name in filter(_SCRATCH_LOCK.fullmatch, os.listdir(parent)):  # noqa: PTH208
            with suppress(OSError), (parent / name).open("r+b") as file:
                if _take_lock(file, wait=False):
                    _remove_scratch(parent / name)


def _remove_scratch(lock: Path) -> None:
    shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
    with suppress(OSError):
        lock.unlink()


def _take_lock(file: BinaryIO, wait: bool) -> bool:
    """Where there are no locks, none is ever taken, so nothing counts as abandoned."""
    with suppress(ImportError, OSError):
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        return True
    return False
