"""The model that some settings describe."""

from typing import Any

from jaxdst.encoding.vocabulary import Vocabulary
from jaxdst.models.dnn import DnnModel
from jaxdst.models.dynamic.tracker import DynamicModel
from jaxdst.models.ensemble import Ensemble
from jaxdst.models.generative.tracker import GenerativeModel
from jaxdst.models.model import Model
from jaxdst.settings import AnySettings, DnnSettings, GenerativeSettings


def build_model(settings: AnySettings, vocabulary: Vocabulary, members: int = 1) -> Model[Any]:
    model: Model[Any]
    if isinstance(settings, GenerativeSettings):
        model = GenerativeModel(settings, vocabulary)
    elif isinstance(settings, DnnSettings):
        model = DnnModel(settings, vocabulary)
    else:
        model = DynamicModel(settings, vocabulary)
    return model if members == 1 else Ensemble(model, members)
