"""What the scan, the trainer and a live tracker need of a model."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Generic, TypeVar, cast

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from jaxdst.features.labels import EncodedLabel
from jaxdst.features.symbols import EMPTY
from jaxdst.features.turn import Capacity, capacity_of
from jaxdst.features.vocabulary import Vocabulary
from jaxdst.filtering.candidates import admit, first_candidates
from jaxdst.filtering.posterior import Posterior, log_loss
from jaxdst.settings import Settings

Params = dict[str, Any]
StateT = TypeVar("StateT")
Tree = TypeVar("Tree")


class Model(ABC, Generic[StateT]):
    """Pure functions of one conversation, fit for `jit`, `vmap` and `grad`. Weights are always an argument.

    The state is any pytree of arrays. A model whose state is just its `Posterior` needs only `init_params` and `step`;
    one with a memory also has its own `init`, `posterior` and `resume`. A `turn` has its blocks' arrays.

    Attributes:
        unpenalised: Top-level groups of weights that `regularisation` does not apply to.
    """

    unpenalised: ClassVar[tuple[str, ...]] = ()

    def __init__(self, settings: Settings, vocabulary: Vocabulary) -> None:
        self.settings, self.vocabulary = settings, vocabulary

    @abstractmethod
    def init_params(self, key: PRNGKeyArray, turn: Any) -> Params:
        """Random weights, as nested dicts. `turn` serves only for its shapes."""

    def init(self, capacity: Capacity) -> StateT:
        """The state before the first turn."""
        return cast(StateT, Posterior.nothing_said(capacity.slots, self.settings.candidates))

    @abstractmethod
    def step(self, params: Params, state: StateT, turn: Any) -> tuple[StateT, Posterior]:
        """The state after `turn`, and what it believes."""

    def posterior(self, state: StateT) -> Posterior:
        """What a state believes."""
        if not isinstance(state, Posterior):
            raise NotImplementedError(f"{type(self).__name__} has a state of its own, so it needs `posterior`")
        return state

    def resume(self, first: StateT, posterior: Posterior) -> StateT:
        """A state that believes `posterior`, and has the memory of `first`, the state before the first turn."""
        if not isinstance(first, Posterior):
            raise NotImplementedError(f"{type(self).__name__} has a state of its own, so it needs `resume`")
        return cast(StateT, posterior)

    def loss(self, posterior: Posterior, label: EncodedLabel) -> Float[Array, ""]:
        """One turn's loss: 0 if it has no label."""
        return log_loss(posterior, label)

    def assign(self, params: Params, state: StateT, turn: Any, chosen: Bool[Array, " slots"]) -> StateT:
        """Makes the chosen slot certain of the one value that `turn` mentions, or unsaid if there is none.

        This default is for independent slots, and starts the whole memory afresh.
        """
        old = self.posterior(state)
        value_ids = admit(first_candidates(*old.values.shape), old.values, turn.value_ids).value_ids
        certain = is_mentioned(value_ids, turn.value_ids).astype(old.values.dtype)
        told = {
            "value_ids": value_ids,
            "values": certain,
            "unsaid": 1.0 - certain.sum(-1),
            "unheard": 0.0 * old.unheard,
        }
        changed = with_rows({name: getattr(old, name) for name in told}, told, chosen)
        return self.resume(self.init(capacity_of(turn)), old._replace(**changed))

    def held_value_ids(self, state: StateT) -> Int[Array, "..."]:
        """Every value that a state refers to. A live conversation reuses the ids of the others."""
        return self.posterior(state).value_ids

    def augment(self, turns: Any, key: PRNGKeyArray) -> Any:
        """A batch of turns as training should see them."""
        return turns


def call(network: Any, params: Params, *arguments: Any) -> Any:
    """Applies a flax module."""
    return network.apply({"params": params}, *arguments)


def init_params_of(network: Any, key: PRNGKeyArray, *arguments: Any) -> Params:
    """A flax module's random weights, if it has any."""
    return network.init(key, *arguments).get("params", {})


def is_mentioned(
    value_ids: Int[Array, "slots candidates"], mentioned: Int[Array, "slots mentions"]
) -> Bool[Array, "slots candidates"]:
    return (value_ids[:, :, None] == mentioned[:, None, :]).any(-1) & (value_ids != EMPTY)


def look_up(table: Float[Array, "entries *entry"], ids: Int[Array, "*ids"], first: int = 1) -> Float[Array, "..."]:
    """The entries with these ids, which count from `first`; zeros for lower ids, which have no weights."""
    padded = jnp.concatenate([jnp.zeros((first, *table.shape[1:]), table.dtype), table])
    return padded.at[ids].get(mode="clip")


def with_rows(tree: Tree, other: Tree, chosen: Bool[Array, " slots"]) -> Tree:
    """`tree`, whose arrays all have slots first, with the chosen slots taken from `other`."""
    return jax.tree.map(lambda old, new: jnp.where(chosen.reshape(-1, *[1] * (old.ndim - 1)), new, old), tree, other)
