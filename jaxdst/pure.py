"""A learned tracker's pure `init`, `step` and `loss`, with arrays to call them on, for your own JAX code."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np

from jaxdst.api.arguments import Dataset, as_corpus
from jaxdst.api.tracking import ModelLike, as_model
from jaxdst.encoding.batches import PADDING, encode_dialogs, least_room, make_encoder
from jaxdst.encoding.labels import LabelEncoder
from jaxdst.encoding.layout import EncodedLabel, EncodedTurn, Room
from jaxdst.encoding.report import Report
from jaxdst.encoding.vocabulary import Vocabulary
from jaxdst.models.build import build_model
from jaxdst.models.model import Model, Params, is_right, room_of
from jaxdst.models.scan import filter_batch, filter_turns, total_loss
from jaxdst.settings import AnySettings, make_settings
from jaxdst.tracker import DEFAULT_MAX_SLOTS
from jaxdst.training.preparation import prepare

__all__ = [
    "EncodedLabel",
    "EncodedTurn",
    "Model",
    "Params",
    "Report",
    "build",
    "filter_batch",
    "filter_turns",
    "is_right",
    "load",
    "room_of",
    "total_loss",
]

Encode = Callable[[Dataset], tuple[EncodedTurn, EncodedLabel]]
"""Gives a dataset's turns and labels as arrays that start with `dialogs, turns`. Padding has no label, and no loss."""


def build(dataset: Dataset, tracker: str = "dynamic", **settings: Any) -> tuple[Model[Any], Encode]:
    """An untrained model for the names in a labelled dataset. Its `init_params` makes weights."""
    chosen = make_settings(tracker, **settings)
    vocabulary = prepare(chosen, [as_corpus(dataset)]).vocabulary
    return build_model(chosen, vocabulary), partial(_encode, chosen, vocabulary)


def load(model: ModelLike = None) -> tuple[Model[Any], Encode, Params]:
    """A trained model, by default the bundled one, with its weights."""
    trained = as_model(model)
    settings, vocabulary = trained.settings, trained.vocabulary
    encode = partial(_encode, settings, vocabulary)
    return build_model(settings, vocabulary, trained.members), encode, jax.device_put(trained.params)


def _encode(settings: AnySettings, vocabulary: Vocabulary, dataset: Dataset) -> tuple[EncodedTurn, EncodedLabel]:
    corpus = as_corpus(dataset)
    dialogs = list(corpus)
    room = least_room(corpus.ontology) if corpus.ontology else Room(DEFAULT_MAX_SLOTS, DEFAULT_MAX_SLOTS)
    goals = [label.goal for dialog in dialogs for label in dialog.labels or () if label]
    labeller = LabelEncoder(room, max([1, *(len(values) for goal in goals for values in goal.values())]))
    encoder = make_encoder(settings, vocabulary, corpus.ontology, room)
    encoded = encode_dialogs(dialogs, encoder, labeller)
    lengths = np.array([len(dialog.turns) for dialog in dialogs], int)
    in_dialog = np.arange(lengths.max(initial=0)) < lengths[:, None]
    indices = np.full(in_dialog.shape, PADDING)
    indices[in_dialog] = np.arange(lengths.sum())
    turns, labels = encoder.layout.unpack(encoded.turns[indices]), labeller.layout.unpack(encoded.labels[indices])
    return jax.device_put((turns, labels))
