"""Hosts with unequal numbers of cores, as two processes on this one."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack

import jax
import numpy as np

import jaxdst
from jaxdst.runtime.model_file import TrainedModel

JOINED = """
import sys
from pathlib import Path
from jaxdst.commands import flags, hosts
hosts.join_hosts(flags.parse(hosts.HOST_FLAGS, sys.argv[1:]), Path("checkpoint"))
"""


def on_two_hosts(folder, *arguments):
    """The status and output of Python on a host with one device and on one with two. Each has a folder of its own."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        joining = [f"--coordinator=127.0.0.1:{free.getsockname()[1]}", "--processes=2"]
    with ExitStack() as running:
        hosts = []
        for index in range(2):
            (folder / str(index)).mkdir(exist_ok=True)
            host = subprocess.Popen(
                [sys.executable, *arguments, *joining, f"--process_id={index}"],
                cwd=folder / str(index),
                env=os.environ | {"JAX_NUM_CPU_DEVICES": str(index + 1), "no_proxy": "127.0.0.1"},
                stdout=running.enter_context((folder / f"{index}.log").open("w")),
                stderr=subprocess.STDOUT,
            )
            hosts.append(running.enter_context(host))
            running.callback(host.kill)
        return [(host.wait(300), (folder / f"{index}.log").read_text()) for index, host in enumerate(hosts)]


def test_unequal_hosts_train_the_same_seeds_as_one(pizza, tmp_path):
    flags = [f"--dataset={pizza}", "--tracker=c", "--epochs=1", "--iterations=0", "--seeds=3", "--model=m"]
    jaxdst.write_plain(tmp_path / "dev.jsonl", jaxdst.simulate(jaxdst.read(pizza).ontology, 5, seed=3))
    flags += [f"--dev_dataset={tmp_path / 'dev.jsonl'}", "--records=records", "--keep_seeds=seeds"]
    results = on_two_hosts(tmp_path, "-m", "jaxdst", "train", *flags)
    assert [status for status, _ in results] == [0, 0], results
    alone = jaxdst.train(jaxdst.read(pizza), tracker="c", epochs=1, iterations=0, seeds=3)
    rows = [line.split() for line in results[0][1].splitlines() if line.startswith("   ")]
    np.testing.assert_allclose([float(row[1]) for row in rows], [seed.objective for seed in alone.seeds], atol=1e-4)
    together = TrainedModel.load(tmp_path / "0" / "m")
    jax.tree.map(lambda *pair: np.testing.assert_allclose(*pair, atol=1e-3), together.params, alone.model.params)
    records = [json.loads(line) for line in (tmp_path / "0" / "records").read_text().splitlines()]
    assert [record["seed"] for record in records if record["pass"] == 1 and record["dev_scores"]] == [0, 1, 2]
    assert (len(list((tmp_path / "0" / "seeds").iterdir())), list((tmp_path / "1").iterdir())) == (3, [])


def test_unequal_hosts_agree_on_a_group_that_fits_in_the_memory_of_each(tmp_path):
    code = """
from jaxdst.training import devices
print("size", devices.SeedGroup(12, lambda: devices._CPU_BUDGET // 4).size)"""
    for status, output in on_two_hosts(tmp_path, "-c", JOINED + code):
        assert (status, "size 6\n" in output) == (0, True), output


def test_hosts_with_different_checkpoints_are_refused(tmp_path):
    (tmp_path / "0").mkdir()
    (tmp_path / "0" / "checkpoint").write_text("progress")
    for status, output in on_two_hosts(tmp_path, "-c", JOINED):
        assert (status, "the hosts do not have the same checkpoint" in output) == (1, True), output
