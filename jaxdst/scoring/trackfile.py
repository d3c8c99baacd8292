"""Writing and reading track files: the official JSON of either challenge, gzipped if the name ends in `.gz`."""

import gzip
import re
import time
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

import msgspec

from jaxdst.corpora.corpus import Corpus
from jaxdst.corpora.decoding import decode, each_turn, located
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.turns import Dialog
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike, atomic_write
from jaxdst.limits import MAX_TRACK_FILE_BYTES
from jaxdst.scoring import dstc1_format, dstc2_format

IN_MEMORY = "the beliefs"
"""What error messages call a track that is not a file."""
_BLOCK_BYTES = 1 << 22
_OTHER_DATASET = "is the track file for another dataset?"
_CAUSES = {
    r"Expected `float` >= \S+": "a score is negative; scores are probabilities, not log scores",
    r"Expected `float` <= \S+": "a score is over 1; scores are probabilities",
    r"Expected `null`, got `object` - at `goal-labels`": "this is a DSTC2 track file, and the dataset is DSTC1's",
}

TurnT = TypeVar("TurnT")


class _Turns(msgspec.Struct, Generic[TurnT], gc=False):
    turns: list[TurnT]


_encoder = msgspec.json.Encoder(enc_hook=lambda item: dict(item) if isinstance(item, Mapping) else float(item))
_dstc1_decoder: msgspec.json.Decoder[_Turns[Any]] = msgspec.json.Decoder(_Turns[dstc1_format.TURN_SCHEMA])
_dstc2_decoder: msgspec.json.Decoder[_Turns[Any]] = msgspec.json.Decoder(_Turns[dstc2_format.TrackedTurn])


class _Session(msgspec.Struct, rename="kebab", gc=False):
    session_id: str | int
    turns: msgspec.Raw


class _Document(msgspec.Struct, rename="kebab"):
    sessions: list[_Session]
    dataset: Any = None
    wall_time: Annotated[float, msgspec.Meta(ge=0)] | None = None


def write_trackfile(
    path: PathLike, corpus: Corpus, tracked: Iterable[tuple[str, Sequence[Belief]]] | Mapping[str, Sequence[Belief]]
) -> None:
    """Writes each (dialog id, beliefs) as it comes. The file's `wall-time` is how long that takes."""
    with (
        atomic_write(path, can_gzip=True) as raw,
        gzip.GzipFile("", "wb", 6, raw, 0) if _zipped(path) else nullcontext(raw) as file,
    ):
        start = time.perf_counter()
        file.write(b'{"dataset":%b,"sessions":[' % _encoder.encode(corpus.name))
        separator = b"\n"
        for dialog_id, beliefs in tracked.items() if isinstance(tracked, Mapping) else tracked:
            turns = _encode_turns(corpus, dialog_id, beliefs)
            file.write(b'%b{"session-id":%b,"turns":%b}' % (separator, _encoder.encode(dialog_id), turns))
            separator = b",\n"
        file.write(b'\n],"wall-time":%b}\n' % _encoder.encode(max(time.perf_counter() - start, 1e-9)))


class TrackFile:
    """A track file for `corpus`. Each dialog's turns are decoded when they are asked for.

    Attributes:
        other_dataset: The dataset that the file names, if that is not `corpus` and its ids, being positions, fit any.
    """

    def __init__(self, path: PathLike, corpus: Corpus) -> None:
        self.path, self._corpus = str(path), corpus
        document = _read_document(path)
        self.wall_time = document.wall_time
        self._sessions: dict[str, msgspec.Raw] = {}
        for session in document.sessions:
            if (dialog_id := str(session.session_id)) in self._sessions:
                raise located(self.path, dialog_id, JaxdstError("it is in the track file twice"))
            self._sessions[dialog_id] = session.turns
        differs = isinstance(document.dataset, str) and document.dataset != corpus.name
        self.other_dataset: str | None = document.dataset if differs and _are_positions(self._sessions) else None

    def beliefs(self, dialog: Dialog) -> list[Belief]:
        """What the file holds for one dialog. Unheard mass is mostly not told from unsaid."""
        to_belief = dstc1_format.to_belief if self._corpus.kind == "dstc1" else dstc2_format.to_belief
        beliefs, ontology = [to_belief(turn) for turn in self._turns(dialog)], self._corpus.ontology
        if ontology and (ontology.lookalikes or ontology.multivalued):  # Only it can say how to read them.
            return [msgspec.structs.replace(belief, ontology=ontology) for belief in beliefs]
        return beliefs

    def paired(self) -> Iterator[tuple[Dialog, list[Any]]]:
        """Each labelled dialog of the corpus with its tracked turns, which the scorers read."""
        seen = set()
        for dialog in _labelled(self._corpus):
            seen.add(dialog.id)
            yield dialog, self._turns(dialog)
        if extra := [dialog_id for dialog_id in self._sessions if dialog_id not in seen]:
            cause = f"{self._corpus.name} has no such dialog ({len(extra):,} in all); {_OTHER_DATASET}"
            raise located(self.path, extra[0], JaxdstError(cause))

    def _turns(self, dialog: Dialog) -> list[Any]:
        if dialog.id not in self._sessions:
            cause = f"it is in {self._corpus.name} but not in the track file; {_OTHER_DATASET}"
            raise located(self.path, dialog.id, JaxdstError(cause))
        return _decode_turns(self._sessions[dialog.id], self._corpus, dialog, self.path)


