"""Compiles a model's programs, without tracing those that an earlier process has traced."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jax

from jaxdst.encoding.encoder import Encoder
from jaxdst.errors import JaxdstError
from jaxdst.files import atomic_write
from jaxdst.learned.model_file import TrainedModel
from jaxdst.models import xla

_DIGEST_BYTES = 32


def compile_program(trained: TrainedModel, encoder: Encoder, name: str, *examples: Any) -> Callable[..., Any]:
    """The method `name` of `Programs`, compiled for arguments shaped like `examples`."""
    program = _program(trained, encoder, name, examples)
    if name == "step":
        return xla.compile_as_one_kernel(program, *examples)
    return xla.jit(program, runs_once=name == "first_state").lower(*examples).compile()


def _program(trained: TrainedModel, encoder: Encoder, name: str, examples: tuple[Any, ...]) -> Callable[..., Any]:
    """JAX's persistent cache finds a program by its traced form, and tracing takes longer than tracking a corpus.

    So where that cache is on, the traced form is kept beside it.
    """

    def method() -> Callable[..., Any]:
        from jaxdst.learned.programs import Programs

        return getattr(Programs(trained, encoder), name)

    folder = jax.config.values["jax_compilation_cache_dir"]
    if not folder or "://" in str(folder):
        return method()
    model = trained.description if name == "batch" else trained.checksum
    shapes = [leaf.shape for leaf in jax.tree.leaves(examples)]
    setup = (jax.__version__, jax.default_backend(), jax.config.values["jax_enable_x64"], _source_stamp())
    key = hashlib.sha256(repr((model, encoder.room, name, shapes, setup)).encode()).hexdigest()
    path = Path(folder) / f"traced-{key}"
    traced = _read(path)
    if traced is None:
        traced = bytes(jax.export.export(jax.jit(method()))(*examples).serialize())
        with suppress(JaxdstError, OSError), atomic_write(path) as file:  # A read-only cache costs only time.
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
    sources = [
        path for folder in ("encoding", "models", "learned") for path in sorted((package / folder).rglob("*.py"))
    ]
    return hashlib.sha256(b"".join(path.read_bytes() for path in [package / "settings.py", *sources])).hexdigest()
