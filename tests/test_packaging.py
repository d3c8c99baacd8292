"""The package as it is installed, away from the checkout. Its dependencies are those of the running environment."""

import json
import os
import re
import shutil
import sys
import tempfile
import tomllib
from functools import partial
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import jaxdst

ROOT = Path(__file__).parent.parent
PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir")
PARCELS = {
    "informable": {
        "speed": ["standard", "express", "overnight"],
        "to": ["Århus", "Köln", "Łódź", "St. Ives, Cornwall"],
    },
    "requestable": ["cost"],
}


@pytest.fixture
def source(tmp_path):
    shutil.copytree(ROOT / "jaxdst", tmp_path / "source" / "jaxdst", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, tmp_path / "source")
    return tmp_path / "source"


@pytest.fixture
def install(tmp_path, shell):
    """Installs a requirement, and returns its `jaxdst` command, which runs in an otherwise empty folder."""

    def install(requirement):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        site, work = folder / "site", folder / "my work"
        work.mkdir()
        shell(*PIP, "install", *OFFLINE, "--no-compile", "--target", site, requirement)
        run = partial(shell, cwd=work, env=os.environ | {"PYTHONPATH": str(site)})
        assert run(sys.executable, "-c", "import jaxdst; print(jaxdst.__file__)").startswith(str(site))
        assert (site / "jaxdst" / "py.typed").exists()
        assert (site / f"jaxdst-{jaxdst.__version__}.dist-info").exists()
        return partial(run, site / "bin" / "jaxdst"), work

    return install


def check_demo(command):
    shown = command("demo")
    accuracy = {name: float(figure) for name, figure in re.findall(r"^(focus|trained) +(\S+)", shown, re.MULTILINE)}
    assert accuracy["trained"] > accuracy["focus"]
    assert "turn 1" in shown


def joint_l2(command, dataset, trackfile):
    return float(re.search(r"Joint goal.* to +\S+ +(\S+)", command("score", dataset, f"--trackfile={trackfile}"))[1])


def test_a_new_domain_from_a_wheel_and_the_demo_from_a_git_url(source, install, shell, tmp_path):
    """One test, so that the second install finds the first one's compiled programs."""
    shell(*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, source)
    command, work = install(next(tmp_path.glob("jaxdst-*.whl")))
    assert command("--version") == f"jaxdst {jaxdst.__version__}\n"
    check_demo(command)

    (work / "parcels.json").write_text(json.dumps(PARCELS))
    for seed, name in enumerate(("train", "test")):
        flags = f"--seed={seed}", f"--output={name}.jsonl", "--dialogs=200", "--error_rate=0.4"
        command("simulate", "--ontology=parcels.json", *flags)
    test = "--dataset=test.jsonl"
    command("track", test, "--trackfile=bundled.json")
    command("train", "--dataset=train.jsonl", "--init_model=bundled", "--epochs=5", "--model=parcels.model")
    command("track", test, "--model=parcels.model", "--trackfile=tuned.json")
    assert joint_l2(command, test, "tuned.json") < joint_l2(command, test, "bundled.json")
    command("report", test, "--trackfile=bundled.json", "--trackfile=tuned.json", "--output=report.html")
    assert "Paired differences from bundled" in (work / "report.html").read_text("utf-8")
    turn = json.dumps({"id": 1, "system": "request(to)", "user": [["inform(to=köln)", 0.95]]})
    answer = json.loads(command("stream", "--model=parcels.model", "--ontology=parcels.json", input=turn))
    assert answer["joint"][0]["slots"]["to"] == "Köln"

    git = "git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"
    for arguments in (["init"], ["add", "."], ["commit", "--message=Test"]):
        shell(*git, *arguments)
    command, other = install(f"git+{source.as_uri()}")
    check_demo(command)
    command("track", f"--dataset={work / 'test.jsonl'}", "--trackfile=bundled.json")
    first, second = (json.loads((folder / "bundled.json").read_bytes())["sessions"] for folder in (work, other))
    assert first == second


def test_the_dependencies_are_what_the_package_imports():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert all(">=" in requirement for requirement in declared)
    code = "\n".join(path.read_text("utf-8") for path in (ROOT / "jaxdst").rglob("*.py"))
    modules = set(re.findall(r"^ *(?:from (?=[\w.]+ import )|import )(\w+)", code, re.MULTILINE))
    providers = packages_distributions()
    imported = {providers[module][0].lower() for module in modules - set(sys.stdlib_module_names) - {"jaxdst"}}
    used_through_jax = {"jaxlib", "flatbuffers"}
    optional = {"tensorboardx"}
    assert (imported - optional) | used_through_jax == {requirement.split(">=")[0] for requirement in declared}
