"""Compiles a model's programs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxdst.encoding.encoder import Encoder
from jaxdst.learned.model_file import TrainedModel


def compile_program(trained: TrainedModel, encoder: Encoder, name: str, *examples: np.ndarray) -> Callable[..., Any]:
    """The method `name` of `Programs`, compiled for arguments shaped like `examples`."""
    import jax

    from jaxdst.learned.programs import Programs

    return jax.jit(getattr(Programs(trained, encoder), name)).lower(*examples).compile()
