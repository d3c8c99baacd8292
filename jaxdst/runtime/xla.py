"""Every compiler setting, and why it is there. Models know nothing of them, and none changes a result.

They are XLA's debug options and attributes, which any release may retire. One that the installed XLA refuses is left
out; tests/runtime/test_xla.py fails if that costs the fast path of a live turn.
"""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
from jax.experimental.xla_metadata import set_xla_metadata

from jaxdst.runtime.processes import claim_jax

QUICK_TO_COMPILE = {"xla_cpu_use_fusion_emitters": False}
"""The older CPU code generator compiles programs of many small operations three times faster, and they run no
slower. JAX 0.12 has only the newer one."""

NO_LIBRARY_CALLS = {"xla_cpu_experimental_ynn_fusion_type": "", "xla_cpu_multi_thread_eigen": False}
"""A single kernel cannot call out to the YNN library, or to a thread pool."""

UNOPTIMISED = {"xla_backend_optimization_level": 0}
"""For a program that runs too seldom to repay the optimiser's time."""

ONE_KERNEL = {"xla_cpu_small_call": "true", "inlineable": "false"}
"""Makes a call one function of machine code. Otherwise XLA deals its operations out to threads, which for a single
turn takes longer than running them."""

_WIDEST_FAST_PRODUCT = 128
"""Inside one kernel, a matrix product has fast code for up to this many columns, and slow code for more."""


def jit(function: Callable[..., Any], runs_once: bool = False) -> Any:
    return jax.jit(function, compiler_options=accepted(QUICK_TO_COMPILE | (UNOPTIMISED if runs_once else {})))


def lower_as_one_kernel(function: Callable[..., jax.Array], *examples: Any) -> Callable[[], Any]:
    """Returns what compiles the function: as one kernel on a CPU, unless it has an operation that cannot be in one."""

    def whole(*arguments: Any) -> jax.Array:
        return set_xla_metadata(jax.jit(function)(*arguments), **ONE_KERNEL)

    if jax.default_backend() != "cpu":
        return jit(function).lower(*examples).compile
    lowered = jax.jit(whole, compiler_options=accepted(QUICK_TO_COMPILE | NO_LIBRARY_CALLS)).lower(*examples)

    def compiled() -> Any:
        try:
            return lowered.compile()
        except jax.errors.JaxRuntimeError as error:
            logging.getLogger("jaxdst").info("A live turn cannot be one kernel, and will be slower: %s", error)
            return jit(function).lower(*examples).compile()

    return compiled


def with_narrow_products(function: Callable[..., Any]) -> Callable[..., Any]:
    """The same function for one kernel: each wide flax `Dense` in it is computed in several narrow parts."""
    from flax import linen as nn

    def in_parts(method: Callable[..., Any], arguments: Any, keywords: Any, context: Any) -> Any:
        layer = context.module
        is_plain = type(layer) is nn.Dense and layer.dtype is None and context.method_name == "__call__"
        if not is_plain or layer.features <= _WIDEST_FAST_PRODUCT:
            return method(*arguments, **keywords)
        weights = layer.variables["params"]
        parts = jnp.array_split(weights["kernel"], -(-layer.features // _WIDEST_FAST_PRODUCT), -1)
        return jnp.concatenate([arguments[0] @ part for part in parts], -1) + weights.get("bias", 0.0)

    def narrowed(*arguments: Any) -> Any:
        with nn.intercept_methods(in_parts):
            return function(*arguments)

    return narrowed


def accepted(options: dict[str, Any]) -> dict[str, Any]:
    """Those of the options that the installed XLA knows."""
    claim_jax()
    return {name: value for name, value in options.items() if name not in _retired()}


@cache
def _retired() -> frozenset[str]:
    options: dict[str, Any] = QUICK_TO_COMPILE | NO_LIBRARY_CALLS | UNOPTIMISED
    retired: set[str] = set()
    nothing = jax.jit(lambda: None).lower()
    while True:
        try:
            nothing.compile({name: value for name, value in options.items() if name not in retired})
        except jax.errors.JaxRuntimeError as error:
            named = {name for name in options if name in str(error)} - retired
            if not named:
                raise
            retired |= named
        else:
            return frozenset(retired)
