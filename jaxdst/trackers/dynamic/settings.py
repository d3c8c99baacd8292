"""The dynamic tracker's settings and vocabulary."""

import math
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, field

from jaxdst.features.vocabulary import Vocabulary
from jaxdst.features.words.targets import NgramWeights
from jaxdst.settings import NO_FLAG, Epochs, LearningRate, Settings, Stage, Units

_ADAM_EPSILON = 1e-3
"""Large, so that the weights of rare names move no faster than their evidence warrants."""


class DynamicSettings(Settings, frozen=True, kw_only=True):
    """Those without a flag are the weights of factors, which model files store.

    Attributes:
        answering: How far a yes or a no counts beyond a single explicit confirmation.
        silence: How far silence, questions and a bare no bypass the learned transition.
        change_weight, unheard_weight: An untrained model's weights of leaving a value, and of going unheard.
    """

    fine_tunable: ClassVar = Settings.fine_tunable | {"gradient", "weight_decay", "dropout"}

    units: Units = 16
    width: Annotated[int, Meta(ge=1, le=1024, description="Width of the hidden layers.")] = 32
    use_asr: Annotated[bool, Meta(description="Also read the recogniser's N-best words.")] = False
    denial: Annotated[
        float, Meta(ge=0, le=1, description="The share of its probability that a value loses when surely denied.")
    ] = 0.95
    fading: Annotated[
        float, Meta(ge=0, le=1, description="How a slot's update shrinks with each turn that does not bring it up.")
    ] = 0.8
    doubt: Annotated[
        float, Meta(ge=0, lt=1, description="The share of its score that a value loses, for each refusal of it.")
    ] = 0.65
    steadiness: Annotated[
        float, Meta(ge=0, le=1, description="The probability that a user agrees to a read-back value that is right.")
    ] = 0.92
    answering: Annotated[float, Meta(ge=0, le=1), NO_FLAG] = 1.0
    silence: Annotated[float, Meta(ge=0, le=1), NO_FLAG] = 1.0
    change_weight: Annotated[float, Meta(ge=0), NO_FLAG] = 1.0
    unheard_weight: Annotated[float, Meta(ge=0), NO_FLAG] = math.exp(-4.0)
    epochs: Epochs = 16
    learning_rate: LearningRate = 0.02
    weight_decay: Annotated[float, Meta(ge=0, le=100, description="Adam's decoupled weight decay.")] = 0.2
    dropout: Annotated[float, Meta(ge=0, lt=1, description="How often a name is hidden in training.")] = 0.3
    gradient: Annotated[
        Literal["cascading", "simple"], Meta(description="Whether the gradient flows back through earlier turns.")
    ] = "cascading"

    @property
    def uses_asr(self) -> bool:
        return self.use_asr

    def stages(self) -> list[Stage]:
        stage = Stage(self.gradient, "adam", self.epochs, self.learning_rate, self.gradient)
        return [stage._replace(weight_decay=self.weight_decay, epsilon=_ADAM_EPSILON)]


class DynamicVocabulary(Vocabulary, frozen=True):
    ngrams: NgramWeights = field(default_factory=NgramWeights)
