"""Groups of runs on the command line."""

import shutil
from importlib.resources import files
from pathlib import Path

import pytest

import jaxdst


@pytest.fixture
def data(succeeds, pizza):
    for name, tracker in (("seed=0.json", "focus"), ("seed=1.json", "baseline")):
        succeeds("track", f"--dataset={pizza}", f"--tracker={tracker}", f"--trackfile={name}")
    return f"--dataset={pizza}"


def test_groups_are_lists_or_patterns(succeeds, data, pizza):
    table = succeeds("compare", data, "--group=focus", "--group=both=seed*.json", "--group=seed=1.json", "--stats=mrr")
    groups = {"focus": "seed=0.json", "both": ["focus", "baseline"], "seed=1.json": "baseline"}
    assert table == jaxdst.comparison_table(jaxdst.compare(pizza, groups), stats=["mrr"]) + "\n"
    succeeds("report", data, "--trackfile=seed=0.json", "--group=both=focus, seed=1.json", "--output=r.html")
    assert "both<small>2 runs" in Path("r.html").read_text("utf-8")


def test_a_model_file_is_told_from_a_track_file_by_its_content(succeeds, data):
    shutil.copy(next(Path(str(files("jaxdst"))).rglob("bundled.safetensors")), "model.json")
    succeeds("track", data, "--trackfile=track.model")
    table = succeeds("compare", data, "--group=a=model.json", "--group=b=track.model")
    assert table.count("+0.0000  +0.0000 to +0.0000") == 2


def test_refusals(refusal, data):
    assert "no file matches x*.json" in refusal("compare", data, "--group=a=x*.json")
    assert "x.json: cannot be read" in refusal("compare", data, "--group=a=x.json")
    assert "two groups are named 'a'" in refusal("compare", data, "--group=a=focus", "--group=a=baseline")
    assert "no stat 'f1'" in refusal("compare", data, "--group=focus", "--stats=f1")
    assert "--group=NAME=RUNS or --trackfile" in refusal("report", data, "--output=r.html")
    assert "would replace a run" in refusal("report", data, "--group=a=seed*", "--output=seed=1.json")
