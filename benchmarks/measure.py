"""Clocks and tables. Every job runs in a process of its own, so that its peak memory and its start-up are its own."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parents[1]
# A checkout times its own jobs, so the clock is swapped from outside.
ON_CPU_CLOCK = (
    "import runpy, sys, time; time.perf_counter = time.process_time; runpy.run_path(sys.argv.pop(1), None, '__main__')"
)


class Process(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: int
    output: str


class Bench:
    """`root` is the unpacked DSTC2 archive, and `work` a scratch folder, which also holds the compilation cache."""

    def __init__(self, root: Path, work: Path, checkout: Path = HERE, cpu_clock: bool = False) -> None:
        self.root, self.work, self.checkout = root.resolve(), work, checkout.resolve()
        self._jobs = [*(["-c", ON_CPU_CLOCK] if cpu_clock else []), self.checkout / "benchmarks/jobs.py"]
        self.real = [f"--dataroot={self.root}", "--dataset=dstc2_train"]
        self.dev = [self.real[0], "--dataset=dstc2_dev"]
        # Python caches bytecode for anyone who has installed a package.
        self._environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        self._environment |= {
            "JAXDST_CACHE": str(work / "cache"),
            "PYTHONPATH": str(self.checkout),
            "PYTHONSAFEPATH": "1",
        }

    def yardstick(self) -> float:
        """Y: the median time that the standard library takes to read and parse the logs of dstc2_train."""
        calls = (self.root / "scripts/config/dstc2_train.flist").read_text().split()
        times = []
        for _ in range(5):
            began = time.perf_counter()
            for call in calls:
                json.loads((self.root / "data" / call / "log.json").read_bytes())
            times.append(time.perf_counter() - began)
        return statistics.median(times)

    def command(self, *arguments: object, repeats: int = 1, stdin: Path | None = None) -> Process:
        """The median of some runs of a `jaxdst` command."""
        return sorted(self._run(["-m", "jaxdst", *arguments], stdin) for _ in range(repeats))[repeats // 2]

    def job(self, name: str, **arguments: object) -> dict[str, Any]:
        """What a function of jobs.py returns, and the `mebibytes` and `cpu_seconds` of its whole process."""
        process = self._run([*self._jobs, name, json.dumps(arguments, default=str)], None)
        return json.loads(process.output) | {"mebibytes": process.mebibytes, "cpu_seconds": process.cpu_seconds}

    def stream_input(self) -> tuple[Path, Path]:
        """Writes dstc2_dev as an ontology file and the lines that `stream` reads."""
        plain, ontology, turns = (self.work / name for name in ("dev.jsonl", "ontology.json", "turns.jsonl"))
        self.command("convert", *self.dev, f"--output={plain}")
        header, *dialogs = map(json.loads, plain.read_text().splitlines())
        ontology.write_text(json.dumps(header["ontology"]))
        lines = (
            {"id": dialog["id"]} | {key: turn[key] for key in ("system", "user", "asr") if key in turn}
            for dialog in dialogs
            for turn in dialog["turns"]
        )
        turns.write_text("".join(json.dumps(line) + "\n" for line in lines))
        return ontology, turns

    def _run(self, arguments: Sequence[object], stdin: Path | None) -> Process:
        output, errors = self.work / "stdout", self.work / "stderr"
        with Path(stdin or os.devnull).open() as source, output.open("w") as out, errors.open("w") as err:
            began = time.perf_counter()
            child = subprocess.Popen(
                [sys.executable, *map(str, arguments)], stdin=source, stdout=out, stderr=err, env=self._environment
            )
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            sys.exit(f"{' '.join(map(str, arguments))} failed:\n{errors.read_text()}")
        mebibytes = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
        with output.open() as out:
            return Process(seconds, usage.ru_utime + usage.ru_stime, mebibytes, out.read(1 << 16))


def print_table(title: str, rows: Sequence[Mapping[str, object]]) -> None:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    cells = [[_cell(row.get(column, "")) for column in columns] for row in rows]
    print(f"\n{title}\n")
    for line in (columns, ["---"] * len(columns), *cells):
        print(f"| {' | '.join(line)} |", flush=True)


def _cell(value: object) -> str:
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}" if isinstance(value, float) else str(value)
