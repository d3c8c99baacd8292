"""Typed JSON decoding whose errors name the turn and the cause."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any, TypeVar

import msgspec

from jaxdst.dialog.extractions import model_fields
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_DIALOG_BYTES, MAX_TURNS

T = TypeVar("T")
Result = TypeVar("Result")
Scalar = str | int | float | bool

_STRING_OR_NON_FINITE = rb'("(?:[^"\\]|\\.)*+"?)|(-Infinity)|NaN|Infinity'
_CAUSES = {
    "Number out of range": "a number is NaN or infinite",
    "Expected `array` of length <=": "a list is over the limit of",
}
_AT_TURN = r" - at `\$\.turns\[(\d+)\]\.?([^`]*)`$"


def decoder_of(shape: Any) -> "msgspec.json.Decoder[Any]":
    """Takes "0.7" for 0.7 and 3.0 for 3, as exports write them."""
    return msgspec.json.Decoder(shape, strict=False)


def decode(data: bytes, decoder: "msgspec.json.Decoder[T]") -> T:
    """Reads UTF-8 JSON, with or without a byte-order mark."""
    try:
        try:
            return decoder.decode(data.removeprefix(BOM_UTF8))
        except msgspec.DecodeError:
            if b"NaN" not in data and b"Infinity" not in data:
                raise
            # Python writes these words, which JSON lacks. As overflowing numbers they are reported with their place.
            # Minus infinity is a fair log score, though, which a lax decoder reads from a text.
            lowest = b"-1e999" if decoder.strict else b'"-inf"'
            numbers = re.sub(_STRING_OR_NON_FINITE, lambda match: match[1] or (lowest if match[2] else b"1e999"), data)
            return decoder.decode(numbers.removeprefix(BOM_UTF8))
    except msgspec.ValidationError as error:
        raise JaxdstError(_turn_first(str(error))) from error
    except (msgspec.DecodeError, UnicodeError) as error:
        raise JaxdstError(f"not valid UTF-8 JSON: {error}") from error
    except RecursionError:
        raise JaxdstError("the JSON is nested more deeply than the limit") from None


def convert(document: object, shape: type[T]) -> T:
    """Reads a program's dicts and lists as `decode` reads JSON. They may hold NumPy's numbers, and generators."""
    try:
        return msgspec.convert(document, shape, strict=False)
    except msgspec.ValidationError:
        return msgspec.convert(msgspec.to_builtins(document, enc_hook=_as_builtin), shape, strict=False)


def each_turn(read: Callable[[T], Result], turns: Iterable[T]) -> tuple[Result, ...]:
    """Converts a dialog's turns, naming the one that fails."""
    results: list[Result] = []
    try:
        for turn in turns:
            results.append(read(turn))
    except JaxdstError as error:
        raise JaxdstError(f"turn {len(results)}: {error}") from error
    return tuple(results)


def located(file: str, dialog_id: str, error: JaxdstError) -> JaxdstError:
    """`error` with its file and dialog in front, on one line whatever they hold."""
    message = f"{file}: dialog {dialog_id:.100}{', ' if str(error).startswith('turn ') else ': '}{error}"
    return JaxdstError("".join([char if char.isprintable() else ascii(char)[1:-1] for char in message]))


def check_turn_count(count: int) -> None:
    if count > MAX_TURNS:
        raise JaxdstError(f"{count:,} turns are over the limit of {MAX_TURNS:,} a dialog")


def check_size(size: int) -> None:
    if size > MAX_DIALOG_BYTES:
        raise JaxdstError(f"its size is over the limit of {MAX_DIALOG_BYTES:,} bytes")


def _as_builtin(item: object) -> object:
    if isinstance(item, Real):
        return float(item)
    if isinstance(item, str):
        return str(item)
    if isinstance(item, Mapping):
        return dict(item)
    if hasattr(item, "model_dump"):
        return model_fields(item)
    # Anything else is an error only if its place is read, and then the error names the place.
    return list(item) if isinstance(item, Iterable) and getattr(item, "shape", None) != () else {}


def _turn_first(message: str) -> str:
    for wording, cause in _CAUSES.items():
        message = message.replace(wording, cause)
    place = re.search(_AT_TURN, message)
    if not place:
        return message
    return f"turn {place[1]}: {message[: place.start()]}" + (f" - at `{place[2]}`" if place[2] else "")
