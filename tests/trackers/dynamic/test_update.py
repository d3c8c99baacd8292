"""The filter alone, against explicit matrices over each slot's candidates, unsaid and unheard."""

import jax
import numpy as np
import pytest

from jaxdst.trackers.dynamic.answers import blame
from jaxdst.trackers.dynamic.update import Denial, Factors, GoalBelief, Transition, update

SLOTS, CANDIDATES = 3, 4
UNSAID, UNHEARD = CANDIDATES, CANDIDATES + 1


def random_factors(random):
    by_candidate, by_slot = random.lognormal(size=(5, SLOTS, CANDIDATES)), random.lognormal(size=(4, SLOTS))
    instead = random.dirichlet(np.ones(CANDIDATES + 1), SLOTS)[:, :-1]
    denial = Denial(random.random((SLOTS, CANDIDATES)), instead, random.random(SLOTS))
    return Factors(Transition(*by_candidate, *by_slot), denial, random.random(SLOTS), random.random(SLOTS))


def transition_matrix(weights):
    matrix = np.zeros((CANDIDATES + 2, CANDIDATES + 2))
    for old in range(CANDIDATES):
        for new in range(CANDIDATES):
            matrix[old, new] = weights.stay[old] if old == new else weights.leave[old] * weights.from_value[new]
        matrix[old, UNHEARD] = weights.leave[old] * weights.value_to_unheard
    matrix[UNSAID] = [*weights.from_unsaid, weights.unsaid_stays, weights.unsaid_to_unheard]
    matrix[UNHEARD] = [*weights.from_unheard, 0.0, weights.unheard_stays]
    return matrix


def denial_matrix(denial):
    matrix = np.eye(CANDIDATES + 2)
    for value, rejected in enumerate(denial.rejected):
        matrix[value] = (1 - rejected) * matrix[value] + rejected * np.array(
            [*denial.instead, 0, 1 - sum(denial.instead)]
        )
    matrix[UNSAID, UNSAID:] = 1 - denial.unlisted, denial.unlisted
    return matrix


def updated(before, factors):
    with jax.enable_x64():
        return np.column_stack(update(GoalBelief(before[:, :UNSAID], before[:, UNSAID], before[:, UNHEARD]), factors))


@pytest.mark.parametrize("seed", range(10))
def test_the_update_is_the_product_of_its_matrices(seed):
    random = np.random.default_rng(seed)
    before, factors = random.dirichlet(np.ones(CANDIDATES + 2), SLOTS), random_factors(random)
    after = updated(before, factors)
    for slot, belief in enumerate(before):
        own = jax.tree.map(lambda array, slot=slot: array[slot], factors)
        moved = belief @ transition_matrix(own.transition)
        moved /= moved.sum()
        unmoved = np.array([*belief[:UNSAID], *moved[UNSAID:] / moved[UNSAID:].sum() * belief[UNSAID:].sum()])
        denied = (own.speech * moved + (1 - own.speech) * unmoved) @ denial_matrix(own.denial)
        np.testing.assert_allclose(after[slot], (1 - own.relevance) * belief + own.relevance * denied, atol=1e-12)
    np.testing.assert_allclose(after.sum(-1), 1.0)


def test_a_no_to_a_read_back_is_bayes_rule_on_not_all_being_right():
    right = np.array([0.9, 0.5, 0.7])
    outcomes = np.array(list(np.ndindex(2, 2, 2)))[:-1]
    weights = np.where(outcomes, right, 1 - right).prod(-1)
    questioned = np.array([[1.0, 0.0], [0.0, 1.0], [1.0, 0.0], [0.0, 0.0]])
    agreeable = np.array([[0.9, 0.05], [0.3, 0.5], [0.7, 0.0], [0.2, 0.1]])
    np.testing.assert_allclose(right * (1 - blame(questioned, agreeable)[:3]), weights @ outcomes / weights.sum(), 1e-5)
