"""What an application knows of a call before its first turn, such as the caller's usual branch."""

from collections.abc import Mapping, Set
from numbers import Real

from jaxdst.dialog.acts import fold, tidy
from jaxdst.dialog.ontology import Ontology, value_text
from jaxdst.errors import JaxdstError
from jaxdst.saved_state import SavedSlot

Value = str | int | float
Prior = Mapping[str, Value | Mapping[str, float] | Mapping[int, float]]

DEFAULT_WEIGHT = 0.6
"""The probability of a value that is given without one: it leads, but is not sure enough to act on."""
MOST_WEIGHT = 0.99
"""A slot's values are scaled down to this total, since Bayes' rule can never move a belief that leaves nothing open."""


def slot_prior(slot: str, given: object, ontology: Ontology | None) -> SavedSlot:
    """From one value, or from values with their probabilities."""
    scores = given if isinstance(given, Mapping) else {only_value(slot, given): DEFAULT_WEIGHT}
    for value, p in scores.items():
        if isinstance(p, bool) or not isinstance(p, Real) or not 0 <= float(p) <= 1:
            raise JaxdstError(f"the prior of {value!r:.60} for {slot!r} must be from 0 to 1, not {p!r:.60}")
        if ontology:
            check_listed(ontology, slot, checked_value(slot, value))
    total = sum(map(float, scores.values()))
    if total > 1.001:
        raise JaxdstError(f"the prior for {slot!r} totals {total:g}, which is over 1")
    scale = MOST_WEIGHT / max(total, MOST_WEIGHT)
    return SavedSlot(
        tidy(slot), [(tidy(checked_value(slot, value)), scale * float(p)) for value, p in scores.items() if p]
    )


def check_listed(ontology: Ontology, slot: str, value: str) -> None:
    if not ontology.allows(fold(slot), fold(ontology.keyed(slot, value))):
        raise JaxdstError(f"{value!r:.60} is not one of the values of {slot!r}")


def only_value(slot: str, value: object) -> str:
    """The value of a slot that is not multivalued."""
    if isinstance(value, list | tuple | Set):
        raise JaxdstError(f"cannot set {slot!r} to {value!r:.60}: the slot holds one value")
    return checked_value(slot, value)


def checked_value(slot: str, value: object) -> str:
    if not isinstance(value, Value) or not value_text(value).strip():
        raise JaxdstError(f"cannot set {slot!r} to {value!r:.60}: a value is a text that is not empty")
    return value_text(value)
