"""The names that a model has weights for."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct, field

from jaxdst.dialog.ontology import Ontology


class Cues(Struct, frozen=True, omit_defaults=True):
    """The regressions of `encoding.cues`.

    Attributes:
        weights: For each cue, what it adds to the log odds of each target.
        counts: For each target that has a regression, how many training turns it came up in.
    """

    weights: dict[str, dict[str, float]] = {}
    counts: dict[str, float] = {}


class Vocabulary(Struct, frozen=True):
    """Each list is in the order of its weights. Anything that is not listed has none, and adds nothing to a sum.

    Attributes:
        values: Keys from `value_key`.
        value_shares: For each of `values`, the share of training turns that had it as a goal.
        slot_sizes: For each of `slots`, how many values it can take.
        types, patterns, slot_patterns: The generative tracker's features; see `encoding.patterns`.
        ontology: The ontology of the training data, if the model knows names or reads words.
    """

    user_acts: tuple[str, ...] = ()
    system_acts: tuple[str, ...] = ()
    slots: tuple[str, ...] = ()
    requests: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    value_shares: tuple[float, ...] = ()
    slot_sizes: tuple[int, ...] = ()
    types: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    slot_patterns: tuple[str, ...] = ()
    cues: Cues = field(default_factory=Cues)
    ontology: dict[str, Any] | None = None


class OpenOntology(Ontology):
    """The ontology that a model was trained on, standing in where the user gives none: it rules nothing out."""

    def allows(self, slot: str, value: str) -> bool:
        return True


def value_key(slot: str, value: str) -> str:
    """One text for a folded pair. Folding leaves no tab in a name."""
    return f"{slot}\t{value}"


def ids(names: Iterable[str], first: int = 1) -> dict[str, int]:
    return {name: index for index, name in enumerate(names, first)}
