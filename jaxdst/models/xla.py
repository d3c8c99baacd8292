"""Compiler settings that suit programs of many small operations. XLA may retire any, so none is relied on."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import jax
from jax.experimental.xla_metadata import set_xla_metadata

# The older CPU code generator compiles these models three times faster, and they run no slower.
_QUICK_TO_COMPILE = {"xla_cpu_use_fusion_emitters": False}
_NO_LIBRARY_CALLS = {"xla_cpu_experimental_ynn_fusion_type": "", "xla_cpu_multi_thread_eigen": False}


def jit(function: Callable[..., Any], runs_once: bool = False) -> Any:
    """A function that `runs_once` is not worth optimising."""
    return jax.jit(function, compiler_options=_options() | ({"xla_backend_optimization_level": 0} if runs_once else {}))


def compile_as_one_kernel(function: Callable[..., jax.Array], *examples: Any) -> Callable[..., Any]:
    """On a CPU, XLA deals operations out to threads, which for a single turn takes longer than running them."""

    def whole(*arguments: Any) -> jax.Array:
        return set_xla_metadata(jax.jit(function)(*arguments), xla_cpu_small_call="true", inlineable="false")

    if jax.default_backend() == "cpu":
        with suppress(jax.errors.JaxRuntimeError):
            return jax.jit(whole, compiler_options=_options() | _NO_LIBRARY_CALLS).lower(*examples).compile()
    return jit(function).lower(*examples).compile()


@cache
def _options() -> dict[str, Any]:
    with suppress(jax.errors.JaxRuntimeError):
        jax.jit(lambda: None, compiler_options=_QUICK_TO_COMPILE).lower().compile()
        return _QUICK_TO_COMPILE
    return {}
