"""`jax.jit` with the compiler options that suit scans of many small operations."""

from collections.abc import Callable
from functools import cache
from typing import Any

import jax


def jit(function: Callable[..., Any], runs_once: bool = False) -> Any:
    """A function that `runs_once` is not worth optimising."""
    return jax.jit(function, compiler_options=_options() | ({"xla_backend_optimization_level": 0} if runs_once else {}))


@cache
def _options() -> dict[str, Any]:
    """XLA's older CPU code generator compiles these models three times faster, and they run no slower."""
    options = {"xla_cpu_use_fusion_emitters": False}
    try:
        jax.jit(lambda: None, compiler_options=options).lower().compile()
    except jax.errors.JaxRuntimeError:  # XLA retires its options without notice.
        return {}
    return options
