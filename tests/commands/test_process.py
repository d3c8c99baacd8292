"""What shows only in a process of its own: imports, pipes, signals and the cache."""

import json
import os
import signal
import subprocess
import sys
from errno import ENOSPC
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


@pytest.mark.parametrize(("kill", "status"), [(signal.SIGTERM, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_kill_leaves_no_half_written_file(kill, status, pizza, tmp_path):
    code = f"""
import signal, jaxdst
from jaxdst.commands.main import main

def killed_midway(*_):
    yield from tracked
    signal.raise_signal({kill})

tracked, jaxdst.track = jaxdst.track(jaxdst.read({str(pizza)!r}), "focus"), killed_midway
main()"""
    command = [sys.executable, "-c", code, "track", f"--dataset={pizza}", "--tracker=focus", "--trackfile=t.json"]
    assert subprocess.run(command, cwd=tmp_path, stderr=PIPE).returncode == status
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "parts"),
    [
        ("simulate --dialogs=1 --output", ['"sim-0-0"']),
        ("convert DATA --output", ['"sim-0-39"']),
        ("track DATA --tracker=focus --trackfile", ['"wall-time"']),
        ("score DATA --trackfile=t.json --scorefile", ["goal.joint, acc", "alibration"]),
        ("report DATA --trackfile=t.json --output", ["</html>"]),
    ],
)
def test_standard_output_is_added_to(arguments, parts, succeeds, pizza, tmp_path):
    succeeds("track", f"--dataset={pizza}", "--tracker=focus", "--trackfile=t.json")
    words = [word.replace("DATA", f"--dataset={pizza}") for word in arguments.split()]
    (tmp_path / "log").write_text("old\n")
    with (tmp_path / "log").open("a") as log:
        subprocess.run([*JAXDST, *words, "/dev/stdout"], stdout=log, check=True)
    text = (tmp_path / "log").read_text("utf-8")
    places = [text.index(part) for part in parts]
    assert text.startswith("old\n")
    assert places == sorted(places)


@pytest.mark.parametrize(
    ("arguments", "place"),
    [("--help", "standard output"), ("show --tracker=focus", "standard output"), ("convert --output=out", "out")],
)
def test_a_full_disk_is_named(arguments, place, pizza, tmp_path):
    (tmp_path / "out").symlink_to("/dev/full")
    with (tmp_path / "out").open("w") as full:
        command = [*JAXDST, *arguments.split(), f"--dataset={pizza}"]
        done = subprocess.run(command, cwd=tmp_path, stdout=full, stderr=PIPE, text=True)
    assert (done.returncode, done.stderr.split(": ", 1)[1]) == (
        1,
        f"{place}: cannot be written: {os.strerror(ENOSPC)}\n",
    )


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
