"""Ontologies as JSON or YAML files."""

import os
from pathlib import Path
from typing import Any

import msgspec

from jaxdst.corpora.decoding import check_size, decode
from jaxdst.dialog.ontology import Ontology
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike
from jaxdst.limits import MAX_DIALOG_BYTES

_DOCUMENT: "msgspec.json.Decoder[Any]" = msgspec.json.Decoder()


def read_ontology(path: PathLike) -> Ontology:
    """Reads any form that `Ontology.from_dict` takes. `FILE#NAME` picks a service, a tool or a Rasa form."""
    file_path, name = os.fspath(path), None
    if "#" in file_path and not os.path.exists(file_path):  # noqa: PTH110
        file_path, name = file_path.rsplit("#", 1)
    try:
        with Path(file_path).open("rb") as file:
            data = file.read(MAX_DIALOG_BYTES + 1)
        if not file_path.lower().endswith((".yml", ".yaml")):
            return parse_ontology(data, name)
        from jaxdst.corpora.yaml_file import parse_yaml

        return Ontology.from_dict(parse_yaml(data), name)
    except OSError as error:
        raise JaxdstError(f"{path}: cannot be read: {error.strerror}") from error
    except JaxdstError as error:
        raise JaxdstError(f"{file_path}: {error}") from error


def parse_ontology(data: bytes, name: str | None = None) -> Ontology:
    check_size(len(data))
    return Ontology.from_dict(decode(data, _DOCUMENT), name)
