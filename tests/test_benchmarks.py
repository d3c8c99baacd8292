"""The benchmarks run. What they measure is not judged here."""

import sys
from pathlib import Path

RUN = Path(__file__).parent.parent / "benchmarks" / "run.py"


def test_the_scale_section_prints_a_row_for_each_size(tmp_path, shell):
    printed = shell(sys.executable, RUN, "--dataroot=unused", "--sections=scale", "--largest=10", cwd=tmp_path)
    rows = [line.split(" | ")[:2] for line in printed.splitlines() if line.startswith("| 10 |")]
    assert rows == [["| 10", "100"], ["| 10", "10,000"]]
    assert "| and one of 10,000 turns | 10" in printed


def test_two_checkouts_take_turns_and_the_best_of_each_counts(shell):
    code = """
import against
against.flags.FLAGS(["", "--other=unused", "--dataroot=unused"])
times = iter([4.0, 3.0, 2.0, 5.0])
print(*against.compare("job", lambda bench: print(bench) or {"load": next(times)}, "other", "this"))"""
    *order, row = shell(sys.executable, "-c", code, cwd=RUN.parent).splitlines()
    assert order == ["other", "this", "other", "this"]
    assert row == str({"job": "job: `load`", "other": "2", "this": "3", "ratio": 1.5})
