"""The dynamic tracker's results: on dev when trained on train, and on the evaluation sets as the flagfiles stand."""

import statistics
import time
from itertools import islice
from pathlib import Path

from experiment import DSTC1_FLAGS, DSTC2_FLAGS, Experiment, Row, with_interval

import jaxdst
from jaxdst.plots import reliability_plot

# Each row's flagfile, and the flags that name what it trains on and what it is scored on.
ROWS = {
    "focus dev": ("focus", [], "dev"),
    "bundled dev": ("bundled", [], "dev"),
    "slu dev": ("dstc2_dynamic", ["train"], "dev"),
    "asr dev": ("dstc2_dynamic_asr", ["train"], "dev"),
    "focus test": ("focus", [], "test"),
    "bundled test": ("bundled", [], "test"),
    "slu test": ("dstc2_dynamic", ["train", "dev"], "test"),
    "asr test": ("dstc2_dynamic_asr", ["train", "dev"], "test"),
    "dstc1": ("dstc1_dynamic", ["dstc1_train"], "dstc1_test"),
}


def main() -> None:
    experiment = Experiment(__doc__, [*DSTC2_FLAGS, *DSTC1_FLAGS], seeds=8, parts=ROWS)
    names = vars(experiment.options)
    table: list[Row] = []
    on_test = {}
    for row in experiment.wanted(ROWS):
        flagfile, datasets, evaluation = ROWS[row]
        run = experiment.train(flagfile, [names[dataset] for dataset in datasets]) if datasets else None
        model, corpus = run.model if run else flagfile, experiment.read(names[evaluation])
        scores = experiment.score(model, corpus)
        if evaluation == "test":
            on_test[flagfile] = scores
        parts = {"all slots": "all"} if corpus.kind == "dstc1" else {"requested": "requested.all", "method": "method"}
        table.append(
            {
                "flagfile": flagfile,
                "scored on": corpus.name,
                "joint accuracy": with_interval(scores, "joint", "acc"),
                "joint L2": with_interval(scores, "joint", "l2"),
                "ECE": scores.get("joint", "ece"),
                **{title: with_interval(scores, component, "acc") for title, component in parts.items()},
                "members": "" if model == "focus" else jaxdst.TrainedModel.load(model).members,
                "training, CPU s": round(run.cpu_seconds) if run else "",
                "µs a turn": live_microseconds(model, corpus),
            }
        )
    experiment.publish("dynamic_results", table)
    reliability_plot(on_test).savefig(experiment.out / "reliability.svg")


def live_microseconds(model: Path | str, corpus: jaxdst.Corpus) -> int:
    """The median time of one `step`."""
    tracker, times = jaxdst.load(model, corpus.ontology), []
    for dialog in islice(corpus, 200):
        state = tracker.init()
        for turn in dialog.turns:
            started = time.perf_counter()
            state, _ = tracker.step(state, turn)
            times.append(time.perf_counter() - started)
    return round(statistics.median(times) * 1e6)


if __name__ == "__main__":
    main()
