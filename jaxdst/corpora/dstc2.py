"""The logs and labels of DSTC2 and DSTC3. Only what a live system has is declared, so `input.batch` is never read."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Raw

from jaxdst.corpora.decoding import Scalar, convert, decode, decoder_of
from jaxdst.corpora.logs import (
    Acts,
    AsrHypothesis,
    Call,
    Hypotheses,
    LogAct,
    Numbered,
    Output,
    Record,
    SluHypothesis,
    remembering,
)
from jaxdst.dialog.acts import Act, fold, format_acts
from jaxdst.dialog.nbest import softmax
from jaxdst.dialog.ontology import value_text
from jaxdst.dialog.turns import Label, NBest, Turn
from jaxdst.errors import JaxdstError

Words = TypeVar("Words")


class _Live(Record, Generic[Acts, Words]):
    slu_hyps: Hypotheses[SluHypothesis[Acts]]
    asr_hyps: Words = ()  # type: ignore[assignment]


class _Input(Record, Generic[Acts, Words]):
    live: _Live[Acts, Words]


class _Logged(Numbered, Generic[Acts, Words]):
    input: _Input[Acts, Words]
    output: Output[Acts] | None = None


class _Semantics(Record):
    json: Raw


class _Labelled(Numbered):
    goal_labels: dict[str, Scalar]
    method_label: str | None = None
    requested_slots: tuple[str, ...] | None = None
    semantics: _Semantics | None = None


_WITH_WORDS = _Logged[Any, list[AsrHypothesis]]
_WITHOUT_WORDS = _Logged[Any, Any]
_WORDS = decoder_of(list[AsrHypothesis] | None)


class Dstc2Reader:
    def __init__(self, asr: bool) -> None:
        self._asr = asr
        self.log = decoder_of(Call[_Logged[Raw, list[AsrHypothesis]]] if asr else Call[_Logged[Raw, Raw]])
        self.label = decoder_of(Call[_Labelled])

    def turn(self, logged: _Logged[Any, Any]) -> Turn:
        return _turn(logged, self._asr)

    def labeller(self) -> Callable[[tuple[Any, _Labelled]], Label]:
        return lambda turns: _label(turns[1])


def turn_from_log(turn: Mapping[str, Any], asr: bool) -> Turn:
    """One entry of a DSTC2 log's `turns`. The recogniser's words are read with `asr`, or if there is no SLU."""
    try:
        return _turn(convert(turn, _WITH_WORDS if asr else _WITHOUT_WORDS), asr)
    except (msgspec.ValidationError, TypeError, RecursionError, UnicodeError) as error:
        raise JaxdstError(f"expected a Turn, or a turn of a DSTC2 log: {error}") from error


def _turn(logged: _Logged[Any, Any], asr: bool) -> Turn:
    live = logged.input.live
    words = live.asr_hyps if asr else () if live.slu_hyps else decode(msgspec.json.encode(live.asr_hyps), _WORDS)
    system = _act_string(logged.output and logged.output.dialog_acts)
    return Turn(
        system,
        [(_act_string(hypothesis.slu_hyp), hypothesis.score) for hypothesis in live.slu_hyps],
        _from_log_scores(words) if words else (),
        # By the challenge's labels, a user who takes the restaurant on offer has not asked for it by name.
        binding_offers="offer(" not in system,
    )


def _from_log_scores(hypotheses: list[AsrHypothesis]) -> NBest:
    """These scores are logs whatever their signs."""
    probabilities = softmax([hypothesis.score for hypothesis in hypotheses])
    return list(zip([hypothesis.asr_hyp for hypothesis in hypotheses], probabilities, strict=True))


def _label(labelled: _Labelled) -> Label:
    return Label(
        {slot: (value_text(value),) for slot, value in labelled.goal_labels.items()},
        labelled.requested_slots,
        labelled.method_label or None,
        _act_string(labelled.semantics.json) if labelled.semantics else None,
    )


@remembering
def _act_string(acts: list[LogAct]) -> str:
    return format_acts(map(_act, acts))


def _act(logged: LogAct) -> Act:
    act_type = fold(logged.act)
    pairs = [(slot, None if value is None else value_text(value)) for slot, value in logged.slots]
    if act_type == "request":
        pairs = [(value, None) if value and fold(slot) == "slot" else (slot, value) for slot, value in pairs]
    return Act(act_type, tuple(pairs))
