"""One dialog in the terminal, turn by turn."""

from collections.abc import Sequence
from typing import Any

from rich.console import Console
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from jaxdst.dialog.belief import Belief
from jaxdst.dialog.turns import Dialog, Label
from jaxdst.errors import JaxdstError
from jaxdst.reports.text import printable
from jaxdst.reports.turn_view import goal_bars, hypotheses, label_lines, multivalued_in, other_bars, spaced, words
from jaxdst.tracker import Tracker

_HYPOTHESES, _TRANSCRIPTS = 5, 2
_BAR_WIDTH = 20
_NOTHING_INSIDE = "This tracker has nothing to show beyond its belief; c, sc, lc and lsc models have partitions."


def show_dialog(
    dialog: Dialog, beliefs: Sequence[Belief], console: Console | None = None, *, inside: Tracker[Any] | None = None
) -> None:
    """Prints each turn's system acts, words, N-best list, belief and label. A `*` marks what the label accepts.

    Args:
        inside: A loaded tracker, to print what its state holds after each turn too, such as partitions and histories.
    """
    if len(beliefs) != len(dialog.turns):
        raise JaxdstError(f"dialog {printable(dialog.id)} has {len(dialog.turns)} turns but {len(beliefs)} beliefs")
    explained = _explained(dialog, inside) if inside else []
    console = console or Console()
    console.print(_text(f"Dialog {dialog.id}{'' if dialog.turns else ' has no turns'}", "bold"))
    labels = dialog.labels or [None] * len(dialog.turns)
    for index, (turn, belief, label) in enumerate(zip(dialog.turns, beliefs, labels, strict=True)):
        console.rule(Text(f"turn {index}{' (restart)' if turn.restart else ''}", "bold"), align="left", style="dim")
        grid = Table.grid(Column(style="dim", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
        grid.add_row("system", _text(spaced(turn.system), "cyan"))
        if turn.asr:
            grid.add_row("words", _scored(words(turn, _TRANSCRIPTS)))
        if turn.user or not turn.asr:
            grid.add_row("user", _scored(*hypotheses(turn, _HYPOTHESES)))
        grid.add_row("belief", _bars(belief, label))
        if label is not None:
            grid.add_row("label", _text(_label(label, belief), "green"))
        console.print(grid)
        if any(explained):
            # Its tables are laid out already, and wrapping would break their columns.
            console.print(Text("inside", "dim"), *[_text(f"  {x}") for x in explained[index]], sep="\n", soft_wrap=True)
    if explained and not any(explained):
        console.print(_NOTHING_INSIDE, highlight=False)


def _explained(dialog: Dialog, tracker: Tracker[Any]) -> list[list[str]]:
    if not isinstance(tracker, Tracker):
        raise JaxdstError(f"inside takes a tracker from `load`, not {type(tracker).__name__}")
    state, explained = tracker.init(), []
    for turn in dialog.turns:
        state, _ = tracker.step(state, turn)
        explained.append(tracker.explain(state))
    return explained


def _scored(shown: Sequence[tuple[str, float]], more: int = 0) -> Table | Text:
    grid = Table.grid(Column(style="dim", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for text, p in shown:
        grid.add_row(f"{p:.2f}", _text(text))
    if more:
        grid.add_row("", Text(f"and {more} more", "dim"))
    return grid if shown else Text("(nothing heard)", "dim")


def _bars(belief: Belief, label: Label | None) -> Table | Text:
    columns = Column(overflow="fold"), Column(overflow="fold"), Column(no_wrap=True), Column()
    grid = Table.grid(*columns, padding=(0, 2))
    for slot, bars in [*goal_bars(belief, label).items(), *other_bars(belief, label).items()]:
        for place, bar in enumerate(bars):
            colour = "green" if bar.right else "blue" if bar.right is None else "red"
            grid.add_row(
                _text("" if place else slot, "bold"),
                _text(bar.text, "" if bar.is_value else "dim italic"),
                f"{bar.probability:.2f}{' *' if bar.right else '  '}",
                ProgressBar(
                    1.0, bar.probability, _BAR_WIDTH, style="dim", complete_style=colour, finished_style=colour
                ),
            )
    return grid if grid.row_count else Text("(nothing said)", "dim")


def _label(label: Label, belief: Belief) -> str:
    parts = [", ".join(label_lines(label, multivalued_in([belief])))]
    if label.requested:
        parts.append(f"requested {', '.join(label.requested)}")
    if label.method:
        parts.append(f"method {label.method}")
    return "; ".join(parts)


def _text(text: str, style: str = "") -> Text:
    """A `Text` is never read as markup."""
    return Text(printable(text), style)
