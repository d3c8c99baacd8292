"""Ontologies as JSON files."""

from pathlib import Path
from typing import Any

import msgspec

from jaxdst.corpora.decoding import check_size, decode
from jaxdst.dialog.ontology import Ontology
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike
from jaxdst.limits import MAX_DIALOG_BYTES

_DOCUMENT = msgspec.json.Decoder(dict[str, Any])


def read_ontology(path: PathLike) -> Ontology:
    """Reads DSTC2's form (`informable`, `requestable`, `method`), or a bare map from slots to values."""
    try:
        with Path(path).open("rb") as file:
            return parse_ontology(file.read(MAX_DIALOG_BYTES + 1))
    except OSError as error:
        raise JaxdstError(f"{path}: cannot be read: {error.strerror}") from error
    except JaxdstError as error:
        raise JaxdstError(f"{path}: {error}") from error


def parse_ontology(data: bytes) -> Ontology:
    check_size(len(data))
    return Ontology.from_dict(decode(data, _DOCUMENT))
