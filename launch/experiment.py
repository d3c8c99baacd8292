"""What the table scripts share: their flags, runs that are kept and resumed, and printing."""

import csv
import hashlib
import io
import json
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jaxdst
from jaxdst.commands import train
from jaxdst.commands.common import DATAROOT, use_compilation_cache
from jaxdst.commands.flags import Flag, help_text, parse
from jaxdst.commands.hosts import use_cores
from jaxdst.files import atomic_write
from jaxdst.scoring.scores import Scores
from jaxdst.trackers.registry import make_settings
from jaxdst.training.kept_seeds import seed_file

DSTC2_FLAGS = [
    Flag("train", "text", "The training set.", "dstc2_train"),
    Flag("dev", "text", "The development set.", "dstc2_dev"),
    Flag("test", "text", "The evaluation set.", "dstc2_test"),
]
DSTC1_FLAGS = [
    Flag("dstc1_train", "text", "The DSTC1 training set.", "train3.half1"),
    Flag("dstc1_test", "text", "The DSTC1 evaluation set.", "train3.half2.available"),
]
Row = Mapping[str, object]


class Run(NamedTuple):
    """A finished training run, with the file and the training objective of each seed that did not diverge."""

    model: Path
    seeds: list[Path]
    cpu_seconds: float
    objectives: list[float]


class Experiment:
    """One table's command line. Whatever it has trained or tracked stays in `--out`, and is not done again."""

    def __init__(self, description: str | None, flags: Sequence[Flag], seeds: int, parts: Iterable[str]) -> None:
        parts = list(parts)
        flags = [
            *flags,
            DATAROOT,
            Flag("seeds", "integer", "Seeds for each model.", seeds),
            Flag("out", "text", "The folder for models, checkpoints, track files and tables.", "runs"),
            Flag("only", "list", f"Just these parts, to share the work among processes: {', '.join(parts)}."),
        ]
        if "--help" in sys.argv:
            print(help_text("", description or "", flags).replace("jaxdst ", f"python {sys.argv[0]}", 1))
            sys.exit()
        sys.excepthook = _one_line
        self.options = parse(flags, sys.argv[1:])
        if unknown := set(self.options.only or ()) - set(parts):
            raise jaxdst.JaxdstError(f"--only has no part {unknown.pop()!r}; choose from {', '.join(parts)}")
        self.out = Path(self.options.out)
        self.out.mkdir(parents=True, exist_ok=True)
        use_compilation_cache()
        use_cores(self.options.seeds)

    def wanted(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if not self.options.only or name in self.options.only]

    def read(self, dataset: str) -> jaxdst.Corpus:
        return jaxdst.read(dataset, self.options.dataroot or ())

    def train(self, flagfile: str, datasets: Sequence[str], *flags: str, seeds: int | None = None) -> Run:
        """Trains `launch/FLAGFILE.flags` on `datasets`, with `flags` on top, from `seeds` or else `--seeds` seeds."""
        arguments = [f"--flagfile={Path(__file__).with_name(flagfile)}.flags", *flags]
        arguments += [f"--seeds={seeds or self.options.seeds}"]
        arguments += [f"--dataset={','.join(datasets)}", f"--model={self.out / 'none'}"]
        options = parse(train.FLAGS, arguments + [f"--dataroot={root}" for root in self.options.dataroot or ()])
        chosen = {
            name: value
            for name, value in vars(options).items()
            if name not in ("model", "dataroot") and value is not None
        }
        identity = json.dumps(
            [jaxdst.__version__, repr(make_settings(options.tracker or "dynamic")), chosen], sort_keys=True
        )
        folder = self.out / f"{flagfile}-{hashlib.sha256(identity.encode()).hexdigest()[:10]}"
        record = folder / "run.json"
        if not record.exists():
            folder.mkdir(exist_ok=True)
            print(f"training {flagfile} on {', '.join(datasets)} {' '.join(flags)}", file=sys.stderr)
            options.model, started = str(folder / "model.safetensors"), time.process_time()
            options.keep_seeds = str(folder)
            results = [result for result in train.train_and_save(options).seeds if result.model]
            seconds = time.process_time() - started
            with atomic_write(record) as file:
                objectives = {result.seed: result.objective for result in results}
                written = {"flags": chosen, "cpu_seconds": seconds, "objectives": objectives}
                file.write(json.dumps(written, indent=1).encode())
        kept = json.loads(record.read_text())
        files = [seed_file(folder, int(seed)) for seed in kept["objectives"]]
        return Run(folder / "model.safetensors", files, kept["cpu_seconds"], list(kept["objectives"].values()))

    def score(self, model: Path | str, corpus: jaxdst.Corpus, heard: jaxdst.Corpus | None = None) -> Scores:
        """Scores a model, or a rule tracker, on `corpus`. It is given `heard`, an altered copy, if there is one."""
        heard = heard or corpus
        name = model if model in ("focus", "baseline") else jaxdst.TrainedModel.load(model).checksum[:10]
        trackfile = self.out / f"{name}.{heard.name}.json.gz"
        if not trackfile.exists():
            jaxdst.write_trackfile(trackfile, corpus, jaxdst.track(heard, model))
        return jaxdst.score(corpus, trackfile)

    def publish(self, name: str, rows: Sequence[Row]) -> None:
        """Prints a table as Markdown and as CSV, and keeps the CSV of a whole one."""
        if not rows:
            return
        columns = list(dict.fromkeys(column for row in rows for column in row))
        cells = [[_cell(row.get(column, "")) for column in columns] for row in rows]
        for line in (columns, ["---"] * len(columns), *cells):
            print(f"| {' | '.join(line)} |")
        print()
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([columns, *cells])
        print(text.getvalue())
        if not self.options.only:
            with atomic_write(self.out / f"{name}.csv") as file:
                file.write(text.getvalue().encode())


def altered(
    corpus: jaxdst.Corpus, name: str, change: Callable[[Iterable[jaxdst.Dialog]], Iterable[jaxdst.Dialog]]
) -> jaxdst.Corpus:
    return jaxdst.Corpus(
        f"{corpus.name}.{name}",
        corpus.kind,
        corpus.ontology,
        lambda labels, asr: iter(change(corpus.dialogs(labels, asr))),
    )


def with_interval(scores: Scores, component: str, stat: str) -> str:
    low, high = scores.interval(component, stat)
    return f"{scores.get(component, stat):.3f} ({low:.3f} to {high:.3f})"


def gain(scores: Scores, over: Scores, component: str, stat: str) -> str:
    """A paired difference with its 95% interval."""
    value, low, high = scores.difference(over, component, stat)
    return f"{value:+.3f} ({low:+.3f} to {high:+.3f})"


def _cell(value: object) -> str:
    return f"{value:.3f}" if isinstance(value, float) else str(value)


def _one_line(kind: type[BaseException], error: BaseException, trace: Any) -> None:
    if isinstance(error, jaxdst.JaxdstError | OSError | KeyboardInterrupt):
        print(str(error) or "interrupted; the same command resumes", file=sys.stderr)
    else:
        sys.__excepthook__(kind, error, trace)
