"""The judged cases behind one row of a score file, as columns of equal length.

Every table has the columns
    turn        the case's turn, numbered through the whole corpus
    confidence  the score of the first entry
    correct     whether the first entry is right
and one for each stat that is a mean over cases, with NaN where a case does not count towards it.
"""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Int, Shaped

Cases = dict[str, Shaped[np.ndarray, "cases ..."]]


def select(cases: Cases, which: Bool[np.ndarray, " cases"] | Int[np.ndarray, " chosen"]) -> Cases:
    return {name: column[which] for name, column in cases.items()}


def pool(parts: Sequence[Cases]) -> Cases:
    """All the cases in the order of their turns, and within a turn in the order of `parts`."""
    order = np.argsort(np.concatenate([part["turn"] for part in parts]), kind="stable")
    return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}