def paired_in_memory(
    corpus: Corpus, tracked: Iterable[Sequence[Belief]] | Mapping[str, Sequence[Belief]]
) -> Iterator[tuple[Dialog, list[Any]]]:
    """As `TrackFile.paired`, and through the same bytes, so that both score alike to the last bit."""
    by_id = {str(key): beliefs for key, beliefs in tracked.items()} if isinstance(tracked, Mapping) else {}
    remaining = iter(() if isinstance(tracked, Mapping) else tracked)
    for dialog in _labelled(corpus):
        if (beliefs := by_id.pop(dialog.id, next(remaining, None))) is None:
            cause = "lack" if isinstance(tracked, Mapping) else "end before"
            raise JaxdstError(f"the beliefs {cause} dialog {dialog.id} of {corpus.name}")
        yield dialog, _decode_turns(_encode_turns(corpus, dialog.id, beliefs), corpus, dialog, IN_MEMORY)
    if by_id or next(remaining, None) is not None:
        raise JaxdstError(f"there are beliefs for more dialogs than {corpus.name} has")


def _are_positions(ids: Collection[str]) -> bool:
    return any(all(str(number) in ids for number in range(first, first + len(ids))) for first in (0, 1))


def _labelled(corpus: Corpus) -> Iterator[Dialog]:
    """A plain file may label some dialogs only. An official score without one call would not be official."""
    for dialog in corpus.dialogs(labels=True):
        if dialog.labels is None and corpus.kind != "plain":
            raise located(corpus.name, dialog.id, JaxdstError("it has no label file to score against"))
        yield dialog


def _encode_turns(corpus: Corpus, dialog_id: str, beliefs: Sequence[Belief]) -> bytes:
    ontology = corpus.ontology
    if beliefs and beliefs[0].ontology is not ontology and beliefs[0].ontology == ontology:
        ontology = beliefs[0].ontology  # so that each turn can tell by identity that it needs no respelling
    dstc2_turn = partial(dstc2_format.from_belief, ontology=ontology, is_challenge=corpus.kind == "dstc2")
    try:
        return _encoder.encode(each_turn(dstc1_format.from_belief if corpus.kind == "dstc1" else dstc2_turn, beliefs))
    except JaxdstError as error:
        raise located(IN_MEMORY, dialog_id, error) from error


def _decode_turns(encoded: bytes | msgspec.Raw, corpus: Corpus, dialog: Dialog, source: str) -> list[Any]:
    try:
        turns = decode(b'{"turns":%b}' % encoded, _dstc1_decoder if corpus.kind == "dstc1" else _dstc2_decoder).turns
        if len(turns) != len(dialog.turns):
            raise JaxdstError(f"{len(turns)} turns are tracked, but it has {len(dialog.turns)} in {corpus.name}")
    except JaxdstError as error:
        message = str(error)
        for schema_words, cause in _CAUSES.items():
            message = re.sub(schema_words, cause, message)
        raise located(source, dialog.id, JaxdstError(message)) from error
    return turns


def _read_document(path: PathLike) -> _Document:
    content = _read_bytes(path)
    try:
        return decode(content, msgspec.json.Decoder(_Document))
    except JaxdstError as error:
        raise JaxdstError(f"{path}: not a track file: {error}") from error


def _read_bytes(path: PathLike) -> bytes:
    content = bytearray()
    try:
        size = Path(path).stat().st_size
        with gzip.open(path) if _zipped(path) else Path(path).open("rb") as file:
            while size <= MAX_TRACK_FILE_BYTES and (block := file.read(_BLOCK_BYTES)):
                content += block
                size = max(size, len(content))
    except (OSError, EOFError, zlib.error) as error:
        raise JaxdstError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from error
    if size > MAX_TRACK_FILE_BYTES:
        raise JaxdstError(f"{path}: the track file is over the limit of {MAX_TRACK_FILE_BYTES:,} bytes")
    return bytes(content)


def _zipped(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".gz"
