"""The logs and labels of DSTC1, whose labels are verdicts on the values that came up."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from msgspec import Raw

from jaxdst.corpora.decoding import Scalar, decoder_of
from jaxdst.corpora.dstc1_values import GROUPS, group_of, join_group
from jaxdst.corpora.logs import (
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
from jaxdst.dialog.turns import Label, NBest, Turn

_DESC_ONLY_SETS = ("train3", "test3")
"""Their system asks for neighborhoods, but files every answer under `.desc`."""
_STOPS = {"from.stop": "from", "to.stop": "to"}
"""The system of test4 confirms a place under these names, which the scorer does not know."""


class _Live(Record):
    slu_hyps: Hypotheses[SluHypothesis[Raw]]
    asr_hyps: tuple[AsrHypothesis, ...] = ()


class _BatchHypothesis(Record):
    slu_hyp: Raw


class _Batch(Record):
    """Read for the scorer's schedule 2 alone."""

    slu_hyps: tuple[_BatchHypothesis, ...] = ()


class _Input(Record):
    live: _Live
    batch: _Batch | None = None


class _Logged(Numbered):
    input: _Input
    output: Output[Raw] | None = None
    restart: bool = False


class _Verdict(Record):
    slots: dict[str, Scalar]
    label: bool | None


class _Labelled(Numbered):
    slu_labels: list[_Verdict]


class _Acts(NamedTuple):
    text: str
    mentioned: frozenset[str]


class Dstc1Reader:
    def __init__(self, dataset: str, asr: bool) -> None:
        self._asr = asr
        self._acts = remembering(partial(_read_acts, desc_only=dataset.startswith(_DESC_ONLY_SETS)))
        self.log = decoder_of(Call[_Logged])
        self.label = decoder_of(Call[_Labelled])

    def turn(self, logged: _Logged) -> Turn:
        live = logged.input.live
        words: NBest = [(heard.asr_hyp, heard.score) for heard in live.asr_hyps] if self._asr else ()
        return Turn(
            self._acts(logged.output and logged.output.dialog_acts).text,
            [(self._acts(hypothesis.slu_hyp).text, hypothesis.score) for hypothesis in live.slu_hyps],
            words,
            logged.restart,
        )

    def labeller(self) -> Callable[[tuple[_Logged, _Labelled]], Label]:
        memory: dict[str, dict[str, bool | None]] = {}
        goal: dict[str, tuple[str, ...]] = {}

        def label(turns: tuple[_Logged, _Labelled]) -> Label:
            logged, labelled = turns
            if logged.restart:
                memory.clear()
                goal.clear()
            for verdict in labelled.slu_labels:
                group, value = join_group(verdict.slots)
                verdicts = memory.setdefault(group, {})
                # As in the official scorer, the first verdict stands, except that true replaces false.
                if value not in verdicts or (verdict.label and verdicts[value] is False):
                    verdicts[value] = verdict.label
                    if verdict.label:
                        goal[group] = (*goal.get(group, ()), value)
            return Label(dict(goal), judged=frozenset(memory), mentioned=self._mentioned(logged))

        return label

    def _mentioned(self, logged: _Logged) -> frozenset[str]:
        heard = [hypothesis.slu_hyp for hypothesis in logged.input.live.slu_hyps]
        if logged.input.batch:
            heard += [hypothesis.slu_hyp for hypothesis in logged.input.batch.slu_hyps]
        system = self._acts(logged.output and logged.output.dialog_acts)
        return system.mentioned.union(*[self._acts(acts).mentioned for acts in heard])


def _read_acts(acts: list[LogAct], desc_only: bool) -> _Acts:
    names = {slot for act in acts for slot, _ in act.slots}
    mentioned = [_filed_under(group, desc_only) for group in GROUPS if any(name.startswith(group) for name in names)]
    return _Acts(format_acts([_act(act, desc_only) for act in acts]), frozenset(mentioned))


def _act(logged: LogAct, desc_only: bool) -> Act:
    """Keeps the tracked slots only, with each date and time as one pair."""
    pairs: list[tuple[str, str | None]] = []
    compounds: dict[str, dict[str, Scalar]] = {}
    for slot, value in _with_stops_as_places(logged):
        group = f"{slot}.desc" if value is None and slot in ("from", "to") else group_of(slot)
        if group is None:
            continue
        if value is None:
            pairs.append((_filed_under(group, desc_only), None))
        elif group == slot:
            pairs.append(join_group({slot: value}))
        else:
            compounds.setdefault(group, {})[slot] = value
    return Act(fold(logged.act), (*pairs, *map(join_group, compounds.values())))


def _with_stops_as_places(logged: LogAct) -> list[tuple[str, Scalar | None]]:
    """A confirmed stop is a `.desc`, unless the act names that end of the journey in a tracked slot too."""
    if fold(logged.act) not in ("expl-conf", "impl-conf"):
        return logged.slots
    named = {slot.partition(".")[0] for slot, _ in logged.slots if slot in GROUPS}
    renamed = {stop: f"{end}.desc" for stop, end in _STOPS.items() if end not in named}
    return [(renamed.get(slot, slot), value) for slot, value in logged.slots]


def _filed_under(group: str, desc_only: bool) -> str:
    return group.replace(".neighborhood", ".desc") if desc_only else group
