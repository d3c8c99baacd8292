"""N-best lists as recognisers give them (probabilities, log scores or only an order), as probabilities."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import lru_cache
from itertools import islice
from numbers import Real
from typing import Any, Protocol

from jaxdst.dialog.acts import CACHED_TEXTS
from jaxdst.dialog.dialects import user_acts
from jaxdst.dialog.extractions import are_scored_acts, extracted_acts, is_extraction, json_acts
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_HYPOTHESES

NBest = Sequence[tuple[str, float]]


class _Model(Protocol):
    def model_dump(self) -> Mapping[str, Any]: ...


Hypothesis = str | Mapping[str, Any] | _Model
"""A text or, in an SLU's list, slots with their values."""
Hypotheses = Hypothesis | Iterable[Hypothesis | tuple[Hypothesis, float | None]] | Mapping[str, float]
"""What `read_nbest` takes."""

RANK_EXPONENT = 2
"""With no scores, the hypothesis at rank r weighs 1 / r ** RANK_EXPONENT. docs/data.md has the fit."""
_ROUNDING = 0.001
_ROUNDED_ONE = 1.0 + _ROUNDING


def read_nbest(given: Hypotheses, kind: str, read_text: Callable[[str], str]) -> NBest:
    """(text, probability) pairs in the order given. `read_text` checks each text, and may rewrite it."""
    pairs = []
    are_probabilities = True
    entries: Any = given if type(given) in (list, tuple) else _entries(given, kind)
    for entry in entries:
        try:
            text, score = entry if type(entry) is tuple or not _is_hypothesis(entry) else (entry, None)
        except (TypeError, ValueError):
            raise _not_a_list(kind) from None
        if not isinstance(text, str):
            if kind != "SLU" or not is_extraction(text):
                raise _not_a_list(kind)
            text = extracted_acts(text)
        if type(score) is not float or not 0.0 <= score <= _ROUNDED_ONE:
            are_probabilities = False
        pairs.append((read_text(text), score))
    if len(pairs) > MAX_HYPOTHESES:
        raise JaxdstError(f"the {kind} list is over the limit of {MAX_HYPOTHESES:,} hypotheses a turn")
    if are_probabilities:
        return tuple(pairs)  # type: ignore[arg-type]
    return tuple(zip([text for text, _ in pairs], _probabilities(pairs, kind), strict=True))


@lru_cache(CACHED_TEXTS)
def read_acts(text: str) -> str:
    """An SLU hypothesis that is a text, of acts or of a JSON object, in the acts that trackers know."""
    return user_acts(json_acts(text) if text.lstrip().startswith("{") else text)


def read_hypothesis(given: Hypothesis) -> str:
    """The same for one in any form."""
    return read_nbest([(given, 1.0)], "SLU", read_acts)[0][0]


def softmax(log_scores: Sequence[float]) -> list[float]:
    """Probabilities that total 1, or all 0 if every score is minus infinity."""
    best = max(log_scores)
    if best == -math.inf:
        return [0.0] * len(log_scores)
    return _normalised([math.exp(score - best) for score in log_scores])


def _is_hypothesis(entry: object) -> bool:
    return type(entry) is not list and (isinstance(entry, str) or is_extraction(entry))


def _entries(given: Any, kind: str) -> Iterable[Any]:
    if isinstance(given, Mapping) and (kind != "SLU" or are_scored_acts(given)):
        given = given.items()
    elif _is_hypothesis(given):
        return [(given, 1.0)]
    if not isinstance(given, Iterable):
        raise _not_a_list(kind)
    entries = list(islice(given, MAX_HYPOTHESES + 1))
    if isinstance(given, Set) and len(entries) > 1 and isinstance(entries[0], str):
        raise JaxdstError(f"{kind} hypotheses without scores need an order: give a list, not a set")
    return entries


def _probabilities(pairs: Sequence[tuple[str, object]], kind: str) -> list[float]:
    if all(score is None for _, score in pairs):
        return _normalised([rank**-RANK_EXPONENT for rank in range(1, len(pairs) + 1)])
    scores = [_number(text, score, kind) for text, score in pairs]
    lowest, highest = min(scores), max(scores)
    if lowest < 0.0 and highest <= _ROUNDING:
        return softmax(scores)
    if lowest >= -_ROUNDING and highest <= _ROUNDED_ONE:
        return [max(0.0, score) for score in scores]
    # Percentages, logits and a -1 for "unknown" cannot be told apart, and each calls for another reading.
    cause = "is over 1" if lowest >= -_ROUNDING else f"is positive, and another is negative, {lowest:g}"
    advice = "give probabilities, or log scores with the best one subtracted"
    raise _bad_score(*pairs[scores.index(highest)], kind, f"{cause}; {advice}")


def _number(text: str, score: object, kind: str) -> float:
    if score is None:
        raise JaxdstError(f"{kind} hypothesis {text[:60]!r} has no score; give one to every hypothesis, or to none")
    if isinstance(score, bool) or not isinstance(score, Real):
        raise _bad_score(text, score, kind, "is not a number")
    if score != score or score == math.inf:
        raise _bad_score(text, score, kind, "is not finite")
    try:
        return float(score)
    except OverflowError:
        return -math.inf if score < 0 else math.inf


def _normalised(weights: Sequence[float]) -> list[float]:
    total = math.fsum(weights)
    return [weight / total for weight in weights]


def _bad_score(text: str, score: object, kind: str, cause: str) -> JaxdstError:
    return JaxdstError(f"the score {score!r:.30} of {kind} hypothesis {text[:60]!r} {cause}")


def _not_a_list(kind: str) -> JaxdstError:
    return JaxdstError(f"the {kind} list must hold (text, score) pairs, or texts from the best down")
