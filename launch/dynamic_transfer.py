"""Name-free models away from home: on a corpus that they never saw, on poorer input, and after fine-tuning."""

from functools import partial
from itertools import islice
from pathlib import Path

from experiment import DSTC1_FLAGS, DSTC2_FLAGS, Experiment, Row, altered, with_interval

import jaxdst
from jaxdst.simulation import miscalibrated, one_best

INPUTS = {
    "as logged": lambda dialog: dialog,
    "1-best": one_best,
    "1-best with no score": partial(one_best, certain=True),
    "badly calibrated": miscalibrated,
}
FINE_TUNING_DIALOGS = (10, 50, 200)


def main() -> None:
    experiment = Experiment(__doc__, [*DSTC2_FLAGS, *DSTC1_FLAGS], seeds=1, parts=["dstc1", "dstc2", "input"])
    if experiment.wanted(["dstc1"]):
        experiment.publish("transfer_to_dstc1", to_dstc1(experiment))
    if experiment.wanted(["dstc2"]):
        experiment.publish("transfer_to_dstc2", to_dstc2(experiment))
    if experiment.wanted(["input"]):
        experiment.publish("poorer_input", poorer_input(experiment))


def to_dstc1(experiment: Experiment) -> list[Row]:
    options = experiment.options
    models = {"baseline": "baseline", "simulated dialogs alone": experiment.train("simulated", []).model}
    models |= {"bundled": "bundled"} | fine_tuned(experiment, "bundled", options.dstc1_train)
    return compared(experiment, models, options.dstc1_test, {"all slots": ("all", "acc"), "joint": ("joint", "acc")})


def to_dstc2(experiment: Experiment) -> list[Row]:
    start = experiment.train("simulated", []).model
    models = {"focus": "focus", "simulated dialogs alone": start}
    models |= fine_tuned(experiment, start, experiment.options.train)
    columns = {"joint accuracy": ("joint", "acc"), "joint L2": ("joint", "l2")}
    return compared(experiment, models, experiment.options.dev, columns)


def fine_tuned(experiment: Experiment, start: Path | str, dataset: str) -> dict[str, Path]:
    """What `start` becomes on the first dialogs of a dataset."""
    corpus, models = experiment.read(dataset), {}
    for count in FINE_TUNING_DIALOGS:
        few = experiment.out / f"{corpus.name}.first{count}.jsonl"
        jaxdst.write_plain(few, altered(corpus, "few", lambda dialogs, n=count: islice(dialogs, n)))
        run = experiment.train("dynamic_fine_tune", [str(few)], f"--init_model={start}")
        models[f"then {count} dialogs"] = run.model
    return models


def compared(
    experiment: Experiment, models: dict[str, Path | str], dataset: str, columns: dict[str, tuple[str, str]]
) -> list[Row]:
    corpus = experiment.read(dataset)
    scores = {name: experiment.score(model, corpus) for name, model in models.items()}
    return [
        {"tracker": name} | {title: with_interval(each, *figure) for title, figure in columns.items()}
        for name, each in scores.items()
    ]


def poorer_input(experiment: Experiment) -> list[Row]:
    test = experiment.read(experiment.options.test)
    table: list[Row] = []
    for name, change in INPUTS.items():
        heard = test if name == "as logged" else altered(test, name.replace(" ", "_"), partial(map, change))
        scores = {model: experiment.score(model, test, heard) for model in ("focus", "bundled")}
        table.append(
            {"input": name}
            | {model: f"{s.get('joint', 'acc'):.3f} / {s.get('joint', 'l2'):.3f}" for model, s in scores.items()}
        )
    return table


if __name__ == "__main__":
    main()
