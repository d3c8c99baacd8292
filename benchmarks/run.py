"""Times every feature, and prints the tables of docs/performance.md. Run it on an otherwise idle machine."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from absl import app, flags
from measure import Bench, print_table

SECTIONS = ("targets", "features", "scale", "gradient")
DATAROOT = flags.DEFINE_string("dataroot", None, "The unpacked dstc2_traindev archive.", required=True)
CHOSEN = flags.DEFINE_list("sections", list(SECTIONS), "The tables to measure.")
LARGEST = flags.DEFINE_integer("largest", 100_000, "The most simulated dialogs.")
PLOTS = flags.DEFINE_string("plots", "runs", "The folder for the plots.")
LSC = flags.DEFINE_string("lsc", None, "An lsc model for the targets, to skip the timing of its training.")


def targets(bench: Bench) -> None:
    """Y is measured again before each job, as a shared machine's speed drifts."""
    rows: list[dict[str, object]] = []
    track = f"--trackfile={bench.work / 'track.json'}"

    def add(job: str, seconds: float, y: float, target: object = "", **more: object) -> None:
        rows.append({"job": job, "seconds": seconds, "Y was": y, "in Y": seconds / y, "target": target, **more})

    def whole(job: str, target: object, *arguments: object, repeats: int = 5) -> None:
        y, process = bench.yardstick(), bench.command(*arguments, repeats=repeats)
        add(job, process.seconds, y, target, MiB=process.mebibytes)

    whole("`track --tracker=focus`", 1.1, "track", "--tracker=focus", *bench.real, track)
    whole("`track`, bundled model, first run", "", "track", *bench.real, track, repeats=1)
    whole("`track`, bundled model, caches warm", 3, "track", *bench.real, track)
    whole("`score`, all rows", 2, "score", *bench.real, track, f"--scorefile={bench.work / 'score.csv'}")
    whole(
        "`train`, one seed of `dynamic`, first run",
        "60 s",
        "train",
        *bench.real,
        f"--model={bench.work / 'dynamic'}",
        repeats=1,
    )
    lsc = LSC.value or bench.work / "lsc"
    if not LSC.value:
        flagfile = f"--flagfile={Path(__file__).parents[1] / 'launch/dstc2_lsc.flags'}"
        whole(
            "`train`, one seed of `lsc` on train and dev",
            45,
            "train",
            flagfile,
            "--seeds=1",
            bench.real[0],
            f"--model={lsc}",
            repeats=1,
        )
    for name, model, batch, step in (("bundled", "bundled", 0.27, 1.6), ("`lsc`", lsc, 1, 3)):
        y, job = bench.yardstick(), bench.job("tracking", model=model, dataset="dstc2_train", root=bench.root)
        add(f"{name}: batch, parsed dialogs to probabilities", job["batch"], y, batch)
        add(f"{name}: the same, act strings met before", job["batch_warm"], y)
        add(f"{name}: batch, with every `Belief` built", job["batch_named"], y)
        latency = f"median {job['median'] * 1e6:.0f} µs, p99 {job['p99'] * 1e6:.0f} µs"
        add(f"{name}: one `step` at a time ({latency})", job["steps"], y, step, MiB=job["mebibytes"])
    print_table("Targets, on dstc2_train", rows)


def features(bench: Bench) -> None:
    """Every tracker through the library and the commands. `c` and `lc` have the models of `sc` and `lsc`."""
    (ontology, turns), track, dev = bench.stream_input(), bench.work / "track.json", bench.dev
    short = {
        "sc": {"iterations": 3},
        "lsc": {"iterations": 3, "lstm_epochs": 0},
        "dnn": {"shared_epochs": 3},
        "dynamic": {},
        "dynamic, ASR": {"use_asr": True},
    }
    trained, tracked = [], []
    for name in ("baseline", "focus", *short):
        model, choice = bench.work / "model" if name in short else name, f"--tracker={name}"
        if name in short:
            job = bench.job(
                "training",
                dataset="dstc2_dev",
                root=bench.root,
                tracker=name.split(",")[0],
                model=model,
                epochs=3,
                **short[name],
            )
            trained.append(
                {"tracker": name, "set-up, s": job["set_up"], "a pass, s": job["pass"], "MiB": job["mebibytes"]}
            )
            choice = f"--model={model}"
        job = bench.job("tracking", model=model, dataset="dstc2_dev", root=bench.root, repeats=1)
        commands = {
            "`track`, s": (["track", *dev, f"--trackfile={track}"], None),
            "`stream`, s": (["stream", f"--ontology={ontology}"], turns),
        }
        row = {"tracker": name, "`load`, s": job["load"], "batch compilation, s": job["compile_batch"]}
        row |= {"batch, µs": job["batch"] / job["turns"] * 1e6, "`step`, µs": job["median"] * 1e6}
        for title, (arguments, stdin) in commands.items():
            row[title] = min(bench.command(*arguments, choice, stdin=stdin).seconds for _ in range(2))
        tracked.append(row | {"MiB": job["mebibytes"]})
    print_table("Training on dstc2_dev", trained)
    print_table("Tracking dstc2_dev", tracked)
    page = bench.work / "report.html"
    library = bench.job("scoring", dataset="dstc2_dev", root=bench.root, trackfile=track, page=page)
    commands = {"score": [f"--scorefile={bench.work / 'score.csv'}"], "report": [f"--output={page}"]}
    rows = [
        {"job": name, "library, s": library[name], "command, s": process.seconds, "MiB": process.mebibytes}
        for name, more in commands.items()
        for process in [bench.command(name, *dev, f"--trackfile={track}", *more)]
    ]
    print_table("Scoring dstc2_dev", rows)


