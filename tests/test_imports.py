"""Imports run one way: down the table of docs/architecture.md. Those in functions or for type checkers count too."""

import ast
import re
import sys
from graphlib import TopologicalSorter
from pathlib import Path

from jaxdst.trackers.registry import SPECS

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


def home(module):
    """The tracker's folder that a module is in, if any."""
    parts = MODULES[module].relative_to(ROOT / "jaxdst").parts
    return parts[1] if parts[0] == "trackers" and len(parts) > 2 else None


def test_only_the_registry_and_extend_import_from_a_tracker():
    outside = [
        f"{module} imports {other}"
        for module in MODULES.keys() - {"jaxdst.trackers.registry", "jaxdst.extend"}
        for other in IMPORTS[module]
        if home(other) not in (None, home(module))
    ]
    assert outside == []


def test_nothing_outside_a_tracker_asks_which_one_it_is():
    names = {name for name, spec in SPECS.items() if type(spec).__module__ in MODULES}
    asking = [
        f"{module}, line {node.lineno}"
        for module, path in MODULES.items()
        if not home(module)
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Compare | ast.MatchValue | ast.Dict)
        and any(isinstance(each, ast.Constant) and each.value in names for each in ast.walk(node))
    ]
    assert asking == []


def test_reading_scoring_the_rule_trackers_and_help_need_no_jax_or_matplotlib(shell, tmp_path):
    code = """
import sys, jaxdst
from jaxdst.commands.main import COMMANDS, run
jaxdst.write_plain("calls.jsonl", jaxdst.simulate({"size": ["small", "large"]}, 5))
calls = jaxdst.read("calls.jsonl")
for name in ("focus", "baseline"):
    tracker = jaxdst.load(name)
    tracker.restore_state(tracker.save_state(tracker.init({"size": "small"})))
    assert jaxdst.score(calls, jaxdst.track(calls, tracker)).featured
assert not any(run([name, "--help"]) for name in COMMANDS)
print(sorted({"jax", "flax", "optax", "matplotlib"} & set(sys.modules)))"""
    assert shell(sys.executable, "-c", code, cwd=tmp_path).splitlines()[-1] == "[]"
