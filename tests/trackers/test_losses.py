"""Losses and accuracy on reports written by hand."""

import math

import numpy as np
import pytest

from jaxdst.features.labels import EncodedLabel
from jaxdst.filtering.posterior import Posterior, is_right
from jaxdst.runtime import xla
from jaxdst.trackers.registry import spec_of
from tests.samples import tiny_settings

DONTCARE, TEA, CHAI, SMALL, UNHEARD = 1, 7, 8, 9, 0


def arrays(kind, **given):
    return kind(**{name: np.array(each) for name, each in given.items()})


def label(drink=(), size=()):
    numbers = [[*values, 0, 0][:2] for values in (drink, size)]
    goal = {"has_goal": True, "open_world": False, "said": [bool(drink), bool(size)], "value_ids": numbers}
    return arrays(EncodedLabel, **goal, has_requests=False, requested=[], method=[])


SLOTS = {
    "value_ids": [[DONTCARE, TEA, CHAI], [DONTCARE, SMALL, 0]],
    "values": [[0.0, 0.7, 0.2], [0.0, 0.4, 0.0]],
    "unsaid": [0.1, 0.6],
    "unheard": [0.0, 0.0],
}
INDEPENDENT = arrays(Posterior, **SLOTS)
# The root, tea and small, tea, chai, and a partition that is not in use.
JOINT = arrays(Posterior, **SLOTS, joint_goals=[[0, 0], [2, 2], [2, 0], [3, 0], [0, 0]], joint=[0.1, 0.4, 0.3, 0.2, 0])


def loss(tracker, report, truth, **settings):
    spec = spec_of(tracker)
    return float(xla.jit(spec.model(tiny_settings(tracker, **settings), spec.vocabulary()).loss)(report, truth))


@pytest.mark.parametrize(
    ("truth", "errors"),
    [
        (label([TEA], [SMALL]), [0.1, 0.6, 0.3, 0.2]),
        (label([TEA]), [0.1, 0.4, 0.7, 0.2]),
        (label(), [0.9, 0.4, 0.3, 0.2]),
        (label([TEA, CHAI]), [0.1, 0.4, 0.5]),
        (label([TEA], [UNHEARD]), [0.1, 0.4, 0.7, 0.2]),
        (label([UNHEARD], [SMALL]), [0.9, 0.4, 0.3, 0.2]),
    ],
)
def test_equation_18(truth, errors):
    assert loss("sc", JOINT, truth, unheard=False, log_loss=0) == pytest.approx(sum(error**2 for error in errors) / 2)


@pytest.mark.parametrize(
    ("truth", "right"), [(label([TEA], [UNHEARD]), 0.075), (label([TEA]), 0.225), (label([UNHEARD]), 0.015)]
)
def test_equation_18_tells_unheard_from_unsaid_and_adds_the_log_loss(truth, right):
    """A fifth of an open drink is unheard, and a quarter of an open size."""
    divided = JOINT._replace(unsaid=np.array([0.08, 0.45]), unheard=np.array([0.02, 0.15]))
    parts = [0.06, 0.02, 0.015, 0.005, 0.4, 0.225, 0.075, 0.15, 0.05]
    expected = sum((part - (part == right)) ** 2 for part in parts) / 2 - 0.5 * math.log(right + 1e-4)
    assert loss("sc", divided, truth, log_loss=0.5) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("truth", "likelihood"),
    [(label([TEA], [SMALL]), 0.7 * 0.4), (label([TEA, CHAI]), 0.9 * 0.6), (label([UNHEARD], [DONTCARE]), 0.1 * 0.6)],
)
def test_the_dnn_sums_the_right_values_and_falls_back_on_other(truth, likelihood):
    assert loss("dnn", INDEPENDENT, truth) == pytest.approx(-math.log(likelihood), rel=1e-4)


def test_accuracy_is_that_of_the_likeliest_joint_goal():
    truths = [label([TEA], [SMALL]), label([TEA]), label([CHAI, TEA]), label([CHAI]), label([TEA], [UNHEARD]), label()]
    judge = xla.jit(is_right)
    assert [bool(judge(JOINT, truth)) for truth in truths] == [True, False, False, False, False, False]
    assert [bool(judge(INDEPENDENT, truth)) for truth in truths] == [False, True, True, False, False, False]
