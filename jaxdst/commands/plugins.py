"""Imports the user's own trackers and components, which register themselves."""

import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path

from jaxdst.errors import JaxdstError


def import_plugin(name: str) -> None:
    """`name` is a module's, or the path of a Python file."""
    if not name.endswith(".py"):
        if not name.replace(".", "").isidentifier() or not find_spec(name.partition(".")[0]):
            raise JaxdstError(f"there is no module {name!r} to import; the path of a file ends in .py")
        import_module(name)
        return
    spec = spec_from_file_location(f"jaxdst_plugin_{Path(name).stem}", name)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
