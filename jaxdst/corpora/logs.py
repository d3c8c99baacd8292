"""What the call logs of DSTC1 and DSTC2 have in common. Fields that are not declared here are skipped unread."""

from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any, Generic, Protocol, TypeVar

import msgspec
from msgspec import Struct

from jaxdst.corpora.decoding import Scalar, decode
from jaxdst.dialog.acts import CACHED_TEXTS
from jaxdst.dialog.turns import Label, Turn
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_HYPOTHESES

T = TypeVar("T")
Acts = TypeVar("Acts")
Hypotheses = Annotated[list[T], msgspec.Meta(max_length=MAX_HYPOTHESES)]
_LONGEST_CACHED = 4096


class Record(Struct, rename="kebab", gc=False):
    """An object of a DSTC file, whose keys have hyphens."""


class LogAct(Record):
    act: str
    slots: list[tuple[str, Scalar | None]]


class SluHypothesis(Record, Generic[Acts]):
    slu_hyp: Acts
    score: float


class AsrHypothesis(Record):
    asr_hyp: str
    score: float


class Output(Record, Generic[Acts]):
    dialog_acts: Acts = None  # type: ignore[assignment]


class Numbered(Record, kw_only=True):
    turn_index: int | None = None


class Call(Record, Generic[T]):
    """A log file or a label file."""

    session_id: str | int
    turns: list[T]


class Reader(Protocol):
    """Turns one challenge's files into turns and labels."""

    log: msgspec.json.Decoder[Call[Any]]
    label: msgspec.json.Decoder[Call[Any]]

    def turn(self, logged: Any) -> Turn: ...

    def labeller(self) -> Callable[[tuple[Any, Any]], Label]:
        """A function to call with each (logged turn, labelled turn) of one call, in order."""


_ACTS = msgspec.json.Decoder(list[LogAct] | None)
_encode = msgspec.json.Encoder().encode


def remembering(convert: Callable[[list[LogAct]], T]) -> Callable[[object], T]:
    """`convert` for an act list that is not decoded yet. A corpus repeats few lists, so each is decoded once."""

    def read(data: bytes) -> T:
        try:
            acts = decode(data, _ACTS)
        except JaxdstError as error:
            raise JaxdstError(f"in a list of acts: {error}") from error
        return convert(acts or [])

    cached = lru_cache(CACHED_TEXTS)(read)

    def remembered(acts: object) -> T:
        data = _encode(acts)
        return cached(data) if len(data) <= _LONGEST_CACHED else read(data)

    return remembered
