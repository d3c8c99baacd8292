"""Simulated dialogs, labelled for an ontology whose slots may hold several values."""

from msgspec.structs import replace

from jaxdst.dialog.acts import DONTCARE, fold
from jaxdst.dialog.meaning import interpret, read_utterance
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.spelling import keyed_turn
from jaxdst.dialog.turns import Dialog, Turn


def with_values_added(dialog: Dialog, ontology: Ontology) -> Dialog:
    """The simulated user gives one value at a time. In such a slot each joins the others, until it is denied."""
    wanted: dict[str, dict[str, str]] = {slot: {} for slot in ontology.multivalued}
    before: dict[str, tuple[str, ...] | None] = {}
    labels = []
    for turn, label in zip(dialog.turns, filter(None, dialog.labels or ()), strict=True):
        meant = keyed_turn(Turn(turn.system, label.acts or ""), ontology)
        said = interpret(meant.user[0][0], read_utterance(meant.system).context)
        for slot, values in wanted.items():
            given = label.goal.get(slot)
            if given and (given != before.get(slot) or fold(slot) in said.sets):
                values.pop(DONTCARE, None)
                values[fold(ontology.keyed(slot, given[0]))] = given[0]
            for denied in [value for name, value in said.denies if name == fold(slot)]:
                values.pop(denied, None)
            before[slot] = given
        goal = {**label.goal, **{slot: tuple(values.values()) for slot, values in wanted.items()}}
        labels.append(replace(label, goal={slot: values for slot, values in goal.items() if values}))
    return Dialog(dialog.id, dialog.turns, labels)
