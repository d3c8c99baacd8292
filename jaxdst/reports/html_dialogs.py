"""The report's dialogs, turn by turn."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from jaxtyping import Int

from jaxdst.dialog.acts import fold
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.turns import Dialog, Label, Turn
from jaxdst.reports.html_tables import Trackers, bar, table, tracker_heads
from jaxdst.reports.text import escaped
from jaxdst.reports.turn_view import goal_bars, hypotheses, label_lines, multivalued_in, spaced, words
from jaxdst.scoring.cases import select

_DIALOGS_A_SECTION = 8
_MOST_TURNS = 100
_HYPOTHESES, _TRANSCRIPTS = 3, 2


class DialogViews:
    """Picks the dialogs to show, by their places in the corpus, and shows them.

    Attributes:
        disputed: Those with the most turns whose joint goal some trackers get right and some wrong.
        worst: Of the rest, those with the most wrong joint goals, summed over the trackers.
    """

    def __init__(
        self, dialogs: Sequence[Dialog], trackers: Trackers, beliefs: Sequence[Callable[[Dialog], Sequence[Belief]]]
    ) -> None:
        self._dialogs, self._trackers, self._beliefs = dialogs, trackers, beliefs
        self._outcomes = [scores.outcomes() for scores in trackers.values()]
        wrong_turns = [select(cases, ~cases["correct"]) for cases in self._outcomes]
        places = np.concatenate([np.stack([cases["dialog"], cases["turn"]], axis=1) for cases in wrong_turns])
        distinct, wrong_trackers = np.unique(places, axis=0, return_counts=True)
        self.disputed = _most_frequent(distinct[wrong_trackers < len(trackers), 0])
        self.worst = _most_frequent(places[~np.isin(places[:, 0], self.disputed), 0])
        self._errors: dict[tuple[str, str, int], list[str]] = defaultdict(list)
        shown = {dialogs[index].id for index in self.disputed + self.worst}
        for name, scores in trackers.items():
            for error in (error for error in scores.errors() if error.dialog in shown):
                self._errors[name, error.dialog, error.turn].append(f"{error.slot}: {error.kind.replace('_', ' ')}")

    def html(self, chosen: Sequence[int], open_first: bool) -> str:
        return "\n".join(self._details(index, open_first and index == chosen[0]) for index in chosen)

    def _details(self, index: int, is_open: bool) -> str:
        dialog, tallies, columns = self._dialogs[index], [], []
        several = multivalued_in(self._beliefs[0](dialog))
        for name, outcomes, beliefs_of in zip(self._trackers, self._outcomes, self._beliefs, strict=True):
            cases = select(outcomes, outcomes["dialog"] == index)
            tallies.append(f"{escaped(name)} {np.sum(~cases['correct'])} of {len(cases['correct'])}")
            verdicts = dict(zip(cases["turn"], zip(cases["correct"], cases["confidence"], strict=True), strict=True))
            turns = enumerate(zip(beliefs_of(dialog)[:_MOST_TURNS], dialog.labels or (), strict=False))
            columns.append(
                [_cell(*seen, verdicts.get(turn), self._errors[name, dialog.id, turn]) for turn, seen in turns]
            )
        heads = ["", "system, what it heard, and the label", *tracker_heads(self._trackers)]
        more = len(dialog.turns) - _MOST_TURNS
        return (
            f"<details{' open' if is_open else ''}>"
            f"<summary><b>{escaped(dialog.id)}</b><small>wrong turns: {', '.join(tallies)}</small></summary>"
            f"{table(heads, _rows(dialog, columns, several), 'turns')}"
            f"{f'<p>And {more:,} more turns.</p>' if more > 0 else ''}</details>"
        )


def _most_frequent(dialogs: Int[np.ndarray, " turns"]) -> list[int]:
    counts = np.bincount(dialogs)
    return [int(index) for index in np.argsort(-counts, kind="stable")[:_DIALOGS_A_SECTION] if counts[index]]


def _rows(dialog: Dialog, columns: Sequence[Sequence[str]], several: set[str]) -> Iterator[str]:
    for index, (turn, label, *cells) in enumerate(zip(dialog.turns, dialog.labels or (), *columns, strict=False)):
        truth = f'<div class="label">{escaped(", ".join(label_lines(label, several)))}</div>' if label else ""
        yield f'<tr><th>{index}</th><td class="acts">{_exchange(turn)}{truth}</td>{"".join(cells)}</tr>'


def _exchange(turn: Turn) -> str:
    (shown, more), said = hypotheses(turn, _HYPOTHESES), words(turn, _TRANSCRIPTS)
    lines = ["<div><small>restart</small></div>"] if turn.restart else []
    lines.append(f'<div class="system">{escaped(spaced(turn.system))}</div>')
    lines += [f'<div class="heard"><small>{p:.2f}</small><q>{escaped(text)}</q></div>' for text, p in said]
    lines += [f'<div class="heard"><small>{p:.2f}</small><span>{escaped(acts)}</span></div>' for acts, p in shown]
    if more or not (shown or said):
        lines.append(f"<div><small>{f'and {more} more' if more else 'nothing heard'}</small></div>")
    return "".join(lines)


def _cell(belief: Belief, label: Label | None, verdict: tuple[bool, float] | None, errors: Sequence[str]) -> str:
    parts = []
    for slot, bars in goal_bars(belief, label).items():
        for place, entry in enumerate(bars if fold(slot) in multivalued_in([belief]) else bars[:2]):
            fill = "var(--good)" if entry.right else "var(--faint)" if entry.right is None else "var(--bad)"
            parts.append(
                f"<small>{'' if place else escaped(slot)}</small><span>{escaped(entry.text)}</span>"
                f"{bar(entry.probability, fill)}<small>{entry.probability:.2f}</small>"
            )
    grid = f'<div class="belief">{"".join(parts)}</div>'
    if verdict is None:
        return f"<td><small>not scored</small>{grid}</td>"
    word, kind = ("right", "better") if verdict[0] else ("wrong", "worse")
    causes = "".join(f'<div class="cause">{escaped(error)}</div>' for error in errors)
    return (
        f'<td class="{word}"><span class="{kind}">{word}</span> <small>at {verdict[1]:.2f}</small>{grid}{causes}</td>'
    )
