"""Runs the `python` and `sh` examples of each page in order, in an empty folder."""

import ast
import re
import runpy
from importlib import import_module
from pathlib import Path

import pytest

import jaxdst

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(python|sh)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def name(page):
    return page.name


@pytest.mark.parametrize("page", [page for page in PAGES if FENCE.search(page.read_text("utf-8"))], ids=name)
def test_examples_run(page, tmp_path, monkeypatch, shell):
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text("utf-8"), {"__name__": "__main__"}
    for fence in FENCE.finditer(text):
        language, code = fence.groups()
        assert "jaxdst download" not in code, "an example that needs the network belongs in a console fence"
        if language == "sh":
            assert '"error":' not in shell("bash", "-euo", "pipefail", "-c", code, input="")
        else:
            lines_above = "\n" * text.count("\n", 0, fence.start(2))
            exec(compile(lines_above + code, page, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", [*PAGES, *sorted((ROOT / "examples").glob("*.py"))], ids=name)
def test_examples_use_only_public_names(page):
    modules = {f"jaxdst.{module}": import_module(f"jaxdst.{module}").__all__ for module in jaxdst._MODULES}
    public = {"jaxdst", "jaxdst.__version__", *modules, *(f"jaxdst.{each}" for each in jaxdst.__all__)}
    public |= {f"{module}.{each}" for module, names in modules.items() for each in names}
    text, used = page.read_text("utf-8"), set()
    sources = [text] if page.suffix == ".py" else [code for kind, code in FENCE.findall(text) if kind == "python"]
    for node in (node for source in sources for node in ast.walk(ast.parse(source))):
        if isinstance(node, ast.Import):
            used.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            used.update(f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            used.add(ast.unparse(node) if node.value.id not in jaxdst._MODULES else f"jaxdst.{ast.unparse(node)}")
    assert {each for each in used if each.partition(".")[0] == "jaxdst"} - public == set()


def test_the_custom_observation_model_is_trained(capsys):
    runpy.run_path(str(ROOT / "examples" / "custom_observation.py"))
    first, *_, last = [re.findall(r"\d+\.\d+", line) for line in capsys.readouterr().out.splitlines()]
    assert float(last[0]) < float(first[0])
    assert last[1] != first[1]
