"""The report's worst dialogs, turn by turn."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.turns import Dialog, Label, Turn
from jaxdst.files import PathLike
from jaxdst.reports.html_tables import Trackers, bar, table, tracker_heads
from jaxdst.reports.text import escaped
from jaxdst.reports.turn_view import goal_bars, hypotheses, label_lines, spaced
from jaxdst.scoring.cases import Cases, select
from jaxdst.scoring.trackfile import TrackFile

WORST_DIALOGS = 8
_MOST_TURNS = 100
_HYPOTHESES = 3


def worst_dialogs(corpus: Corpus, trackers: Trackers, trackfiles: Mapping[str, PathLike]) -> str:
    """The dialogs with the most wrong joint goals, summed over the trackers."""
    outcomes = [scores.outcomes() for scores in trackers.values()]
    wrong = np.bincount(np.concatenate([cases["dialog"][~cases["correct"]] for cases in outcomes]))
    worst = [int(index) for index in np.argsort(-wrong, kind="stable")[:WORST_DIALOGS] if wrong[index]]
    if not worst:
        return "<p>No tracker gets a joint goal wrong.</p>"
    dialogs = {
        i: dialog for i, dialog in zip(range(max(worst) + 1), corpus.dialogs(labels=True), strict=False) if i in worst
    }
    beliefs = [_beliefs(TrackFile(path, corpus), dialogs) for path in trackfiles.values()]
    parts = []
    for index in worst:
        dialog, own = dialogs[index], [select(cases, cases["dialog"] == index) for cases in outcomes]
        tallies = ", ".join(
            f"{escaped(name)} {np.sum(~cases['correct'])} of {len(cases['correct'])}"
            for name, cases in zip(trackers, own, strict=True)
        )
        rows = _rows(dialog, [tracked[index] for tracked in beliefs], own)
        more = len(dialog.turns) - _MOST_TURNS
        parts.append(
            f"<details{' open' if index == worst[0] else ''}>"
            f"<summary><b>{escaped(dialog.id)}</b><small>wrong turns: {tallies}</small></summary>"
            f"{table(['', 'system, then what it heard', 'label', *tracker_heads(trackers)], rows, 'turns')}"
            f"{f'<p>And {more:,} more turns.</p>' if more > 0 else ''}</details>"
        )
    return "\n".join(parts)


def _beliefs(trackfile: TrackFile, dialogs: Mapping[int, Dialog]) -> dict[int, list[Belief]]:
    return {index: trackfile.beliefs(dialog) for index, dialog in dialogs.items()}


def _rows(dialog: Dialog, beliefs: Sequence[Sequence[Belief]], outcomes: Sequence[Cases]) -> Iterator[str]:
    verdicts = [
        {turn: (right, p) for turn, right, p in zip(cases["turn"], cases["correct"], cases["confidence"], strict=True)}
        for cases in outcomes
    ]
    for index, (turn, label) in enumerate(zip(dialog.turns[:_MOST_TURNS], dialog.labels or (), strict=False)):
        truth = "".join(f"<div>{escaped(line)}</div>" for line in label_lines(label)) if label else ""
        cells = [_belief(own[index], label, judged.get(index)) for own, judged in zip(beliefs, verdicts, strict=True)]
        start = f'<th>{index}</th><td class="acts">{_exchange(turn)}</td><td class="label">{truth}</td>'
        yield f"<tr>{start}{''.join(cells)}</tr>"


def _exchange(turn: Turn) -> str:
    shown, more = hypotheses(turn, _HYPOTHESES)
    lines = ["<div><small>restart</small></div>"] if turn.restart else []
    lines.append(f'<div class="system">{escaped(spaced(turn.system))}</div>')
    lines += [f'<div class="heard"><small>{p:.2f}</small><span>{escaped(acts)}</span></div>' for acts, p in shown]
    if more or not shown:
        lines.append(f"<div><small>{f'and {more} more' if more else 'nothing heard'}</small></div>")
    return "".join(lines)


def _belief(belief: Belief, label: Label | None, verdict: tuple[bool, float] | None) -> str:
    cells = []
    for slot, bars in goal_bars(belief, label).items():
        for place, entry in enumerate(bars[:2]):
            fill = "var(--good)" if entry.right else "var(--faint)" if entry.right is None else "var(--bad)"
            cells.append(
                f"<small>{'' if place else escaped(slot)}</small><span>{escaped(entry.text)}</span>"
                f"{bar(entry.probability, fill)}<small>{entry.probability:.2f}</small>"
            )
    grid = f'<div class="belief">{"".join(cells)}</div>'
    if verdict is None:
        return f"<td><small>not scored</small>{grid}</td>"
    word, kind = ("right", "better") if verdict[0] else ("wrong", "worse")
    return f'<td class="{word}"><span class="{kind}">{word}</span> <small>at {verdict[1]:.2f}</small>{grid}</td>'
