"""Imports run one way: down the table of docs/architecture.md. Those in functions or for type checkers count too."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent
BASICS = ["errors", "limits", "files"]
ENTRY_POINTS = ["__init__", "__main__"]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted((ROOT / "jaxdst").rglob("*.py"))
}


def documented_order():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    first_cells = " ".join(re.findall(r"^\| (`[^|]+)\|", page, re.MULTILINE))
    return list(dict.fromkeys([*BASICS, *re.findall(r"`(\w+)(?:/|\.py)`", first_cells)]))


def part(module):
    return MODULES[module].relative_to(ROOT / "jaxdst").parts[0].removesuffix(".py")


def imported_by(module):
    names = set()
    for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                names.add(submodule if submodule in MODULES else node.module)
    return names & MODULES.keys()


IMPORTS = {module: imported_by(module) for module in MODULES}


def test_the_table_lists_every_part():
    assert sorted(documented_order() + ENTRY_POINTS) == sorted(set(map(part, MODULES)))


def test_each_part_imports_only_from_those_before_it():
    order = documented_order()
    order.insert(order.index("commands"), "__init__")  # The package itself offers the public functions.
    order.append("__main__")
    backwards = [
        f"{module} imports {other}"
        for module, imported in IMPORTS.items()
        for other in imported
        if order.index(part(other)) > order.index(part(module))
    ]
    assert backwards == []


def test_no_modules_import_each_other():
    assert set(TopologicalSorter(IMPORTS).static_order()) == set(MODULES)
