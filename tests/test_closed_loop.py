"""The closed-loop table, and the scripted bots that it must be fair to."""

import csv
import importlib
import sys
from pathlib import Path

import numpy as np
import pytest

from jaxdst import Ontology, Turn

LAUNCH = Path(__file__).parent.parent / "launch"
BOOKING = Ontology({"day": [], "time": []})


@pytest.fixture
def closed_loop(monkeypatch):
    monkeypatch.syspath_prepend(LAUNCH)
    return importlib.import_module("closed_loop")


def conversation(setting, *answers):
    respond, acts = setting.start(BOOKING), ["hello()"]
    for answer in answers:
        decision = respond(Turn(acts[-1], answer))
        acts.append(decision.act or decision.values)
    return acts[1:]


def test_the_confirming_bot_takes_corrections_and_bans_what_was_refused(closed_loop):
    answers = ["inform(day=mon)", "negate()", "inform(day=mon)", "inform(day=tue)", "affirm()|inform(time=9)"]
    assert conversation(closed_loop.ConfirmAll(6, 99, True), *answers, "inform(time=9)") == [
        *("expl-conf(day=mon)", "request(day)", "request(day)", "expl-conf(day=tue)", "expl-conf(time=9)"),
        {"day": "tue", "time": "9"},
    ]


def test_the_summing_bot_reads_back_and_falls_back_on_the_runner_up(closed_loop):
    script = closed_loop.SumScores(6, 99, 0.0, 0.0, 0.1, 0.0, 0.95, 0.3, 1.0)
    answers = [[("inform(day=mon, time=9)", 0.6), ("inform(day=tue, time=9)", 0.3)], "negate()", "negate()"]
    assert conversation(script, *answers, "affirm()") == [
        *("expl-conf(day=mon, time=9)", "expl-conf(day=mon)", "expl-conf(day=tue, time=9)"),
        {"day": "tue", "time": "9"},
    ]


def test_turns_are_read_off_the_curve(closed_loop):
    points = np.array([[4.0, 0.3, 0.0], [6.0, 0.1, 0.0], [9.0, 0.15, 0.0]])
    assert [closed_loop.turns_at(share, points) for share in (0.5, 0.2, 0.05)] == pytest.approx([4.0, 5.0, np.inf])


def test_the_table_compares_at_each_baseline_s_own_share(tmp_path, shell):
    flags = ["--model=focus", "--only=default", "--dev_calls=20", "--test_calls=40", "--scripts=5"]
    printed = shell(sys.executable, LAUNCH / "closed_loop.py", *flags, cwd=tmp_path)
    rows = list(csv.DictReader(printed.strip().split("\n\n")[-1].splitlines()))
    assert [row["failures of"].split(",")[0] for row in rows] == ["confirm", "script", "script"]
    assert all(float(row[row["failures of"].split(",")[0]].split()[0]) > 2 for row in rows)
