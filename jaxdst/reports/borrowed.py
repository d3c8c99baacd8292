"""Which parts of a track come from the rules of `focus`, told from the track itself."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.turns import Dialog
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_SLOTS
from jaxdst.multivalued import tracker_for
from jaxdst.rules import Focus

_ENOUGH_DIALOGS = 30


def borrowed_from_focus(corpus: Corpus, beliefs_of: Callable[[Dialog], Sequence[Belief]]) -> set[str]:
    """Those of `method` and `requested` that are as `focus` gives them, in a track whose goals are its own."""
    same, own_goals = {"method", "requested"}, False
    telling = dict.fromkeys(same, 0)
    trackers = (
        (tracker_for(each.ontology, partial(Focus, max_slots=MAX_SLOTS), False), each) for each in corpus.parts()
    )
    for focus, dialog in ((focus, dialog) for focus, each in trackers for dialog in each):
        try:
            [ruled] = focus.track([dialog])
        except JaxdstError:  # Then nobody borrowed from it.
            return set()
        pairs = list(zip(beliefs_of(dialog), ruled, strict=True))
        own_goals = own_goals or not all(_equal(_goals(ours), _goals(theirs)) for ours, theirs in pairs)
        for part in list(same):
            telling[part] += any(getattr(theirs, part) for _, theirs in pairs)
            if not all(_equal(getattr(ours, part), getattr(theirs, part)) for ours, theirs in pairs):
                same.remove(part)
        if all(telling[part] >= _ENOUGH_DIALOGS for part in same):
            break
    return {part for part in same if telling[part] and own_goals}


def _goals(belief: Belief) -> dict[str, float]:
    return {f"{slot}={value}": p for slot, values in belief.slots.items() for value, p in values.items()}


def _equal(ours: Mapping[str, float], theirs: Mapping[str, float]) -> bool:
    return all(math.isclose(ours.get(name, 0.0), theirs.get(name, 0.0), abs_tol=1e-6) for name in {*ours, *theirs})