def scale(bench: Bench) -> None:
    """Simulated dialogs in a domain of four slots, through the commands, with warm caches."""
    sizes = [size for size in (10, 100, 1_000, 10_000, 100_000) if size <= LARGEST.value]
    dataset, ontology, track = (
        bench.work / "simulated.jsonl",
        bench.work / "ontology.json",
        f"--trackfile={bench.work / 'track.json'}",
    )
    rows = []
    for dialogs, values in [*((size, 100) for size in sizes), (min(1_000, sizes[-1]), 10_000)]:
        slots = {f"slot{size}": [f"value {index}" for index in range(size)] for size in (3, 8, 20, values)}
        ontology.write_text(json.dumps({"informable": slots, "requestable": ["price", "phone"]}))
        jobs = {"simulate": ["simulate", f"--ontology={ontology}", f"--dialogs={dialogs}", f"--output={dataset}"]}
        jobs["track, focus"] = ["track", "--tracker=focus", f"--dataset={dataset}", track]
        jobs["track, bundled"] = ["track", f"--dataset={dataset}", track]
        if dialogs <= 10_000:
            jobs["score"] = ["score", f"--dataset={dataset}", track]
        if 1_000 <= dialogs <= 10_000:
            jobs["train, one pass"] = [
                "train",
                f"--dataset={dataset}",
                "--epochs=1",
                "--init_model=bundled",
                f"--model={bench.work / 'model'}",
            ]
        row: dict[str, object] = {"dialogs": f"{dialogs:,}", "values": f"{values:,}"}
        for name, arguments in jobs.items():
            if name == "track, bundled" and dialogs <= 1_000:
                bench.command(*arguments)
            process = bench.command(*arguments)
            row[name] = f"{process.seconds:.1f} s, {process.mebibytes} MiB"
        rows.append(row)
    print_table("Scale", rows)
    long_dialog(bench, dataset)


def long_dialog(bench: Bench, dataset: Path) -> None:
    """The last simulated set through the library, without and with one dialog of 10,000 turns."""
    rows = []
    for name in ("the set alone", "and one of 10,000 turns"):
        job = bench.job("tracking", model="bundled", dataset=dataset, repeats=1)
        rows.append(
            {
                "dialogs": name,
                "turns": job["turns"],
                "batch, s": job["batch"],
                "steps, s": job["steps"],
                "MiB": job["mebibytes"],
            }
        )
        with dataset.open("a") as file:
            print(
                json.dumps({"id": name, "turns": [{"user": f"inform(slot3=new {n})"} for n in range(10_000)]}),
                file=file,
            )
    print_table("One very long dialog", rows)


def gradient(bench: Bench) -> None:
    """The cost of `lsc`'s cascading gradient as one setting moves from its default, the first of each list."""
    # A child's peak memory counts this process's, so matplotlib waits for the last section.
    from jaxdst.plots import line_plot

    sweeps = {"seeds": (1, 2, 8), "batch_rows": (16, 4, 64), "partitions": (10, 5, 20), "histories": (3, 1, 6)}
    default = bench.job("gradient", root=bench.root, tracker="lsc", forward=True)
    Path(PLOTS.value).mkdir(parents=True, exist_ok=True)
    rows = []
    for name, (usual, *others) in sweeps.items():
        costs = {
            value: bench.job("gradient", root=bench.root, tracker="lsc", **{name: value})["gradient"]
            for value in others
        }
        points = sorted((costs | {usual: default["gradient"]}).items())
        rows.append(
            {"setting": name, "µs per seed and turn": ", ".join(f"{value}: {cost:.0f}" for value, cost in points)}
        )
        plot = line_plot({"lsc": points}, f"Gradient cost by {name}", name, "µs per seed and turn")
        plot.axes[0].set_ylim(bottom=0.0)
        plot.savefig(Path(PLOTS.value) / f"gradient_{name}.svg")
    print_table(f"The gradient of lsc costs {default['gradient'] / default['forward']:.1f} forward passes", rows)


def main(_: list[str]) -> None:
    sections = dict(zip(SECTIONS, (targets, features, scale, gradient), strict=True))
    if unknown := set(CHOSEN.value) - set(SECTIONS):
        raise app.UsageError(f"there is no section {unknown.pop()}; choose from {', '.join(SECTIONS)}")
    with TemporaryDirectory() as work:
        for name in CHOSEN.value:
            sections[name](Bench(Path(DATAROOT.value), Path(work)))


if __name__ == "__main__":
    app.run(main)
