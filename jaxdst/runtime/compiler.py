"""Compiles a model's programs, without tracing those that an earlier process has traced."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

import jax

from jaxdst.errors import JaxdstError
from jaxdst.features.encoder import Encoder
from jaxdst.files import atomic_write
from jaxdst.runtime import xla
from jaxdst.runtime.model_file import TrainedModel
from jaxdst.runtime.processes import claim_jax
from jaxdst.runtime.programs import Programs
from jaxdst.trackers.registry import is_stock

Program = Literal["batch", "start", "step", "assign", "resume"]
_DIGEST_BYTES = 32


class Compiler:
    """For the `Programs` of one model and one encoder."""

    def __init__(self, trained: TrainedModel, encoder: Encoder) -> None:
        self._trained, self._encoder = trained, encoder

    def lower(self, name: Program, *examples: Any) -> Callable[[], Any]:
        """Traces a program for arguments like `examples`, and returns what compiles it, which any thread may call."""
        claim_jax()
        program = self._program(name, examples)
        if name == "step":
            return xla.lower_as_one_kernel(program, *examples)
        return xla.jit(program, runs_once=name in ("start", "resume")).lower(*examples).compile

    @cached_property
    def _programs(self) -> Programs:
        return Programs(self._trained, self._encoder.layout, self._encoder.capacity)

    def _program(self, name: Program, examples: tuple[Any, ...]) -> Callable[..., Any]:
        """JAX's persistent cache finds a program by its traced form, and tracing takes longer than tracking a corpus.

        So where that cache is on, the traced form is kept in it too, unless a user's code goes into it: there is no
        telling when that has changed.
        """
        folder = jax.config.values["jax_compilation_cache_dir"]
        if not folder or "://" in str(folder) or not is_stock(self._trained.settings):
            return getattr(self._programs, name)
        model = self._trained.description if name == "batch" else self._trained.checksum
        shapes = jax.tree.map(lambda array: array.shape, examples)
        setup = (jax.__version__, jax.default_backend(), jax.config.values["jax_enable_x64"], _source_stamp())
        key = hashlib.sha256(repr((model, self._encoder.capacity, name, shapes, setup)).encode()).hexdigest()
        path = Path(folder) / f"traced-{key}"
        traced = _read(path)
        if traced is None:
            traced = bytes(jax.export.export(jax.jit(getattr(self._programs, name)))(*examples).serialize())
            with suppress(JaxdstError), atomic_write(path) as file:  # A read-only cache costs only time.
                file.write(hashlib.sha256(traced).digest() + traced)
        return jax.export.deserialize(bytearray(traced)).call


def _read(path: Path) -> bytes | None:
    with suppress(OSError):
        stored = path.read_bytes()
        if hashlib.sha256(stored[_DIGEST_BYTES:]).digest() == stored[:_DIGEST_BYTES]:
            return stored[_DIGEST_BYTES:]
    return None


@cache
def _source_stamp() -> str:
    """Changes with the code that a program is traced from."""
    package = Path(__file__).parents[1]
    folders = ("features", "filtering", "trackers", "runtime")
    sources = [path for folder in folders for path in sorted((package / folder).rglob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
