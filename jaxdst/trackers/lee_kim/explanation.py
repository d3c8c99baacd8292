"""A state's partitions and histories, as text."""

from collections.abc import Mapping
from typing import Any

from jaxdst.features.symbols import SymbolTable
from jaxdst.filtering.decoding import NEGLIGIBLE
from jaxdst.trackers.lee_kim.partitions import OPEN

NO_ORIGIN = -1
"""In a history that no turn has extended."""
_AGREEING = ("neither act", "the user's act", "the system's act", "both acts")


def explain(state: Mapping[str, Any], symbols: SymbolTable) -> list[str]:
    """b(ψ, h) as a table, with a row for each partition and, if there are several, a column for each history.

    Then what made each history. It stands for all the hypotheses that have the features of the one named.
    """
    belief, alive = state["belief"], state["partitions.alive"]
    several = belief.shape[-1] > 1
    lines = ["  ".join(["total", *(f"h{number:<4}" for number in range(belief.shape[-1]) if several), "partition"])]
    for index in sorted(alive.nonzero()[0], key=lambda index: -belief[index].sum()):
        pattern = state["partitions.patterns"][:, index]
        values = [
            f"{symbols.spellings[slot]}={symbols.values[state['value_ids'][row, pattern[row] - 1]]}"
            for slot, row in symbols.slot_rows.items()
            if pattern[row] != OPEN
        ]
        masses = [belief[index].sum(), *(belief[index] if several else ())]
        lines.append("  ".join([*(f"{mass:.3f}" for mass in masses), ", ".join(values) or "(the root)"]))
    for number, (parent, act, consistency_class) in enumerate(state["origins"]):
        if parent != NO_ORIGIN and belief[:, number].sum() > NEGLIGIBLE:
            heard = f"hypothesis {act}" if act else "the off-list act"
            fitting = f"in partitions that fit {_AGREEING[consistency_class]}"
            lines.append(f"h{number}: the last turn's h{parent}, then {heard}, {fitting}")
    return lines
