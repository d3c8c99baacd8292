"""One pass over the training dialogs, to count their names and find the capacity that the arrays need."""

from collections.abc import Iterable

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.acts import DONTCARE, fold
from jaxdst.dialog.meaning import Pair
from jaxdst.dialog.ontology import METHODS, Ontology
from jaxdst.dialog.turns import Dialog
from jaxdst.errors import JaxdstError
from jaxdst.features.acts import ranked_hypotheses, system_features
from jaxdst.features.turn import Capacity
from jaxdst.features.vocabulary import VocabularyCounter
from jaxdst.limits import MAX_SLOTS

_TELLING_SCORES = 5


class Nameless(Corpus):
    """Dialogs of a made-up domain, whose slots and values get no weights."""


class Survey:
    """Held-out dialogs count only towards `capacity` and `right_values`, the most that a label accepts for a slot."""

    def __init__(self, counter: VocabularyCounter) -> None:
        self.counter = counter
        self.capacity, self.right_values = Capacity(1, 1), 1
        self._ontologies: set[Ontology | None] = set()

    def add(self, corpus: Corpus, training: bool = True) -> dict[int, str]:
        """Goes through a corpus, and returns its dialogs' ids by their fingerprints."""
        ids, labelled = {}, False
        self._make_room(Capacity.least_for(corpus.ontology))
        for dialog in corpus.dialogs(labels=True):
            ids[_fingerprint(dialog)] = dialog.id
            labelled |= any(dialog.labels or ())
            self._add_dialog(dialog, corpus, training)
        if not labelled:
            raise JaxdstError(f"{corpus.name} has no {'labelled turns' if ids else 'dialogs'}")
        if training and not isinstance(corpus, Nameless):
            self._ontologies.add(corpus.ontology)
            self.counter.ontology = corpus.ontology if len(self._ontologies) == 1 else None
        return ids

    def _add_dialog(self, dialog: Dialog, corpus: Corpus, training: bool) -> None:
        slots, requests, values = set[str](), set[str](), set[Pair]()
        for turn in dialog.turns:
            prompt = system_features(turn.system)
            hypotheses = ranked_hypotheses(turn.user, prompt.context)
            slots.update(prompt.goal_slots)
            slots.update([slot for slot, _ in prompt.offers if turn.binding_offers])
            for _, _, acts in hypotheses:
                slots.update(acts.goal_slots)
                requests.update([slot for slot, _ in acts.requests])
                values.update([pair for pair, _ in acts.values])
            if training:
                self.counter.add_turn(prompt, hypotheses)
        if corpus.ontology:
            slots, requests = set(corpus.ontology.slots), set(corpus.ontology.requests)
        if max(len(slots), len(requests)) > MAX_SLOTS:
            raise JaxdstError(f"{corpus.name}, dialog {dialog.id}: it has more slots than the limit of {MAX_SLOTS}")
        self._make_room(Capacity(len(slots), len(requests)))
        for label in filter(None, dialog.labels or ()):
            self.right_values = max([self.right_values, *map(len, label.goal.values())])
            if training:
                self.counter.add_label(label)
        if training and not isinstance(corpus, Nameless):
            self.counter.slots.update(slots)
            self.counter.requests.update(requests)
            self.counter.values.update([pair for pair in values if pair[0] in slots])

    def _make_room(self, needed: Capacity) -> None:
        self.capacity = Capacity(*map(max, self.capacity, needed))


def labelled_ontology(corpora: Iterable[Corpus]) -> Ontology | None:
    """The slots, values and requests that the labels name, in the corpora that have no ontology."""
    values: dict[str, dict[str, None]] = {}
    slots, requests = dict[str, str](), dict[str, None]()
    for dialog in (dialog for corpus in corpora if not corpus.ontology for dialog in corpus.dialogs(labels=True)):
        for label in filter(None, dialog.labels or ()):
            requests |= dict.fromkeys(label.requested or ())
            for slot, right in label.goal.items():
                listed = values.setdefault(slots.setdefault(fold(slot), slot), {})
                listed.update({value: None for value in right if fold(value) != DONTCARE})
    return Ontology(values, requests, METHODS) if values else None


def _fingerprint(dialog: Dialog) -> int:
    """Ids may be mere line numbers, so the turns decide; unless so few scores were heard that two calls could agree."""
    scores = {score for turn in dialog.turns for _, score in turn.user}
    turns = tuple([(turn.system, turn.user) for turn in dialog.turns])
    return hash(turns if len(scores) >= _TELLING_SCORES else (dialog.id, turns))
