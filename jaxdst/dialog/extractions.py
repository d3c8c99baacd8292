"""Slots and values as an extractor returns them, such as `{"size": "large", "count": 2}`, as acts."""

from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import msgspec

from jaxdst.dialog.acts import Act, format_acts
from jaxdst.dialog.dialects import is_words
from jaxdst.dialog.ontology import value_text
from jaxdst.errors import ActSyntaxError, JaxdstError

_SCORE_KEYS = ("score", "confidence", "probability")
_HYPOTHESIS_KEYS = ("act", "acts", "hypothesis", "slots", "slu-hyp", "text", "transcript", "values")


def is_extraction(item: object) -> bool:
    """Whether it is a dict, a Pydantic model, a dataclass or a msgspec struct."""
    has_fields = any(hasattr(item, sign) for sign in ("model_dump", "__dataclass_fields__", "__struct_fields__"))
    return isinstance(item, Mapping) or (has_fields and not isinstance(item, type))


def are_scored_acts(given: Mapping[Any, Any]) -> bool:
    """Tells `{"inform(size=large)": 0.7}` from `{"count": 2}`. `{"large": 0.7}` could be meant either way."""
    if any(_is_acts(key) for key in given if isinstance(key, str) and "(" in key) or not given:
        return True
    if not all(isinstance(score, Real) and not isinstance(score, bool) for score in given.values()):
        return False
    if any(isinstance(key, str) and _is_acts(key) for key in given):
        return True
    if all(isinstance(score, float) and score <= 1 for score in given.values()):
        raise JaxdstError(
            f"{dict(given)!r:.80} may be hypotheses with scores, or slots with values; "
            'put slots and values in a list, [{...}]; words go in "asr"'
        )
    return False


def extracted_acts(extraction: object) -> str:
    """One `inform` of every value. It is empty if there is none."""
    try:
        fields = msgspec.to_builtins(extraction, enc_hook=_as_builtin, str_keys=True)
    except (TypeError, RecursionError) as error:
        raise JaxdstError(f"a hypothesis's slots and values must be such as JSON holds: {error}") from error
    if any(key in fields for key in _HYPOTHESIS_KEYS) and any(type(fields.get(key)) is float for key in _SCORE_KEYS):
        raise JaxdstError(f"{fields!r:.80} seems to be a hypothesis with its score; give the pair [hypothesis, score]")
    pairs = tuple(dict.fromkeys(_pairs(fields, "")))
    return format_acts([Act("inform", pairs)]) if pairs else ""


def json_acts(text: str) -> str:
    """The same for a JSON object as text, which is how a tool call's arguments come."""
    try:
        return extracted_acts(msgspec.json.decode(text, type=dict))
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise JaxdstError(f"the hypothesis {text!r:.80} is not a JSON object: {error}") from error


def model_fields(model: Any) -> Any:
    """A Pydantic model's fields as its schema names them. A default that it filled in was not said."""
    return model.model_dump(mode="json", by_alias=True, exclude_unset=True)


def _is_acts(text: str) -> bool:
    try:
        return not is_words(text)
    except ActSyntaxError:
        return False


def _as_builtin(item: Any) -> object:
    if hasattr(item, "model_dump"):
        return model_fields(item)
    if hasattr(item, "tolist"):  # NumPy's arrays and numbers
        return item.tolist()
    if isinstance(item, Mapping | str):
        return dict(item) if isinstance(item, Mapping) else str(item)
    raise TypeError(f"one is of type {type(item).__name__}")


def _pairs(fields: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for name, given in fields.items():
        if isinstance(given, Mapping):
            yield from _pairs(given, f"{prefix}{name}.")
            continue
        for value in given if isinstance(given, list | tuple) else [given]:
            if isinstance(value, Mapping | list | tuple):
                raise JaxdstError(f"the list for {prefix + name!r:.60} must hold texts or numbers, not {value!r:.60}")
            if value is not None and value == value and (text := value_text(value).strip()):  # NaN is pandas' null.
                yield prefix + name, text
