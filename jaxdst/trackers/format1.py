"""What a tracker has to tell for its model files and saved states of format 1 to be read."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
from jaxtyping import Float

from jaxdst.features.turn import Capacity
from jaxdst.filtering.posterior import Posterior

StateArrays = dict[str, Float[np.ndarray, "..."]]


class StoredModel(NamedTuple):
    """A model file's parts, as plain data. `weights` are keyed by their paths, and may have the members first."""

    settings: dict[str, Any]
    vocabulary: dict[str, Any]
    weights: dict[str, Float[np.ndarray, "..."]]


class Format1(ABC):
    """A state of format 1 is its arrays end to end, with neither names nor shapes.

    Attributes:
        default_sizes: The settings that shaped a state, as format 1 had them by default.
    """

    default_sizes: ClassVar[dict[str, Any]]

    @abstractmethod
    def upgrade(self, model: StoredModel) -> StoredModel:
        """A model that gives the same beliefs. Keys that the tracker's vocabulary lacks may stay in it."""

    @abstractmethod
    def state_shapes(self, settings: Any, vocabulary: Any, capacity: Capacity) -> dict[str, tuple[int, ...]]:
        """One member's arrays in their stored order, each under its path in today's state."""

    @abstractmethod
    def posterior(self, state: StateArrays) -> Posterior:
        """What one member's arrays believe."""
