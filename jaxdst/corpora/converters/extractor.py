"""Turns from an extractor of slots and values, such as a language model with a schema."""

from collections.abc import Iterable
from typing import Any

from jaxdst.dialog.acts import fold, fold_case, parse_acts
from jaxdst.dialog.dialects import is_words
from jaxdst.dialog.extractions import is_extraction
from jaxdst.dialog.nbest import Hypotheses, read_hypothesis
from jaxdst.dialog.turns import Turn
from jaxdst.errors import ActSyntaxError, JaxdstError


def from_extractor(results: Iterable[Any], system: str = "", asr: Hypotheses | None = None) -> Turn:
    """An N-best list in which equal results add up. A result is any hypothesis, or None for a call that failed.

    Args:
        results: Samples for the same words, which weigh the same. With `asr`, one result for each of its hypotheses,
            which takes that one's probability, or a list of samples, which share it.
        system: The bot's last acts.
        asr: The recogniser's N-best list, in any form that a `Turn` takes.
    """
    given = _listed(results)
    heard = Turn(asr=asr).asr
    if asr is not None and len(heard) != len(given):
        raise JaxdstError(
            f"there are {len(given):,} results for {len(heard):,} ASR hypotheses; give one, or one list, for each"
        )
    groups = [(given, 1.0)] if asr is None else zip(map(_listed, given), [p for _, p in heard], strict=True)
    totals: dict[object, tuple[str, float]] = {}
    for group, (samples, probability) in enumerate(groups):
        for at, sample in enumerate(samples):
            if sample is None:
                continue
            text = _acts(sample, at if asr is None else group)
            first, total = totals.get(key := _meaning(text), (text, 0.0))
            totals[key] = first, total + probability / len(samples)
    return Turn(system, sorted(totals.values(), key=lambda hypothesis: -hypothesis[1]), heard)


def _acts(result: Any, index: int) -> str:
    try:
        acts = read_hypothesis(result)
    except ActSyntaxError as error:
        raise ActSyntaxError(_not_a_result(result, index)) from error
    if is_words(acts):
        raise ActSyntaxError(_not_a_result(result, index))
    return acts


def _not_a_result(result: Any, index: int) -> str:
    return f"result {index} is not a JSON object or an act string: {result!r:.80}; give None for a call that failed"


def _listed(results: Any) -> list[Any]:
    is_one = isinstance(results, str) or is_extraction(results) or not isinstance(results, Iterable)
    return [results] if is_one else list(results)


def _meaning(hypothesis: str) -> object:
    """The same for results that differ only in the order of their slots, or in case."""
    return tuple(
        (act.type, frozenset((fold(slot), value and fold_case(value)) for slot, value in act.pairs))
        for act in parse_acts(hypothesis)
    )
