"""From partitions to what is reported, on a state small enough to work out by hand."""

import jax
import numpy as np
import pytest

from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.features.turn import Capacity
from jaxdst.runtime import xla
from jaxdst.trackers.lee_kim.partitions import Partitions
from tests.samples import CAFE, Bench, at, distance, joint_beliefs, slot_beliefs, tiny_settings

OPENING = Turn("", "inform(size=dontcare)|inform(seat=inside)")
SIZE, SEAT, TEA = ("size", "dontcare"), ("seat", "inside"), ("drink", "tea")


@pytest.fixture(scope="module")
def advance():
    """Takes a turn, or with `row` sets that slot, where all four partitions are in use and every weight is 0."""
    bench = Bench(tiny_settings("sc", partitions=4))
    model, params = bench.model, bench.params(scale=0.0)

    @xla.jit
    def both(opening, turn, row):
        state = model.step(params, model.init(Capacity.least_for(CAFE)), opening)[0]._replace(
            partitions=Partitions(jax.numpy.array([[0, 0, 0, 0], [0, 1, 1, 0], [0, 2, 0, 2]]), np.ones(4, bool)),
            belief=jax.numpy.array([[0.1], [0.4], [0.3], [0.2]]),
        )
        return model.step(params, state, turn)[1], model.posterior(
            model.assign(params, state, turn, row == np.arange(3))
        )

    def run(turn, row=None):
        turns, _, (names,) = bench.encode([Dialog("call", [OPENING, turn])])
        opening, turn = (at(turns, 0, index) for index in range(2))
        report = jax.device_get(both(opening, turn, row or 0))[row is not None]
        return joint_beliefs(report, names[-1]), slot_beliefs(report, names[-1])

    return run


def joint(*entries):
    return {frozenset(goal): p for *goal, p in entries}


def test_a_value_has_the_partitions_that_name_it_and_open_ones_are_unsaid(advance):
    goals, slots = advance(Turn())
    assert distance(goals, joint((0.1,), (SIZE, SEAT, 0.4), (SIZE, 0.3), (SEAT, 0.2))) < 1e-6
    expected = {SIZE: 0.7, ("size", None): 0.3, SEAT: 0.6, ("seat", None): 0.4, ("drink", None): 1.0}
    assert distance(slots, expected) < 1e-6


def test_recombined_mass_returns_to_the_narrowest_partition_that_holds_it(advance):
    """With no weights a turn is no evidence, so the pieces that name the drink are small, and all go back."""
    before, _ = advance(Turn())
    goals, slots = advance(Turn("", "inform(drink=tea)"))
    assert distance(goals, before) < 1e-6
    assert (slots[TEA], slots["drink", None]) == pytest.approx((0.0, 1.0), abs=1e-6)


def test_clear_merges_the_partitions_that_differ_only_in_that_slot(advance):
    goals, _ = advance(Turn("request(seat)"), row=2)
    assert distance(goals, joint((0.3,), (SIZE, 0.7))) < 1e-6


def test_set_moves_every_partition_to_the_value_and_leaves_room_to_change(advance):
    goals, _ = advance(Turn("", "inform(seat=terrace)"), row=2)
    terrace = ("seat", "terrace")
    assert distance(goals, joint((terrace, 0.3), (terrace, SIZE, 0.7))) < 1e-3
    assert goals[frozenset([SIZE])] > 1e-6


def test_set_is_certain_even_if_every_partition_is_in_use(advance):
    _, slots = advance(Turn("", "inform(drink=tea)"), row=0)
    assert slots[TEA] > 0.999
