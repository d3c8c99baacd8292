"""Lex V2's responses, Lambda events and conversation logs, which share one shape."""

import base64
import zlib
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from jaxdst.corpora.converters.hypotheses import convert
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_DIALOG_BYTES

_KIND = "Lex V2 response, Lambda event or log entry"
_PACKED_FIELDS = ("interpretations", "sessionState", "inputTranscript")
_GZIP_IN_BASE64 = "H4sI"
_Score = Annotated[float, Meta(ge=0.0, le=1.0)]


class Value(Struct, rename="camel"):
    interpreted_value: str | None = None
    original_value: str | None = None
    resolved_values: list[str] | None = None


class Slot(Struct, rename="camel"):
    value: Value | None = None
    values: "list[Slot] | None" = None
    sub_slots: "dict[str, Slot | None] | None" = None


class Intent(Struct, rename="camel"):
    name: str
    slots: dict[str, Slot | None] | None = None
    confirmation_state: str | None = None


class Confidence(Struct):
    score: _Score | None = None


class Interpretation(Struct, rename="camel"):
    intent: Intent
    nlu_confidence: Confidence | _Score | None = None


class ResolvedContext(Struct):
    intent: str | None = None


class Transcription(Struct, rename="camel"):
    transcription: str = ""
    transcription_confidence: Confidence | _Score | None = None
    resolved_context: ResolvedContext | None = None
    resolved_slots: dict[str, Slot | None] | None = None


class DialogAction(Struct, rename="camel"):
    type: str | None = None
    slot_to_elicit: str | None = None


class SessionState(Struct, rename="camel"):
    intent: Intent | None = None
    dialog_action: DialogAction | None = None


class Result(Struct, rename="camel"):
    interpretations: list[Interpretation] | None = None
    session_state: SessionState | None = None
    input_transcript: str | None = None
    transcriptions: list[Transcription] | None = None


def read_result(document: Mapping[str, Any]) -> Result:
    if isinstance(document, Mapping):
        document = {**document, **{name: _unpacked(name, document.get(name)) for name in _PACKED_FIELDS}}
    result = convert(document, Result, _KIND)
    if result.interpretations is None:
        if result.session_state is None:
            raise JaxdstError(f"not a {_KIND}: it has neither `interpretations` nor `sessionState`")
        if result.session_state.intent and result.input_transcript:
            result.interpretations = [Interpretation(result.session_state.intent)]
    return result


def score_of(confidence: Confidence | float | None) -> float | None:
    return confidence.score if isinstance(confidence, Confidence) else confidence


def _unpacked(name: str, field: object) -> object:
    """`RecognizeUtterance` sends its fields as JSON, compressed with gzip and then encoded in base64."""
    if not (isinstance(field, str) and field.startswith(_GZIP_IN_BASE64)):
        return field
    try:
        data = zlib.decompressobj(wbits=31).decompress(base64.b64decode(field), MAX_DIALOG_BYTES)
        if name == "inputTranscript" and not data.startswith(b'"'):
            return data.decode()
        return msgspec.json.decode(data)
    except (ValueError, RecursionError, zlib.error, msgspec.DecodeError):
        return field  # Words may begin so too. In any other field, a text is refused by its type.
