"""`train` as a process. Every run is the same tiny one, so that the compilation cache serves most of them."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from types import SimpleNamespace

import numpy as np
import pytest

from jaxdst import TrainedModel
from jaxdst.commands.hosts import use_cores
from jaxdst.commands.progress import showing_progress
from jaxdst.commands.train import seed_table
from jaxdst.runtime.weights import flatten
from jaxdst.training.loop import Progress
from jaxdst.training.train import SeedResult, Training

TINY = "--tracker=dnn --initialisation=single --hidden= --window=1 --epochs=150 --patience=150 --seeds=2 --ensemble"


def devices(count):
    return os.environ | {"JAX_NUM_CPU_DEVICES": str(count), "JAX_PLATFORMS": "cpu"}


@pytest.fixture(scope="module")
def flags(pizza):
    return [f"--dataset={pizza}", "--hold_out", "--model=tiny.model", *TINY.split()]


def start(flags, folder, count=1):
    command = [sys.executable, "-m", "jaxdst", "train", *flags]
    return subprocess.Popen(command, cwd=folder, env=devices(count), stdout=PIPE, stderr=PIPE, text=True)


def finish(flags, folder, count=1):
    process = start(flags, folder, count)
    out, err = process.communicate()
    assert process.returncode == 0, err
    assert [path.name for path in folder.iterdir()] == ["tiny.model"]
    return SimpleNamespace(out=out, err=err, model=TrainedModel.load(folder / "tiny.model"))


@pytest.fixture(scope="module")
def whole(flags, tmp_path_factory):
    """The run on one device, uninterrupted."""
    return finish(flags, tmp_path_factory.mktemp("whole"))


def assert_close(model, other):
    for name, weights in flatten(other.params).items():
        np.testing.assert_allclose(flatten(model.params)[name], weights, atol=1e-3)


def test_progress_and_a_row_per_seed(whole):
    assert re.fullmatch(r"pass 150/150, stage .+, loss [\d.]+, dev accuracy [\d.]+", whole.err.splitlines()[-1])
    assert re.findall(r"^ +(\d) +[\d.]+ +[\d.]+  in the ensemble$", whole.out, re.MULTILINE) == ["0", "1"]
    assert (whole.model.members, whole.model.settings.hidden) == (2, ())


def test_an_interrupted_run_resumes_to_the_same_model(whole, flags, pizza, tmp_path):
    model, checkpoint = tmp_path / "tiny.model", tmp_path / "tiny.model.checkpoint"
    model.write_text("the old model")
    for stop, status, said in [(signal.SIGINT, 130, "the same command resumes"), (signal.SIGKILL, -9, "")]:
        with start(flags, tmp_path) as process:
            assert process.stderr.readline().startswith("pass ")
            process.send_signal(stop)
            err = process.stderr.read()
        assert (process.returncode, said in err, "Traceback" in err) == (status, True, False)
        assert checkpoint.exists()

    fewer = tmp_path / "fewer.jsonl"
    fewer.write_bytes(b"\n".join(pizza.read_bytes().splitlines()[:-5]))
    changed = start([f"--dataset={fewer}", *flags[1:], "--learning_rate=0.0123"], tmp_path)
    assert re.fullmatch(r".* other learning_rate, training data.*\n", changed.communicate()[1])
    assert (changed.returncode, model.read_text()) == (1, "the old model")

    fewer.unlink()
    resumed = finish(flags, tmp_path)
    assert not resumed.err.startswith("pass 1/")
    assert resumed.model.checksum == whole.model.checksum


def test_two_devices_agree_with_one(whole, flags, tmp_path):
    assert_close(finish(flags, tmp_path, count=2).model, whole.model)


def test_two_hosts_agree_with_one(whole, flags, tmp_path, shell):
    ssh = tmp_path / "ssh"
    ssh.write_text('#!/bin/sh\nexec bash -c "$2"\n')
    ssh.chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = devices(1) | {"SSH": "./ssh", "PORT": str(port), "no_proxy": "127.0.0.1"}
    script = Path(__file__).parents[2] / "launch" / "run_hosts.sh"
    flags = [flag.replace("tiny.model", "my model") for flag in flags]
    out = shell(script, "127.0.0.1,127.0.0.1", *flags, cwd=tmp_path, env=environment, timeout=300)
    assert out.count("Wrote my model") == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["my model", "ssh"]
    assert_close(TrainedModel.load(tmp_path / "my model"), whole.model)


@pytest.mark.parametrize(
    ("seeds", "processes", "given", "expected"),
    [
        (1, None, {}, "1"),
        (100, None, {}, "4"),
        (6, 2, {}, "3"),
        (100, None, {"JAX_NUM_CPU_DEVICES": "7"}, "7"),
        (100, None, {"XLA_FLAGS": "--xla_force_host_platform_device_count=7"}, None),
    ],
)
def test_each_core_that_can_have_a_seed_is_a_device(seeds, processes, given, expected, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(given))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(4), raising=False)
    use_cores(seeds, processes)
    assert os.environ.get("JAX_NUM_CPU_DEVICES") == expected


def test_a_diverged_seed_is_marked():
    best, other = SimpleNamespace(members=1), SimpleNamespace(members=1)
    seeds = [SeedResult(0, np.nan, None, None), SeedResult(1, 0.5, None, other), SeedResult(2, 0.25, 0.75, best)]
    assert [row.split() for row in seed_table(Training(best, seeds)).splitlines()[1:]] == [
        ["0", "-", "-", "diverged,", "left", "out"],
        ["1", "0.50000", "-"],
        ["2", "0.25000", "0.7500", "kept"],
    ]


def test_a_terminal_gets_a_bar_with_the_time_left(monkeypatch):
    screen, terminal = os.openpty()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")
    with open(terminal, "w", encoding="utf-8") as stderr:  # noqa: PTH123
        monkeypatch.setattr(sys, "stderr", stderr)
        with showing_progress() as progress:
            progress(Progress("simple", 1, 9, 0.75, None))
            progress(Progress("simple", 2, 9, 0.5, 0.25))
    shown = b""
    with suppress(OSError):  # Linux's way of saying that a terminal has no more.
        while chunk := os.read(screen, 1 << 16):
            shown += chunk
    os.close(screen)
    assert re.search(r"━.*pass 2/9, stage simple, loss 0.5000, dev accuracy 0.250, \d:\d\d:\d\d left", shown.decode())
