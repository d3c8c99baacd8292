"""A learned tracker's pure `init`, `step` and `loss`, with arrays to call them on, for your own JAX code."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np

from jaxdst.api.arguments import Dataset, as_corpus
from jaxdst.api.tracking import ModelLike, as_model
from jaxdst.dialog.intake import admit_dialogs
from jaxdst.errors import JaxdstError
from jaxdst.features.dialogs import PADDING, encode_dialogs
from jaxdst.features.labels import EncodedLabel, label_layout
from jaxdst.features.turn import Capacity, EncodedTurn, capacity_of
from jaxdst.features.vocabulary import Vocabulary
from jaxdst.filtering.ensemble import Ensemble
from jaxdst.filtering.model import Model, Params
from jaxdst.filtering.posterior import Posterior, is_right
from jaxdst.filtering.scan import filter_batch, filter_turns, total_loss
from jaxdst.runtime.model_file import TrainedModel
from jaxdst.runtime.packing import unpack, words_of
from jaxdst.runtime.processes import claim_jax
from jaxdst.runtime.programs import weight_shapes
from jaxdst.runtime.weights import grown
from jaxdst.settings import Settings
from jaxdst.tracker import DEFAULT_MAX_SLOTS
from jaxdst.trackers.registry import DEFAULT_TRACKER, make_settings, spec_of
from jaxdst.training.preparation import prepare

__all__ = [
    "EncodedLabel",
    "EncodedTurn",
    "Model",
    "Params",
    "Posterior",
    "Report",
    "build",
    "capacity_of",
    "filter_batch",
    "filter_turns",
    "is_right",
    "load",
    "room_of",
    "total_loss",
    "trained",
]

Report, room_of = Posterior, capacity_of

Encode = Callable[[Dataset], tuple[EncodedTurn, EncodedLabel]]
"""Gives a dataset's turns and labels as arrays that start with `dialogs, turns`. Padding has no label, and no loss."""


def build(dataset: Dataset, tracker: str = DEFAULT_TRACKER, **settings: Any) -> tuple[Model[Any], Encode]:
    """An untrained model for the names in a labelled dataset. Its `init_params` makes weights."""
    claim_jax()
    chosen = make_settings(tracker, **settings)
    vocabulary = prepare(chosen, [as_corpus(dataset)]).vocabulary
    return spec_of(tracker).model(chosen, vocabulary), partial(_encode, chosen, vocabulary)


def load(model: ModelLike = None) -> tuple[Model[Any], Encode, Params]:
    """A trained model, by default the bundled one, with its weights."""
    claim_jax()
    stored = as_model(model)
    built = stored.build()
    return built, partial(_encode, stored.settings, stored.vocabulary), jax.device_put(_fitted(built, stored.params))


def trained(model: Model[Any], params: Params) -> TrainedModel:
    """Weights that you have trained for a model from `build` or `load`, as a model to save and to track with."""
    members, member = (model.size, model.member) if isinstance(model, Ensemble) else (1, model)
    stock = spec_of(model.settings.tracker).model(model.settings, model.vocabulary)
    for name, part in vars(member).items():
        if type(part) is not type(vars(stock).get(name)):
            raise JaxdstError(
                f"the model's {name} was replaced by hand, which a model file cannot record: "
                "register it, and give it to `build` in `components`"
            )
    return TrainedModel(model.settings, model.vocabulary, jax.device_get(_fitted(model, params)), members)


def _fitted(model: Model[Any], params: Params) -> Params:
    encoder = spec_of(model.settings.tracker).encoder(model.settings, model.vocabulary, None, Capacity(1, 1))
    return grown(params, weight_shapes(model, encoder.layout))


def _encode(settings: Settings, vocabulary: Vocabulary, dataset: Dataset) -> tuple[EncodedTurn, EncodedLabel]:
    corpus = as_corpus(dataset)
    dialogs = list(admit_dialogs(corpus, corpus.ontology, settings.uses_asr))
    capacity = (
        Capacity.least_for(corpus.ontology) if corpus.ontology else Capacity(DEFAULT_MAX_SLOTS, DEFAULT_MAX_SLOTS)
    )
    goals = [label.goal for dialog in dialogs for label in dialog.labels or () if label]
    labels = label_layout(capacity, max([1, *(len(values) for goal in goals for values in goal.values())]))
    encoder = spec_of(settings.tracker).encoder(settings, vocabulary, corpus.ontology, capacity)
    encoded = encode_dialogs(dialogs, encoder, labels)
    lengths = np.array([len(dialog.turns) for dialog in dialogs], int)
    in_dialog = np.arange(lengths.max(initial=0)) < lengths[:, None]
    indices = np.full(in_dialog.shape, PADDING)
    indices[in_dialog] = np.arange(lengths.sum())
    turns = EncodedTurn(**unpack(encoder.layout, words_of(encoded.turns)[indices]))
    return jax.device_put((turns, EncodedLabel(**unpack(labels, words_of(encoded.labels)[indices]))))
