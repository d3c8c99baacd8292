"""The compiler settings are XLA's to retire. These tests notice when that costs the fast path."""

import re

import jax
import numpy as np
import pytest
from flax import linen as nn

from jaxdst.runtime import xla
from tests.runtime.trackers import every_learned_tracker, tracker_of

pytestmark = pytest.mark.skipif(jax.default_backend() != "cpu", reason="the settings are for CPUs")


def operations(compiled):
    """What the runtime has to schedule: the operations of the program's entry."""
    entry = compiled.as_text().partition("\nENTRY ")[2].partition("\n}")[0]
    found = re.findall(r"^ +(?:ROOT )?\S+ = .*? ([a-z-]+)\(", entry, re.MULTILINE)
    return [name for name in found if name not in ("parameter", "constant")]


@every_learned_tracker
def test_a_live_turn_is_one_kernel(kind):
    compiled = tracker_of(kind).live.compiled_step
    assert operations(compiled) == ["call"]
    assert 'xla_cpu_small_call="true"' in compiled.as_text()


def test_without_the_settings_a_program_is_several():
    def program(rows):
        return jax.nn.softmax(rows @ rows.T) @ rows[::-1] + rows[0]

    rows = np.ones((64, 64), np.float32)
    assert len(operations(xla.jit(program).lower(rows).compile())) > 1
    assert operations(xla.lower_as_one_kernel(program, rows)()) == ["call"]


@pytest.mark.parametrize(("features", "products"), [(128, 1), (200, 2), (301, 3)])
@pytest.mark.parametrize("use_bias", [True, False])
def test_narrow_products_change_no_result(features, products, use_bias):
    layer = nn.Dense(features, use_bias=use_bias, bias_init=nn.initializers.normal(1.0))
    inputs = np.random.default_rng(0).normal(size=(3, 2, 7)).astype(np.float32)
    params, narrow = layer.init(jax.random.key(0), inputs), xla.with_narrow_products(layer.apply)
    np.testing.assert_allclose(narrow(params, inputs), layer.apply(params, inputs), atol=1e-5)
    assert str(jax.make_jaxpr(narrow)(params, inputs)).count("dot_general") == products


def test_an_option_that_xla_has_retired_is_left_out(monkeypatch, request):
    monkeypatch.setitem(xla.UNOPTIMISED, "xla_cpu_long_gone", True)
    xla._retired.cache_clear()
    request.addfinalizer(xla._retired.cache_clear)
    assert xla.accepted(xla.UNOPTIMISED) == {"xla_backend_optimization_level": 0}
