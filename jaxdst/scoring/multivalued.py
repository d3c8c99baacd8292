"""Labels and tracks of slots with several values, split so that the DSTC2 scorer judges each value by itself."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from jaxdst.corpora.decoding import located
from jaxdst.dialog.acts import fold
from jaxdst.dialog.multivalued import UNLISTED, Spares, Split
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.spelling import keyed_dialog
from jaxdst.dialog.turns import Dialog
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_SLOTS
from jaxdst.scoring.dstc2_format import TrackedTurn, keyed

Paired = Iterable[tuple[Dialog, list[TrackedTurn]]]


class ScoredSplit(Split):
    """A dialog's values keep their spare slots to its end, so there are as many as the limit on slots allows.

    Attributes:
        idle: The spare slots, folded, that no label or track has needed so far.
    """

    def __init__(self, whole: Ontology) -> None:
        super().__init__(whole, spares=MAX_SLOTS)
        self.idle = {fold(part) for parts in self.spare.values() for part in parts}

    def members(self) -> dict[str, list[str]]:
        """For each slot with several values, the folded slots by which it is judged."""
        return {
            self.whole.slots[slot]: [slot, *(part for part in map(fold, self.parts(slot)) if part not in self.idle)]
            for slot in self.own
        }

    def paired(self, paired: Paired, source: str) -> Iterator[tuple[Dialog, list[TrackedTurn]]]:
        for dialog, turns in paired:
            if any(turn.joint is not None for turn in turns):
                cause = "a joint list cannot hold a slot with several values; leave out goal-labels-joint"
                raise located(source, dialog.id, JaxdstError(cause))
            dialog = keyed_dialog(dialog, self.whole)
            turns = [keyed(turn, self.whole) for turn in turns] if self.whole.lookalikes else turns
            tracked = [(fold(slot), fold(v)) for turn in turns for slot, values in turn.goals.items() for v in values]
            spares = self.spares_for(dialog, tracked)
            dialog, turns = self.dialog(dialog, spares, False), [self._tracked(turn, spares) for turn in turns]
            if self.idle:
                goals = [*(label.goal for label in dialog.labels or () if label), *(turn.goals for turn in turns)]
                self.idle -= {fold(slot) for goal in goals for slot in goal}
            yield dialog, turns

    def labelled(self, dialog: Dialog) -> Dialog:
        """As `paired` gives it, since labelled values take their spare slots first."""
        dialog = keyed_dialog(dialog, self.whole)
        return self.dialog(dialog, self.spares_for(dialog), False)

    def _tracked(self, turn: TrackedTurn, spares: Spares) -> TrackedTurn:
        live = turn.live and replace(turn.live, goals=self._goals(turn.live.goals, spares), joint=None)
        return replace(turn, goals=self._goals(turn.goals, spares), live=live)

    def _goals(self, goals: Mapping[str, dict[str, float]], spares: Spares) -> dict[str, dict[str, float]]:
        parts: dict[str, dict[str, float]] = {}
        for slot, values in goals.items():
            if fold(slot) not in self.own:
                parts[slot] = values
                continue
            for value, p in values.items():
                if pair := self.pair(slot, value, spares):
                    # Two values that the list lacks need not be the same, so none is ever right.
                    parts.setdefault(pair[0], {})[value if pair[1] == UNLISTED else pair[1]] = p
        return parts
