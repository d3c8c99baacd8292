"""Telling the forms of an ontology apart."""

from collections.abc import Mapping, Sequence
from typing import Any

from jaxdst.dialog.schemas.json_schema import is_schema, schema_document
from jaxdst.dialog.schemas.rasa import domain_document, is_domain
from jaxdst.dialog.schemas.sgd import service_document
from jaxdst.errors import JaxdstError

EXPECTED = (
    'an ontology is slots with their values, as in {"size": ["small", "large"], "street": []}; '
    'a JSON Schema, as in {"type": "object", "properties": {"size": {"enum": ["small", "large"]}}}; '
    "a tool's definition; an SGD service; or a Rasa domain"
)
_WRAPPERS = ("function", "toolSpec", "json_schema", "parameters", "input_schema", "inputSchema", "schema", "json")
"""The keys under which tool definitions and response formats hold their schema, from the outside in."""
_SHOWN_NAMES = 20


def own_form(document: object, name: str | None = None) -> Mapping[str, Any]:
    """Any accepted document as DSTC2's form or bare slots. `name` picks a service, a tool or a Rasa form."""
    if isinstance(document, type) and hasattr(document, "model_json_schema"):
        document = document.model_json_schema()
    if isinstance(document, Mapping) and is_domain(document):
        return domain_document(document, name)
    if isinstance(document, Mapping) and _are_documents(document.get("tools")):
        document = document["tools"]
    if isinstance(document, list | tuple) and _are_documents(document):
        document = _picked(document, name)
    elif not isinstance(document, Mapping):
        raise JaxdstError(f"expected an ontology, not {type(document).__name__}: {EXPECTED}")
    elif name is not None:
        document = _picked([document], name)
    if isinstance(document.get("service_name"), str):
        return service_document(document)
    if isinstance(document.get("informable"), Mapping):
        return document
    innermost = _layers(document)[-1]
    return schema_document(innermost) if is_schema(innermost) else document


def _are_documents(items: object) -> bool:
    return isinstance(items, list | tuple) and bool(items) and all(isinstance(item, Mapping) for item in items)


def _layers(document: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    layers = [document]
    for key in _WRAPPERS:
        if isinstance(layers[-1].get(key), Mapping):
            layers.append(layers[-1][key])
    return layers


def _name(document: Mapping[str, Any]) -> str | None:
    names = (layer.get(key) for layer in _layers(document) for key in ("service_name", "name", "title"))
    return next((name for name in names if isinstance(name, str)), None)


def _picked(documents: Sequence[Mapping[str, Any]], name: str | None) -> Mapping[str, Any]:
    if name is None and len(documents) == 1:
        return documents[0]
    named = {own: document for document in documents if (own := _name(document))}
    if name in named:
        return named[name]
    if not named:
        raise JaxdstError(f"it holds no service or tool with a name: {EXPECTED}")
    choices = ", ".join([f"{own:.60}" for own in named][:_SHOWN_NAMES]) + ", ..." * (len(named) > _SHOWN_NAMES)
    cause = f"it holds {len(documents)} services or tools" if name is None else f"it holds no {name!r:.60}"
    raise JaxdstError(f"{cause}; pick one of {choices!r} as FILE#NAME, or with Ontology.from_dict(document, NAME)")
