"""YAML as Rasa reads it."""

import re
from typing import Any, ClassVar

import yaml

from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_YAML_BYTES

_UNQUOTED = {"null": "~|null|Null|NULL|", "bool": "true|True|TRUE|false|False|FALSE", "merge": "<<"}


class _Loader(yaml.SafeLoader):
    """Leaves other words as they are written. PyYAML follows YAML 1.1, in which `no` is false and `12:30` is 750."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        None: [(f"tag:yaml.org,2002:{tag}", re.compile(rf"(?:{words})\Z")) for tag, words in _UNQUOTED.items()]
    }


def parse_yaml(data: bytes) -> object:
    """Numbers stay texts. Each alias counts towards the limit as the part that it repeats."""
    if len(data) > MAX_YAML_BYTES:
        raise JaxdstError(f"its size is over the limit of {MAX_YAML_BYTES:,} bytes of YAML")
    try:
        loader = _Loader(data)
        node = loader.get_single_node()
        if node is not None and _size(node, {}) > MAX_YAML_BYTES:
            raise JaxdstError(f"with its aliases written out, it is over the limit of {MAX_YAML_BYTES:,} bytes")
        return node and loader.construct_document(node)
    except JaxdstError:
        raise
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # Such as `!!int x` gives.
        raise JaxdstError(f"not valid YAML: {' '.join(str(error).split()):.300}") from error
    except RecursionError:
        raise JaxdstError("the YAML holds itself, or is nested more deeply than the limit") from None


def _size(node: yaml.Node, known: dict[yaml.Node, int]) -> int:
    if isinstance(node, yaml.ScalarNode):
        return 1 + len(node.value)
    if node not in known:
        parts = [part for pair in node.value for part in pair] if isinstance(node, yaml.MappingNode) else node.value
        known[node] = 1 + sum([_size(part, known) for part in parts])
    return known[node]
