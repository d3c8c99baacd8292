"""Fetches the public DSTC2 and DSTC3 archives into the cache, where `read` finds them by default."""

import io
import tempfile
from pathlib import Path

import msgspec

from jaxdst.corpora.archive import Archive
from jaxdst.corpora.datasets import Dataset, datasets_in
from jaxdst.corpora.decoding import decode
from jaxdst.corpora.layouts import DSTC2
from jaxdst.corpora.roots import downloads_folder
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_ARCHIVE_BYTES

BASE_URL = "https://github.com/matthen/dstc/releases/download/v1"
ARCHIVES: dict[str, dict[str, tuple[str, ...]]] = {
    "dstc2": {"dstc2_traindev": ("dstc2_train", "dstc2_dev"), "dstc2_test": ("dstc2_test",)},
    "dstc3": {"dstc3_seed": ("dstc3_seed",), "dstc3_test": ("dstc3_test",)},
}
"""Each corpus's archives, with the datasets that they must hold."""
RETRIES = 3
TIMEOUT_SECONDS = 30
"""How long the server may be silent."""

_ASKING_AGAIN_MAY_HELP = (408, 429)
_ANY_JSON = msgspec.json.Decoder(msgspec.Raw)


def download(name: str, base_url: str = BASE_URL) -> list[Path]:
    """Fetches those archives of `dstc2` or `dstc3` that the cache lacks, and returns the folder of each.

    A folder appears only once every call on its archive's own lists is in it.
    """
    if name not in ARCHIVES:
        raise JaxdstError(f"cannot download {name!r}: choose {' or '.join(ARCHIVES)}")
    cache = downloads_folder()
    for archive, datasets in ARCHIVES[name].items():
        try:
            if not (cache / archive).exists():
                cache.mkdir(parents=True, exist_ok=True)
                _install(f"{base_url.rstrip('/')}/{archive}.tar.gz", datasets, cache / archive)
        except OSError as error:
            raise JaxdstError(f"{cache}: cannot be written: {error.strerror}; JAXDST_CACHE moves the cache") from error
    return [cache / archive for archive in ARCHIVES[name]]


def _install(url: str, datasets: tuple[str, ...], target: Path) -> None:
    # `read` passes over folders whose names start with a dot, so a killed download is never mistaken for a corpus.
    with tempfile.TemporaryDirectory(prefix=".download-", dir=target.parent) as scratch:
        packed, unpacked = Path(scratch, "archive"), Path(scratch, "unpacked")
        _fetch(url, packed)
        try:
            _unpack(Archive(packed), datasets, unpacked)
        except JaxdstError as error:
            raise JaxdstError(f"{url}: {str(error).removeprefix(str(packed)).lstrip(':/ ')}") from error
        if not target.exists():  # Another process may have finished first.
            unpacked.rename(target)


class _HopelessError(Exception):
    """Of a kind that pooch does not retry, as it does every ValueError and HTTP error."""


class _BoundedFile(io.BufferedWriter):
    def flush(self) -> None:
        super().flush()
        if self.tell() > MAX_ARCHIVE_BYTES:
            raise _HopelessError(f"it is over the limit of {MAX_ARCHIVE_BYTES:,} bytes")


def _fetch(url: str, path: Path) -> None:
    import pooch

    pooch.get_logger().setLevel("WARNING")  # It would announce the scratch folder.
    source = pooch.Pooch(path.parent, "", {path.name: None}, {path.name: url}, retry_if_failed=RETRIES)
    try:
        source.fetch(path.name, downloader=_fetch_once)
    except (OSError, _HopelessError) as error:  # The HTTP client's errors are OSErrors.
        raise JaxdstError(f"{url}: cannot be downloaded: {error}") from error


def _fetch_once(url: str, path: str, _source: object) -> None:
    import pooch

    try:
        with _BoundedFile(io.FileIO(path, "w")) as file:
            pooch.HTTPDownloader(chunk_size=1 << 20, timeout=TIMEOUT_SECONDS)(url, file, None)
    except (OSError, ValueError) as error:
        status = getattr(getattr(error, "response", None), "status_code", 0)
        if isinstance(error, ValueError) or (status // 100 == 4 and status not in _ASKING_AGAIN_MAY_HELP):
            raise _HopelessError(error) from error
        raise


def _unpack(archive: Archive, datasets: tuple[str, ...], folder: Path) -> None:
    names = [DSTC2.config + file for file in archive.names(DSTC2.config) if file.startswith("ontology")]
    for dataset in datasets:
        calls = Dataset(archive, DSTC2, dataset).calls if dataset in datasets_in(archive) else []
        if not calls:
            raise JaxdstError(f"it lists no calls of {dataset}")
        names.append(f"{DSTC2.config}{dataset}{DSTC2.list_suffix}")
        names += [f"{DSTC2.calls}{call}/{file}" for call in calls for file in (DSTC2.log, DSTC2.label)]
    for name in names:
        data = archive.read(name)
        if data is None:
            raise JaxdstError(f"{name} is absent, though the archive lists its call")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(_compact(name, data) if name.endswith(".json") else data)


def _compact(name: str, data: bytes) -> bytes:
    """Most of a log is indentation, which every later read would have to pass over."""
    try:
        return msgspec.json.format(decode(data, _ANY_JSON), indent=-1)
    except JaxdstError as error:
        raise JaxdstError(f"{name}: {error}") from error
