"""Where an interrupted run picks up."""

import time
from pathlib import Path
from typing import Any

import jax
import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike, atomic_write
from jaxdst.runtime.model_file import checksum, read_arrays

SECONDS_BETWEEN_SAVES = 2.0


class Position(msgspec.Struct, frozen=True, order=True):
    """The next pass to run."""

    group: int = 0
    stage: int = 0
    index: int = 0


class _Header(msgspec.Struct):
    run: dict[str, Any]
    position: Position
    checksum: str


class Checkpoint:
    """Named trees of arrays and a position, in one file. With no path, nothing is kept.

    Args:
        run: Everything that the result depends on, by name. A file that differs in any of it is refused.
    """

    def __init__(self, path: PathLike | None, run: dict[str, Any]) -> None:
        self._path = Path(path) if path else None
        self._run = msgspec.json.decode(msgspec.json.encode(run))
        self._arrays: dict[str, np.ndarray] = {}
        self._saved_at = -np.inf
        self.position = Position()
        if self._path and self._path.exists():
            self._resume(self._path)

    def due(self) -> bool:
        """Hosts have to agree on this, since a save gathers arrays from all of them."""
        waited = time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES
        return self._path is not None and (waited or jax.process_count() > 1)

    def get(self, name: str, like: Any) -> Any:
        structure: Any = jax.tree.structure(like)
        return structure.unflatten([self._arrays[f"{name}/{index}"] for index in range(structure.num_leaves)])

    def has(self, name: str) -> bool:
        return f"{name}/0" in self._arrays

    def keep(self, name: str, tree: Any) -> None:
        """For the next `save` to write."""
        self._arrays = {key: array for key, array in self._arrays.items() if not key.startswith(f"{name}/")}
        self._arrays |= {
            f"{name}/{index}": np.asarray(leaf, order="C") for index, leaf in enumerate(jax.tree.leaves(tree))
        }

    def save(self, position: Position, name: str, tree: Any) -> None:
        self.keep(name, tree)
        if self._path and jax.process_index() == 0:
            header = msgspec.json.encode(_Header(self._run, position, checksum(b"", self._arrays))).decode()
            with atomic_write(self._path) as file:
                file.write(safetensors.numpy.save(self._arrays, {"jaxdst": header}))
        self._saved_at = time.monotonic()

    def discard(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)

    def _resume(self, path: Path) -> None:
        try:
            text, self._arrays = read_arrays(path)
            header = msgspec.json.decode(text, type=_Header)
        except (safetensors.SafetensorError, msgspec.DecodeError) as error:
            raise JaxdstError(f"{path}: the checkpoint is damaged ({error}); delete it to start over") from error
        if header.checksum != checksum(b"", self._arrays):
            raise JaxdstError(f"{path}: the checkpoint is damaged (wrong checksum); delete it to start over")
        changed = [name for name in header.run | self._run if header.run.get(name) != self._run.get(name)]
        if changed:
            raise JaxdstError(
                f"{path}: this checkpoint is from a run with other {', '.join(changed)}; "
                "restore that to resume, or delete the checkpoint to start over"
            )
        self.position = header.position
