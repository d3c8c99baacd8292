"""The table scripts, on small simulated sets."""

import csv
import sys
from pathlib import Path

import pytest

import jaxdst
from jaxdst.simulation import EXAMPLE_ONTOLOGY

LAUNCH = Path(__file__).parent.parent / "launch"
NO_DATASETS = ("bootstrap", "experiment", "ablated_components", "closed_loop", "scripted_bots")
SCRIPTS = [path for path in sorted(LAUNCH.glob("*.py")) if path.stem not in NO_DATASETS]


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_each_script_takes_datasets_and_seeds(script, shell):
    text = shell(sys.executable, script, "--help")
    assert "--seeds" in text
    assert "train=NAME" in text or "sgd=NAME" in text


def test_a_table_is_printed_twice_over_and_its_work_is_kept(tmp_path, shell):
    for seed, name in enumerate(("train", "dev", "test")):
        jaxdst.write_plain(tmp_path / f"{name}.jsonl", jaxdst.simulate(EXAMPLE_ONTOLOGY, 20, seed))
    command = [sys.executable, LAUNCH / "lee_kim_dstc2.py", "--only=focus,c", "--seeds=1"]
    command += [f"--{name}={name}.jsonl" for name in ("train", "dev", "test")]
    printed = shell(*command, cwd=tmp_path)

    rows = list(csv.reader(printed.split("\n\n")[1].splitlines()))
    assert [row[:2] for row in rows[1:]] == [
        [name, source] for name in ("focus", "c") for source in ("ours, test", "paper, dstc2_test")
    ]
    assert all(f"| {' | '.join(row)} |" in printed for row in rows)

    (model,) = tmp_path.glob("runs/*/model.safetensors")
    written = model.stat().st_mtime_ns
    assert shell(*command, cwd=tmp_path) == printed
    assert model.stat().st_mtime_ns == written
