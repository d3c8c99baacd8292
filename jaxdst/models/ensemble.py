"""Several seeds of one model, side by side under `vmap`, with their beliefs averaged."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray

from jaxdst.encoding.layout import EncodedLabel, EncodedTurn, Room
from jaxdst.encoding.report import Report
from jaxdst.models.model import Model, Params, Stage


class Ensemble(Model[Any]):
    """For models whose slots are independent. Weights and states have the members first."""

    def __init__(self, member: Model[Any], size: int) -> None:
        self.member, self.size = member, size

    def init_params(self, key: PRNGKeyArray, turn: EncodedTurn) -> Params:
        return jax.vmap(self.member.init_params, (0, None))(jax.random.split(key, self.size), turn)

    def init(self, room: Room) -> Any:
        return jax.tree.map(lambda array: jnp.stack([array] * self.size), self.member.init(room))

    def step(self, params: Params, state: Any, turn: EncodedTurn) -> tuple[Any, Report]:
        state, reports = jax.vmap(self.member.step, (0, 0, None))(params, state, turn)
        return state, _average(reports)

    def loss(self, report: Report, label: EncodedLabel) -> Float[Array, ""]:
        return self.member.loss(report, label)

    def assign(self, params: Params, state: Any, turn: EncodedTurn, row: Int[Array, ""]) -> tuple[Any, Report]:
        state, reports = jax.vmap(self.member.assign, (0, 0, None, None))(params, state, turn, row)
        return state, _average(reports)

    def stages(self) -> list[Stage]:
        return self.member.stages()


def _average(reports: Report) -> Report:
    """Members may keep different values once a slot is full. The first member's are reported; others are unheard."""
    numbers = reports.numbers[0]
    same_value = reports.numbers[..., None] == numbers[:, None, :]
    mean: Report = jax.tree.map(lambda array: array.mean(0), reports)
    return mean._replace(
        numbers=numbers,
        values=(same_value * reports.values[..., None]).sum(2).mean(0),
        unheard=mean.unheard + (reports.values * ~same_value.any(-1)).sum(-1).mean(0),
    )
