"""A trained model, and its file: safetensors, so loading one runs no code from it."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from jaxdst.errors import JaxdstError
from jaxdst.features.vocabulary import Vocabulary
from jaxdst.files import PathLike, atomic_write
from jaxdst.filtering.ensemble import Ensemble
from jaxdst.filtering.model import Model, Params
from jaxdst.limits import MAX_MODEL_BYTES
from jaxdst.runtime.weights import flatten, nest
from jaxdst.settings import Settings
from jaxdst.trackers.registry import check_components, spec_of

MODEL_FORMAT = 2
BUNDLED = Path(__file__).with_name("bundled.safetensors")


class _Envelope(msgspec.Struct):
    format: int
    checksum: str = ""
    description: msgspec.Raw = msgspec.Raw(b"null")


class _Description(msgspec.Struct, omit_defaults=True):
    """The types of `settings` and `vocabulary` are those of the tracker that the settings name."""

    settings: dict[str, Any]
    vocabulary: msgspec.Raw
    members: int
    identity: str | None = None


class TrainedModel:
    """All that tracking needs. With more than one of `members`, each array of `params` has them first.

    Attributes:
        spec: The tracker that it is a model of.
    """

    def __init__(
        self, settings: Settings, vocabulary: Vocabulary, params: Params, members: int = 1, identity: str | None = None
    ) -> None:
        self.settings, self.vocabulary, self.params, self.members = settings, vocabulary, params, members
        self.spec = spec_of(settings.tracker)
        self._identity = identity

    @cached_property
    def description(self) -> bytes:
        """All but the weights, as JSON."""
        vocabulary = msgspec.Raw(msgspec.json.encode(self.vocabulary))
        return msgspec.json.encode(
            _Description(msgspec.to_builtins(self.settings), vocabulary, self.members, self._identity)
        )

    @cached_property
    def checksum(self) -> str:
        """Tells this model from any other. It is that of the first file, if the model was saved again since."""
        return self._identity or checksum(self.description, self._arrays())

    @property
    def parameter_count(self) -> int:
        return sum(array.size for array in flatten(self.params).values())

    def build(self) -> Model[Any]:
        """The pure functions that `params` are for."""
        model = self.spec.model(self.settings, self.vocabulary)
        return model if self.members == 1 else Ensemble(model, self.members)

    def save(self, path: PathLike) -> None:
        arrays = self._arrays()
        envelope = _Envelope(MODEL_FORMAT, checksum(self.description, arrays), msgspec.Raw(self.description))
        with atomic_write(path) as file:
            file.write(safetensors.numpy.save(arrays, {"jaxdst": msgspec.json.encode(envelope).decode()}))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Reads a model file. `"bundled"` names the one that ships with the package."""
        path = BUNDLED if path == "bundled" else Path(path).expanduser()
        if not path.is_file():
            raise JaxdstError(f"{path}: there is no such model file")
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise JaxdstError(f"{path}: a model file is limited to {MAX_MODEL_BYTES >> 20} MiB")
        try:
            return cls._read(path)
        except JaxdstError as error:
            raise JaxdstError(f"{path}: {error}") from error
        except (safetensors.SafetensorError, msgspec.DecodeError, RecursionError, TypeError) as error:
            raise JaxdstError(f"{path}: not a jaxdst model, or a damaged one: {error}") from error

    @classmethod
    def _read(cls, path: Path) -> Self:
        header, arrays = read_arrays(path)
        envelope = msgspec.json.decode(header, type=_Envelope)
        if envelope.format > MODEL_FORMAT:
            raise JaxdstError(f"the model has format {envelope.format}; upgrade jaxdst to read it")
        stored = msgspec.json.decode(envelope.description, type=_Description)
        if checksum(bytes(envelope.description), arrays) != envelope.checksum:
            raise JaxdstError("the model file is damaged: its checksum does not match")
        spec = spec_of(stored.settings.get("tracker", ""))
        if envelope.format == 1:
            from jaxdst.runtime.migrations import upgrade_model

            stored.settings, plain, arrays = upgrade_model(
                stored.settings, msgspec.json.decode(stored.vocabulary), arrays
            )
            stored.vocabulary = msgspec.Raw(msgspec.json.encode(plain))
        if unknown := stored.settings.keys() - spec.settings.__struct_fields__:
            raise JaxdstError(f"the model needs the setting {min(unknown)!r}, which this version of its tracker lacks")
        settings = msgspec.convert(stored.settings, spec.settings)
        check_components(settings)
        vocabulary = msgspec.json.decode(stored.vocabulary, type=spec.vocabulary)
        model = cls(settings, vocabulary, nest(arrays), stored.members, stored.identity)
        # A migration, or a setting added since, describes the model in other words. Its saved states must still fit.
        if stored.identity is None and model.description != bytes(envelope.description):
            return cls(settings, vocabulary, model.params, stored.members, envelope.checksum)
        return model

    def _arrays(self) -> dict[str, np.ndarray]:
        return {path: np.asarray(array, order="C") for path, array in flatten(self.params).items()}


def checksum(header: bytes, arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(header)
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.shape}{array.dtype}".encode() + array.tobytes())
    return digest.hexdigest()


def read_arrays(path: Path) -> tuple[str, dict[str, np.ndarray]]:
    """A safetensors file's jaxdst header and its arrays."""
    with safetensors.safe_open(path, "numpy") as file:
        return (file.metadata() or {}).get("jaxdst", "{}"), {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
