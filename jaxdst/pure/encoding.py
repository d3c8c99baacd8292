"""Dialogs as arrays, in which a row or a value's id means the same in every call."""

import threading

import jax
import numpy as np

from jaxdst.api.arguments import Dataset, as_corpus
from jaxdst.corpora.multivalued import split_corpus
from jaxdst.dialog.acts import DONTCARE
from jaxdst.dialog.intake import admit_dialogs
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog
from jaxdst.features.dialogs import PADDING, EncodedDialogs, encode_dialogs
from jaxdst.features.encoder import CapacityError, Encoder
from jaxdst.features.labels import EncodedLabel, label_layout
from jaxdst.features.layout import Layout
from jaxdst.features.symbols import SymbolTable
from jaxdst.features.turn import Capacity, EncodedTurn
from jaxdst.features.vocabulary import Vocabulary
from jaxdst.limits import MAX_SLOTS
from jaxdst.runtime.packing import unpack, words_of
from jaxdst.settings import Settings
from jaxdst.tracker import DEFAULT_MAX_SLOTS
from jaxdst.trackers.registry import spec_of

_LOCK = threading.Lock()


def listed_symbols(ontology: Ontology | None) -> SymbolTable:
    """A table whose ids, after that of `dontcare`, are the listed values: slot after slot, in the ontology's order."""
    symbols = SymbolTable.starting_with(ontology)
    for slot, values in ontology.values.items() if ontology else ():
        for value, spelling in values.items():
            if value != DONTCARE:
                symbols.add_value((slot, value), spelling)
    return symbols


class _SharingEncoder(Encoder):
    """All its conversations have one table."""

    symbols: SymbolTable

    def start(self) -> SymbolTable:
        return self.symbols


class Encode:
    """Gives a dataset's turns and labels as arrays that start with `dialogs, turns`. Padding has no label, and no loss.

    A value that the ontology does not list takes the next free id, and without an ontology a slot takes the next free
    row. Both keep them in later calls, so a conversation can be encoded turn by turn.
    """

    def __init__(self, settings: Settings, vocabulary: Vocabulary) -> None:
        self._settings, self._vocabulary = settings, vocabulary
        self._encoders: dict[Ontology | None, _SharingEncoder] = {}

    def __call__(self, dataset: Dataset) -> tuple[EncodedTurn, EncodedLabel]:
        corpus = split_corpus(as_corpus(dataset))
        dialogs = list(admit_dialogs(corpus, corpus.ontology, self._settings.uses_asr))
        with _LOCK:
            encoded, turn_layout, labels = self._encode(dialogs, corpus.ontology)
        lengths = np.array([len(dialog.turns) for dialog in dialogs], int)
        in_dialog = np.arange(lengths.max(initial=0)) < lengths[:, None]
        indices = np.full(in_dialog.shape, PADDING)
        indices[in_dialog] = np.arange(lengths.sum())
        turns = EncodedTurn(**unpack(turn_layout, words_of(encoded.turns)[indices]))
        return jax.device_put((turns, EncodedLabel(**unpack(labels, words_of(encoded.labels)[indices]))))

    def _encode(self, dialogs: list[Dialog], ontology: Ontology | None) -> tuple[EncodedDialogs, Layout, Layout]:
        goals = [label.goal for dialog in dialogs for label in dialog.labels or () if label]
        right_values = max([1, *(len(values) for goal in goals for values in goal.values())])
        if ontology not in self._encoders:
            capacity = Capacity.least_for(ontology) if ontology else Capacity(DEFAULT_MAX_SLOTS, DEFAULT_MAX_SLOTS)
            self._make_encoder(ontology, capacity, listed_symbols(ontology))
        while True:
            encoder = self._encoders[ontology]
            labels = label_layout(encoder.capacity, right_values)
            try:
                return encode_dialogs(dialogs, encoder, labels), encoder.layout, labels
            except CapacityError as error:
                if error.needed is None or max(error.needed) > MAX_SLOTS:
                    raise
                self._make_encoder(ontology, error.needed, encoder.symbols)

    def _make_encoder(self, ontology: Ontology | None, capacity: Capacity, symbols: SymbolTable) -> None:
        blocks = spec_of(self._settings.tracker).blocks(self._settings, self._vocabulary, ontology)
        encoder = _SharingEncoder(blocks, self._vocabulary, ontology, capacity, self._settings.mentions)
        encoder.symbols = symbols
        self._encoders[ontology] = encoder
