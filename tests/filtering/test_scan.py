"""What holds of every model's arrays, before they are given names."""

import jax
import numpy as np
import pytest

from jaxdst.dialog.turns import Dialog
from jaxdst.features.turn import Capacity
from jaxdst.filtering.scan import filter_batch, total_loss
from jaxdst.runtime import xla
from tests.samples import CAFE, Bench, random_dialogs, tiny_settings

DIALOGS = random_dialogs(6, 20, pool=4, depth=7, untidy=True)
SLOTS, REQUESTS = len(CAFE.slots), len(CAFE.requests)


class Padded:
    """A model on dialogs of many lengths, with two spare rows of each kind."""

    def __init__(self, tracker):
        self.bench = bench = Bench(tiny_settings(tracker))

        def loss(params, turns, labels):
            reports = filter_batch(bench.model, params, turns)
            return total_loss(bench.model, reports, labels), reports

        self._evaluate = xla.jit(jax.value_and_grad(loss, has_aux=True))

    def run(self, params, dialogs=DIALOGS):
        """The loss, the reports and the gradient."""
        turns, labels, _ = self.bench.encode(dialogs, capacity=Capacity(SLOTS + 2, REQUESTS + 2), padding=3)
        (loss, reports), gradient = jax.device_get(self._evaluate(params, turns, labels))
        return loss, reports, gradient


@pytest.fixture(scope="module", params=["dynamic", "dnn", "lsc"])
def padded(request):
    return Padded(request.param)


@pytest.mark.parametrize("scale", [0.5, 3.0])
def test_no_mass_is_lost_and_nothing_is_nan_even_with_large_weights(padded, scale):
    loss, reports, gradient = padded.run(padded.bench.params(scale=scale))
    assert all(np.isfinite(array).all() for array in jax.tree.leaves((loss, reports, gradient)))
    assert all((array >= 0).all() for array in jax.tree.leaves(reports))
    np.testing.assert_allclose(reports.values.sum(-1) + reports.unsaid + reports.unheard, 1.0, atol=1e-5)
    for distribution in (reports.method, reports.joint):
        if distribution is not None:
            np.testing.assert_allclose(distribution.sum(-1), 1.0, atol=1e-5)


def test_padding_and_spare_rows_change_neither_beliefs_nor_the_loss(padded):
    bench, params = padded.bench, padded.bench.params()
    loss, reports, _ = padded.run(params)
    np.testing.assert_allclose(reports.unsaid[..., SLOTS:], 1.0, atol=1e-6)
    assert reports.requested is None or not reports.requested[..., REQUESTS:].any()

    labels, loss_of = bench.encode(DIALOGS)[1], xla.jit(bench.model.loss)
    expected_loss = 0.0
    for row, tight in enumerate(bench.reports(params, DIALOGS)):
        for index, (report, _) in enumerate(tight):
            for name in ("values", "unsaid", "unheard", "requested", "method", "joint"):
                if (expected := getattr(report, name)) is None:
                    continue
                np.testing.assert_allclose(getattr(reports, name)[row, index, : len(expected)], expected, atol=1e-5)
            expected_loss += float(loss_of(report, type(labels)(*(array[row, index] for array in labels))))
    assert loss == pytest.approx(expected_loss, rel=1e-4)


def test_turns_without_labels_have_no_loss_and_no_gradient(padded):
    loss, _, gradient = padded.run(padded.bench.params(), [Dialog(dialog.id, dialog.turns) for dialog in DIALOGS])
    assert loss == 0
    assert not any(array.any() for array in jax.tree.leaves(gradient))
