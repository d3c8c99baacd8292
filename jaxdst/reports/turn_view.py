"""What the terminal and the report show of one turn."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from jaxdst.dialog.acts import fold, format_acts, parse_acts
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.turns import Label, Turn

SMALLEST_SHOWN = 0.005
_BARS_A_SLOT = 3


class Bar(NamedTuple):
    """`is_value` is false for "not said" and "not heard". `right` is None where there is no label to tell by."""

    text: str
    probability: float
    is_value: bool
    right: bool | None


def spaced(acts: str) -> str:
    """An act string that can be wrapped between its acts."""
    return " | ".join(format_acts([act]) for act in parse_acts(acts)) or "(no act)"


def hypotheses(turn: Turn, most: int) -> tuple[list[tuple[str, float]], int]:
    """The likeliest SLU hypotheses, and how many more there are."""
    ranked = sorted(turn.user, key=lambda hypothesis: -hypothesis[1])
    return [(spaced(acts), p) for acts, p in ranked[:most]], max(0, len(ranked) - most)


def words(turn: Turn, most: int) -> list[tuple[str, float]]:
    """The recogniser's likeliest hypotheses."""
    return sorted(turn.asr, key=lambda hypothesis: -hypothesis[1])[:most]


def goal_bars(belief: Belief, label: Label | None) -> dict[str, list[Bar]]:
    """The likeliest entries of each slot that the tracker or the label has something for."""
    ontology, whole = belief.ontology, belief
    several = multivalued_in([belief])
    # Without its ontology, a belief can be asked about any slot that a label names.
    belief = Belief(belief.slots if any(belief.slots.values()) else _marginals(belief), unheard=belief.unheard)
    truth = {fold(slot): values for slot, values in label.goal.items()} if label else {}

    def compared(slot: str, value: str) -> str:
        if label and label.judged is not None:
            return value  # Verdicts, as in DSTC1, are about values as written.
        return fold(ontology.keyed(slot, value) if ontology else value)

    names = {fold(slot): slot for slot in [*(label.goal if label else ()), *belief.unheard, *belief.slots]}
    bars = {}
    for key, slot in sorted(names.items()):
        acceptable = {compared(slot, value) for value in truth.get(key, ())}
        ranked = whole.ranked(slot) if key in several else belief.ranked(slot)[:_BARS_A_SLOT]
        if not acceptable and dict(ranked).get(None, 0.0) > 1.0 - SMALLEST_SHOWN:
            continue
        entries = [
            Bar("(not said)", p, False, not acceptable if label else None)
            if value is None
            else Bar(value, p, True, compared(slot, value) in acceptable if label else None)
            for value, p in ranked
        ]
        entries.append(Bar("(not heard)", belief.unheard.get(slot, 0.0), False, None))
        bars[slot] = _shown(entries)
    return bars


def other_bars(belief: Belief, label: Label | None) -> dict[str, list[Bar]]:
    """The requested slots and the method."""

    def bars(scores: Mapping[str, float], truth: tuple[str, ...] | None) -> list[Bar]:
        right = None if truth is None else set(map(fold, truth))
        return _shown(
            [Bar(name, p, True, None if right is None else fold(name) in right) for name, p in scores.items()]
        )

    return {
        "(requested)": bars(belief.requested, label.requested if label else None),
        "(method)": bars(belief.method, (label.method,) if label and label.method else None)[:_BARS_A_SLOT],
    }


def multivalued_in(beliefs: Sequence[Belief]) -> set[str]:
    """The folded slots that hold several values."""
    ontology = beliefs[0].ontology if beliefs else None
    return set(map(fold, ontology.multivalued if ontology else ()))


def label_lines(label: Label, several: Collection[str] = ()) -> list[str]:
    """The goal, a slot a line. `several` is from `multivalued_in`."""
    goal = sorted(label.goal.items())
    lines = [f"{slot} = {(' and ' if fold(slot) in several else ' or ').join(values)}" for slot, values in goal]
    return lines or ["(nothing said)"]


def _shown(bars: list[Bar]) -> list[Bar]:
    return sorted((bar for bar in bars if bar.probability >= SMALLEST_SHOWN), key=lambda bar: -bar.probability)


def _marginals(belief: Belief) -> dict[str, dict[str, float]]:
    """Some track files hold only the joint list."""
    slots: dict[str, dict[str, float]] = {}
    for goal in belief.partitions or ():
        for slot, value in goal.slots.items():
            values = slots.setdefault(slot, {})
            values[value] = values.get(value, 0.0) + goal.probability
    return slots
