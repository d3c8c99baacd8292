"""What shows only in a process of its own: imports, pipes, signals and the cache."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from subprocess import PIPE

import pytest

from jaxdst.commands.main import COMMANDS

JAXDST = (sys.executable, "-m", "jaxdst")


def loaded_by(shell, *command_lines, cwd):
    code = f"""
import sys
from jaxdst.commands.main import run
assert not any(map(run, {command_lines!r}))
print("\\n", *sorted({{"jax", "numpy", "rich"}} & set(sys.modules)))"""
    return shell(sys.executable, "-c", code, cwd=cwd, input="").splitlines()[-1].split()


def test_only_learned_trackers_import_jax(shell, pizza, tmp_path):
    data = f"--dataset={pizza}"
    light = [
        ["track", data, "--tracker=focus", "--trackfile=t.json"],
        ["convert", data, "--output=c.jsonl"],
        ["simulate", "--dialogs=1", "--output=s.jsonl"],
        ["stream", "--tracker=baseline"],
    ]
    assert loaded_by(shell, *light, cwd=tmp_path) == []
    others = [["score", data, "--trackfile=t.json"], ["report", data, "--trackfile=t.json", "--output=r.html"]]
    others += [["show", data, "--tracker=focus"], *([name, "--help"] for name in COMMANDS)]
    assert loaded_by(shell, *others, cwd=tmp_path) == ["numpy", "rich"]


@pytest.mark.parametrize("arguments", ["--help", "show --tracker=focus", "convert --output=/dev/stdout"])
def test_a_closed_pipe_ends_a_command_quietly(arguments, pizza):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*JAXDST, *arguments.split(), f"--dataset={pizza}"], stdout=writer, stderr=PIPE)
    os.close(writer)
    assert done.stderr == b""
    assert done.returncode in ((1, 141) if "show" in arguments else (141,))  # rich ends the process itself.


def test_stream_answers_a_line_before_the_next_and_takes_ctrl_c():
    with subprocess.Popen([*JAXDST, "stream", "--tracker=focus"], stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
        process.stdin.write(b'{"id": 1, "user": "inform(size=large)"}\n')
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["slots"] == {"size": {"large": 1.0}}
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"jaxdst: interrupted\n")


def test_a_ctrl_c_that_lands_in_a_finaliser_is_not_lost():
    code = """
import signal, time
from jaxdst.commands import main

class Interrupted:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

main.run = lambda _: [bool(Interrupted()), time.sleep(60)]
main.main()"""
    done = subprocess.run([sys.executable, "-c", code], stderr=PIPE)
    assert (done.returncode, done.stderr) == (130, b"jaxdst: interrupted\n")


def is_being_written(folder):
    with suppress(FileNotFoundError):  # The check that the output can be written makes a file, and removes it.
        return any(path.stat().st_size for path in folder.iterdir())


def test_a_kill_leaves_no_half_written_file(tmp_path):
    command = [*JAXDST, "simulate", "--dialogs=100000", "--output=s.jsonl"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=PIPE) as process:
        while process.poll() is None and not is_being_written(tmp_path):
            time.sleep(0.02)
        process.terminate()
        assert process.wait() == 130
    assert list(tmp_path.iterdir()) == []


def test_a_terminal_that_cannot_show_a_value_gets_its_escape(shell, tmp_path):
    (tmp_path / "d.jsonl").write_text(json.dumps({"turns": [{"user": "inform(city=東京)"}]}))
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert r"\u6771" in shell(*JAXDST, "show", "--dataset=d.jsonl", "--tracker=focus", cwd=tmp_path, env=environment)


def test_compiled_programs_are_cached_unless_the_folder_cannot_be_written(pizza, tmp_path):
    (tmp_path / "file").touch()
    environment = {name: value for name, value in os.environ.items() if name != "JAX_COMPILATION_CACHE_DIR"}
    for cache in ("cache", "file/cache"):
        command = [*JAXDST, "track", f"--dataset={pizza}", "--trackfile=t.json"]
        done = subprocess.run(command, cwd=tmp_path, env=environment | {"JAXDST_CACHE": cache}, stderr=PIPE)
        assert (done.returncode, done.stderr) == (0, b"")
    assert any((tmp_path / "cache" / "compiled").iterdir())
