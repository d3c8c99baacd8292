"""A trained model, and its file: safetensors, so loading one runs no code from it."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from jaxdst.encoding.vocabulary import Vocabulary
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike, atomic_write
from jaxdst.limits import MAX_MODEL_BYTES
from jaxdst.settings import AnySettings

MODEL_FORMAT = 1
BUNDLED = Path(__file__).with_name("bundled.safetensors")


class _Envelope(msgspec.Struct):
    format: int
    checksum: str = ""
    description: msgspec.Raw = msgspec.Raw(b"null")


class _Description(msgspec.Struct):
    settings: AnySettings
    vocabulary: Vocabulary
    members: int


class TrainedModel:
    """All that tracking needs. With more than one of `members`, each array of `params` has them first."""

    def __init__(self, settings: AnySettings, vocabulary: Vocabulary, params: dict[str, Any], members: int = 1) -> None:
        self.settings, self.vocabulary, self.params, self.members = settings, vocabulary, params, members
        self.description = msgspec.json.encode(_Description(settings, vocabulary, members))

    @cached_property
    def checksum(self) -> str:
        """Tells this model from any other."""
        return checksum(self.description, flatten(self.params))

    @property
    def parameter_count(self) -> int:
        return sum(array.size for array in flatten(self.params).values())

    def save(self, path: PathLike) -> None:
        envelope = msgspec.json.encode(_Envelope(MODEL_FORMAT, self.checksum, msgspec.Raw(self.description)))
        with atomic_write(path) as file:
            file.write(safetensors.numpy.save(flatten(self.params), {"jaxdst": envelope.decode()}))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Reads a model file. `"bundled"` names the one that ships with the package."""
        path = BUNDLED if path == "bundled" else Path(path).expanduser()
        if not path.is_file():
            raise JaxdstError(f"{path}: there is no such model file")
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise JaxdstError(f"{path}: a model file is limited to {MAX_MODEL_BYTES >> 20} MiB")
        try:
            header, arrays = read_arrays(path)
            envelope = msgspec.json.decode(header, type=_Envelope)
            if envelope.format > MODEL_FORMAT:
                raise JaxdstError(f"{path}: the model has format {envelope.format}; upgrade jaxdst to read it")
            description = msgspec.json.decode(envelope.description, type=_Description)
        except (safetensors.SafetensorError, msgspec.DecodeError, RecursionError, TypeError) as error:
            raise JaxdstError(f"{path}: not a jaxdst model, or a damaged one: {error}") from error
        model = cls(description.settings, description.vocabulary, _nest(arrays), description.members)
        # The text as stored, so that the checksum survives settings that a later release adds.
        model.description = bytes(envelope.description)
        if model.checksum != envelope.checksum:
            raise JaxdstError(f"{path}: the model file is damaged: its checksum does not match")
        return model


def checksum(header: bytes, arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(header)
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.shape}{array.dtype}".encode() + array.tobytes())
    return digest.hexdigest()


def read_arrays(path: Path) -> tuple[str, dict[str, np.ndarray]]:
    """A safetensors file's jaxdst header and its arrays."""
    with safetensors.safe_open(path, "numpy") as file:
        return (file.metadata() or {}).get("jaxdst", "{}"), {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118


def flatten(params: dict[str, Any], prefix: str = "") -> dict[str, np.ndarray]:
    flat: dict[str, np.ndarray] = {}
    for name, value in params.items():
        flat |= (
            flatten(value, f"{prefix}{name}/")
            if isinstance(value, dict)
            else {prefix + name: np.asarray(value, order="C")}
        )
    return flat


def _nest(flat: dict[str, np.ndarray]) -> dict[str, Any]:
    params: dict[str, Any] = {}
    for path, array in flat.items():
        *groups, name = path.split("/")
        group = params
        for key in groups:
            group = group.setdefault(key, {})
        group[name] = array
    return params
