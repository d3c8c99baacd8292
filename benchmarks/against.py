"""Times this checkout beside another, and prints the ratios. Over 1 is slower here.

The two take turns at each job, so that a machine's drift falls on both, and the best of the rounds counts.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from absl import app, flags
from measure import HERE, Bench, print_table

Job = Callable[[Bench], dict[str, float]]
Jobs = Iterator[tuple[str, Job]]

TRACKERS: dict[str, dict[str, Any]] = {
    "dynamic": {"tracker": "dynamic"},
    "asr": {"tracker": "dynamic", "use_asr": True},
    "dnn": {"tracker": "dnn", "shared_epochs": 3},
    "lsc": {"tracker": "lsc", "iterations": 3},
}
SECTIONS = ("rules", "bundled", *TRACKERS, "gradient")
TITLES = {
    "load": "`load`",
    "compile_batch": "batch compilation",
    "batch": "batch",
    "batch_warm": "batch, act strings met before",
    "batch_named": "batch, with every `Belief` built",
    "median": "`step`, median",
    "set_up": "set-up",
    "pass": "a pass",
    "gradient": "gradient",
    "forward": "forward pass",
    "wall": "wall time",
    "cpu_seconds": "CPU time of the process",
}

OTHER = flags.DEFINE_string("other", None, "The other checkout. Its own benchmarks/jobs.py times it.", required=True)
DATAROOT = flags.DEFINE_string("dataroot", None, "The unpacked dstc2_traindev archive.", required=True)
CHOSEN = flags.DEFINE_multi_enum("section", SECTIONS, SECTIONS, "A table to measure. Repeat the flag for several.")
ROUNDS = flags.DEFINE_integer("rounds", 2, "How often each checkout runs each job of tracking.", lower_bound=1)
CPU_CLOCK = flags.DEFINE_bool("cpu_clock", False, "Time the library's jobs in CPU time, for a busy machine.")


def command(bench: Bench, *arguments: object, stdin: Path | None = None) -> dict[str, float]:
    process = bench.command(*arguments, stdin=stdin)
    return {"wall": process.seconds, "cpu_seconds": process.cpu_seconds}


def tracking(model: Callable[[Bench], object], flag: str, stream_input: tuple[Path, Path]) -> Jobs:
    """A model through the library, and through the commands once their compilation cache is warm."""
    ontology, turns = stream_input
    warm: set[tuple[Bench, str]] = set()

    def warmed(bench: Bench, name: str, *arguments: object, stdin: Path | None = None) -> dict[str, float]:
        if (bench, name) not in warm:
            warm.add((bench, name))
            bench.command(name, *arguments, f"{flag}={model(bench)}")
        return command(bench, name, *arguments, f"{flag}={model(bench)}", stdin=stdin)

    yield "library", lambda b: b.job("tracking", model=model(b), dataset="dstc2_dev", root=b.root, repeats=3)
    yield "`track`", lambda b: warmed(b, "track", *b.dev, f"--trackfile={b.work / 'track.json'}")
    yield "`stream`", lambda b: warmed(b, "stream", f"--ontology={ontology}", stdin=turns)


def training(bench: Bench, name: str) -> dict[str, float]:
    model = bench.work / name
    return bench.job("training", dataset="dstc2_dev", root=bench.root, model=model, epochs=3, **TRACKERS[name])


def jobs_of(section: str, other: Bench, stream_input: tuple[Path, Path]) -> Jobs:
    """Both track the model that the other checkout trained, so that sizes are equal and only the code differs."""
    if section == "rules":
        yield from tracking(lambda _: "focus", "--tracker", stream_input)
        yield "`score`", lambda b: command(b, "score", *b.dev, f"--trackfile={b.work / 'track.json'}")
    elif section == "bundled":
        yield from tracking(lambda _: "bundled", "--model", stream_input)
    elif section == "gradient":
        yield "training lsc", lambda b: b.job("gradient", root=b.root, tracker="lsc", forward=True)
    else:
        yield "training", partial(training, name=section)
        yield from tracking(lambda _: other.work / section, "--model", stream_input)


def compare(name: str, job: Job, other: Bench, this: Bench) -> Iterator[dict[str, object]]:
    rounds = [(job(other), job(this)) for _ in range(1 if name.startswith("training") else ROUNDS.value)]
    for figure, title in TITLES.items():
        if figure in rounds[0][0]:
            theirs, ours = (min(run[figure] for run in runs) for runs in zip(*rounds, strict=True))
            ratio = ours / theirs if theirs else ""
            yield {"job": f"{name}: {title}", "other": f"{theirs:.3g}", "this": f"{ours:.3g}", "ratio": ratio}


def main(_: list[str]) -> None:
    with TemporaryDirectory() as theirs, TemporaryDirectory() as ours:
        other, this = (
            Bench(Path(DATAROOT.value), Path(work), checkout, CPU_CLOCK.value)
            for work, checkout in ((theirs, Path(OTHER.value)), (ours, HERE))
        )
        stream_input = other.stream_input()
        for section in CHOSEN.value:
            jobs = jobs_of(section, other, stream_input)
            rows = [row for name, job in jobs for row in compare(name, job, other, this)]
            unit = "µs per turn" if section == "gradient" else "seconds"
            print_table(f"{section}, in {unit}", rows)


if __name__ == "__main__":
    app.run(main)
