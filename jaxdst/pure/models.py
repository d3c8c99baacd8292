"""Models and their weights, into your own JAX code and back."""

from typing import Any

import jax

from jaxdst.api.arguments import Dataset, as_corpus
from jaxdst.api.tracking import ModelLike, as_model
from jaxdst.errors import JaxdstError
from jaxdst.features.turn import Capacity
from jaxdst.filtering.ensemble import Ensemble
from jaxdst.filtering.model import Model, Params
from jaxdst.pure.encoding import Encode
from jaxdst.runtime.model_file import TrainedModel
from jaxdst.runtime.processes import claim_jax
from jaxdst.runtime.programs import weight_shapes
from jaxdst.runtime.weights import grown
from jaxdst.trackers.registry import DEFAULT_TRACKER, make_settings, spec_of
from jaxdst.training.preparation import prepare


def build(dataset: Dataset, tracker: str = DEFAULT_TRACKER, **settings: Any) -> tuple[Model[Any], Encode]:
    """An untrained model for the names in a labelled dataset. Its `init_params` makes weights."""
    claim_jax()
    chosen = make_settings(tracker, **settings)
    vocabulary = prepare(chosen, as_corpus(dataset).parts()).vocabulary
    return spec_of(tracker).model(chosen, vocabulary), Encode(chosen, vocabulary)


def load(model: ModelLike = None) -> tuple[Model[Any], Encode, Params]:
    """A trained model, by default the bundled one, with its weights."""
    claim_jax()
    stored = as_model(model)
    built = stored.build()
    return built, Encode(stored.settings, stored.vocabulary), jax.device_put(_fitted(built, stored.params))


def trained(model: Model[Any], params: Params) -> TrainedModel:
    """Weights that you have trained for a model from `build` or `load`, as a model to save and to track with."""
    members, member = (model.size, model.member) if isinstance(model, Ensemble) else (1, model)
    stock = spec_of(model.settings.tracker).model(model.settings, model.vocabulary)
    if type(member) is not type(stock):
        raise JaxdstError(f"a model file cannot record the class {type(member).__name__}: register it as a tracker")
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
