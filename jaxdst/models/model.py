"""What the scan, the trainer and a live tracker need of a model."""

from abc import ABC, abstractmethod
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from jaxdst.encoding.layout import EMPTY, EncodedLabel, EncodedTurn, Room
from jaxdst.encoding.report import Report

Params = dict[str, Any]
StateT = TypeVar("StateT")
Tree = TypeVar("Tree")


class Stage(NamedTuple):
    """One leg of training. `frozen` names top-level groups of parameters that it leaves alone."""

    name: str
    optimizer: Literal["adam", "lbfgs"]
    passes: int
    learning_rate: float
    gradient: Literal["cascading", "simple"] = "cascading"
    frozen: tuple[str, ...] = ()
    weight_decay: float = 0.0
    epsilon: float = 1e-8
    patience: int | None = None


class Model(ABC, Generic[StateT]):
    """Pure functions of one conversation, fit for `jit`, `vmap` and `grad`. Weights are always an argument."""

    @abstractmethod
    def init_params(self, key: PRNGKeyArray, turn: EncodedTurn) -> Params:
        """Random weights. `turn` serves only for its shapes."""

    @abstractmethod
    def init(self, room: Room) -> StateT:
        """The state before the first turn."""

    @abstractmethod
    def step(self, params: Params, state: StateT, turn: EncodedTurn) -> tuple[StateT, Report]:
        """The state after `turn`, and what it believes."""

    @abstractmethod
    def loss(self, report: Report, label: EncodedLabel) -> Float[Array, ""]:
        """One turn's loss: 0 if it has no label."""

    @abstractmethod
    def assign(self, params: Params, state: StateT, turn: EncodedTurn, row: Int[Array, ""]) -> tuple[StateT, Report]:
        """Sets the slot in `row` to the one value that `turn` informs, or clears it if there is none."""

    @abstractmethod
    def stages(self) -> list[Stage]:
        """The training schedule."""

    def augment(self, turns: EncodedTurn, key: PRNGKeyArray) -> EncodedTurn:
        """A batch of turns as training should see them."""
        return turns


def call(network: nn.Module, params: Params, *arguments: Any) -> Any:
    return network.apply({"params": params}, *arguments)


def room_of(turn: EncodedTurn) -> Room:
    return Room(turn.slot_ids.shape[-1], turn.request_ids.shape[-1])


def report_of(**arrays: Array) -> Report:
    """A report whose other arrays are empty."""
    return Report(**dict.fromkeys(Report._fields, jnp.zeros(0)) | arrays)


def right_places(report: Report, label: EncodedLabel) -> Bool[Array, "slots places"]:
    return (report.numbers[:, :, None] == label.numbers[:, None, :]).any(-1) & (report.numbers != EMPTY)


def right_partitions(report: Report, label: EncodedLabel) -> Bool[Array, " partitions"]:
    """The partitions that the scorers would count as right."""
    return fitting_slots(report, label).all(-1)


def fitting_slots(report: Report, label: EncodedLabel) -> Bool[Array, "partitions slots"]:
    right = jnp.concatenate([label.said[:, None] == 0, right_places(report, label)], -1)
    return (right & (report.patterns[:, :, None] == jnp.arange(right.shape[-1]))).any(-1)


def is_right(report: Report, label: EncodedLabel) -> Bool[Array, ""]:
    """Whether the likeliest joint goal is the true one, on the slots that have rows."""
    if report.partitions.size:
        return right_partitions(report, label)[report.partitions.argmax()]
    best_right = jnp.where(right_places(report, label), report.values, 0.0).max(-1)
    best, unsaid = report.values.max(-1), report.unsaid + label.open_world * report.unheard
    return jnp.where(label.said > 0, (best_right == best) & (best > unsaid), unsaid >= best).all()


def look_up(table: Float[Array, "entries *entry"], ids: Float[Array, "*ids"], first: int = 1) -> Float[Array, "..."]:
    """The entries with these ids, which count from `first`; zeros for lower ids, which have no weights."""
    padded = jnp.concatenate([jnp.zeros((first, *table.shape[1:]), table.dtype), table])
    return padded.at[ids.astype(jnp.int32)].get(mode="clip")


def with_row(tree: Tree, other: Tree, chosen: Bool[Array, " slots"]) -> Tree:
    """`tree`, whose arrays all have slots first, with the chosen slots taken from `other`."""
    return jax.tree.map(lambda old, new: jnp.where(chosen.reshape(-1, *[1] * (old.ndim - 1)), new, old), tree, other)
