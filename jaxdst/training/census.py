"""One pass over the training dialogs, to find the names worth weights and the room that the arrays need."""

from collections import Counter
from collections.abc import Iterable, Sequence

import msgspec

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.acts import DONTCARE, fold
from jaxdst.dialog.ontology import METHODS, Ontology
from jaxdst.dialog.turns import Dialog, Label, Turn
from jaxdst.encoding.batches import least_room
from jaxdst.encoding.layout import Room
from jaxdst.encoding.marks import ranked_hypotheses, system_marks
from jaxdst.encoding.patterns import OFFLIST, Shape, patterns_of, shape_of
from jaxdst.encoding.vocabulary import Vocabulary, value_key
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_SLOTS
from jaxdst.settings import AnySettings, DnnSettings, GenerativeSettings

_LEAST_COUNT = 5
_LEAST_PATTERN_COUNT = 40
_LEAST_ACT_SHARE = 0.003
"""A few examples of an act type teach noise, which a system that uses it often would bring out."""
_MOST_ACT_TYPES = 64
_MOST_NAMES = 2000
_TELLING_SCORES = 5


class Nameless(Corpus):
    """Dialogs of a made-up domain, whose slots and values get no weights."""


class Census:
    """Counts over training dialogs. Held-out dialogs count only towards `room` and `right_values`."""

    def __init__(self, settings: AnySettings) -> None:
        self.settings = settings
        self.room, self.right_values = Room(1, 1), 1
        self._labelled_turns = 0
        self._user_acts, self._system_acts, self._slots, self._requests, self._mentions, self._goals = (
            Counter[str]() for _ in range(6)
        )
        self._shapes = Counter[tuple[Shape, Shape]]()
        self._ontologies: list[Ontology | None] = []

    def add(self, corpus: Corpus, training: bool = True) -> dict[int, str]:
        """Goes through a corpus, and returns its dialogs' ids by their fingerprints."""
        ids, labelled = {}, False
        self.room = Room(*map(max, self.room, least_room(corpus.ontology)))
        for dialog in corpus.dialogs(labels=True):
            ids[_fingerprint(dialog)] = dialog.id
            labelled |= any(dialog.labels or ())
            self._add_dialog(dialog, corpus, training)
        if not labelled:
            raise JaxdstError(f"{corpus.name} has no {'labelled turns' if ids else 'dialogs'}")
        if training and not isinstance(corpus, Nameless):
            self._ontologies.append(corpus.ontology)
        return ids

    def vocabulary(self, start: Vocabulary | None = None) -> Vocabulary:
        """The names counted. Those of `start`, a model's that is being fine-tuned, keep their places."""
        old, settings = start or Vocabulary(), self.settings
        found: dict[str, Sequence[str]] = {}
        if isinstance(settings, GenerativeSettings):
            found |= self._patterns()
        elif not (start and isinstance(settings, DnnSettings)):  # The DNN's input layer cannot grow at its end.
            least = max(_LEAST_COUNT, round(_LEAST_ACT_SHARE * self._labelled_turns))
            found["user_acts"] = _common(self._user_acts, least, _MOST_ACT_TYPES)
            found["system_acts"] = _common(self._system_acts, least, _MOST_ACT_TYPES)
        if settings.names and getattr(settings, "initialisation", None) != "single":
            found["slots"], found["requests"] = _common(self._slots, 1), _common(self._requests, 1)
            found["values"] = _common(self._mentions, _LEAST_COUNT) if not isinstance(settings, DnnSettings) else ()
        lists = {name: tuple(dict.fromkeys([*getattr(old, name), *names])) for name, names in found.items()}
        new = msgspec.structs.replace(old, **lists)
        ontology = self._ontologies[0] if len(set(self._ontologies)) == 1 else None
        knows_names = new.slots or settings.uses_asr
        new = msgspec.structs.replace(new, ontology=ontology.to_dict() if ontology and knows_names else None)
        if isinstance(settings, GenerativeSettings):
            heard = Counter(key.partition("\t")[0] for key in self._mentions)
            sizes = [len(ontology.values.get(slot, ())) if ontology else 0 for slot in new.slots]
            new = msgspec.structs.replace(
                new,
                value_shares=tuple(self._goals[key] / self._labelled_turns for key in new.values),
                slot_sizes=tuple(2 + (size or heard[slot]) for slot, size in zip(new.slots, sizes, strict=True)),
            )
        return new

    def _add_dialog(self, dialog: Dialog, corpus: Corpus, training: bool) -> None:
        slots: set[str] = set()
        requests: set[str] = set()
        mentions: set[str] = set()
        for turn in dialog.turns:
            self._add_turn(turn, slots, requests, mentions, training)
        if corpus.ontology:
            slots, requests = set(corpus.ontology.slots), set(corpus.ontology.requests)
        if max(len(slots), len(requests)) > MAX_SLOTS:
            raise JaxdstError(f"{corpus.name}, dialog {dialog.id}: it has more slots than the limit of {MAX_SLOTS}")
        self.room = Room(max(self.room.slots, len(slots)), max(self.room.requests, len(requests)))
        labels = [label for label in dialog.labels or () if label]
        self.right_values = max(
            [self.right_values, *(len(values) for label in labels for values in label.goal.values())]
        )
        if training and not isinstance(corpus, Nameless):
            self._slots.update(slots)
            self._requests.update(requests)
            self._mentions.update(key for key in mentions if key.partition("\t")[0] in slots)
        if training:
            self._add_labels(labels)

    def _add_turn(self, turn: Turn, slots: set[str], requests: set[str], mentions: set[str], training: bool) -> None:
        prompt = system_marks(turn.system)
        heard = [marks for _, _, marks in ranked_hypotheses(turn.user, prompt.context)]
        slots.update(prompt.goal_slots)
        for marks in heard:
            slots.update(marks.goal_slots)
            requests.update([slot for slot, _ in marks.requests])
            mentions.update([key for key, _, _, _ in marks.values])
        if training and isinstance(self.settings, GenerativeSettings):
            users = [OFFLIST] + [shape_of(marks, False) for marks in heard[: self.settings.hypotheses]]
            self._shapes.update([(user, shape_of(prompt, True)) for user in users])
        elif training:
            self._system_acts.update(prompt.types)
            self._user_acts.update([act_type for marks in heard for act_type in marks.types])

    def _add_labels(self, labels: list[Label]) -> None:
        self._labelled_turns += len(labels)
        if isinstance(self.settings, GenerativeSettings):
            for label in labels:
                self._goals.update(
                    value_key(fold(slot), fold(values[0])) for slot, values in label.goal.items() if values
                )

    def _patterns(self) -> dict[str, Sequence[str]]:
        """A combination that is too rare for its own weights counts towards its next, more general name."""
        counted = [(patterns_of(*shapes, self.settings.names), count) for shapes, count in self._shapes.items()]
        by_slot = ((name, count) for patterns, count in counted for pair in patterns.slots.values() for name in pair)
        found: dict[str, Sequence[str]] = {
            "types": _common(
                _total((name, count) for patterns, count in counted for name in patterns.types), _LEAST_COUNT
            ),
            "slot_patterns": _common(_total(by_slot), _LEAST_COUNT),
        }
        names = _common(_total((patterns.general, count) for patterns, count in counted), 1)
        for level in range(2):
            common = _common(
                _total((patterns.backoff[level], count) for patterns, count in counted), _LEAST_PATTERN_COUNT
            )
            counted = [(patterns, count) for patterns, count in counted if patterns.backoff[level] not in common]
            names += common
        return found | {"patterns": names}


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


def _total(counts: Iterable[tuple[str, int]]) -> Counter[str]:
    total = Counter[str]()
    for name, count in counts:
        total[name] += count
    return total


def _common(counts: Counter[str], least: int, most: int = _MOST_NAMES) -> list[str]:
    return sorted((name for name in counts if counts[name] >= least), key=lambda name: (-counts[name], name))[:most]
