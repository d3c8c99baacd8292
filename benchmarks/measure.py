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


class Process(NamedTuple):
    seconds: float
    mebibytes: int
    output: str


class Bench:
    """`root` is the unpacked DSTC2 archive, and `work` a scratch folder, which also holds the compilation cache."""

    def __init__(self, root: Path, work: Path) -> None:
        self.root, self.work = root, work
        self.real = [f"--dataroot={root}", "--dataset=dstc2_train"]
        # Python caches bytecode for anyone who has installed a package.
        self._environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        self._environment["JAXDST_CACHE"] = str(work / "cache")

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
        """What a function of jobs.py returns, and its process's `mebibytes`."""
        process = self._run([Path(__file__).with_name("jobs.py"), name, json.dumps(arguments, default=str)], None)
        return json.loads(process.output) | {"mebibytes": process.mebibytes}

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
        with output.open() as out:
            return Process(seconds, usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10), out.read(1 << 16))


def print_table(title: str, rows: Sequence[Mapping[str, object]]) -> None:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    cells = [[_cell(row.get(column, "")) for column in columns] for row in rows]
    print(f"\n{title}\n")
    for line in (columns, ["---"] * len(columns), *cells):
        print(f"| {' | '.join(line)} |", flush=True)


def _cell(value: object) -> str:
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}" if isinstance(value, float) else str(value)
