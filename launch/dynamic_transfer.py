"""Name-free models away from home: on a corpus that they never saw, on poorer input, and after fine-tuning."""

from functools import partial
from itertools import islice

from experiment import DSTC1_FLAGS, DSTC2_FLAGS, Experiment, Row, altered, with_interval

import jaxdst
from jaxdst.simulation.degrade import miscalibrated, one_best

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
    test = experiment.read(experiment.options.dstc1_test)
    scores = {"baseline": experiment.score("baseline", test), "bundled": experiment.score("bundled", test)}
    return [
        {"tracker": name, "all slots": with_interval(each, "all", "acc"), "joint": with_interval(each, "joint", "acc")}
        for name, each in scores.items()
    ]


def to_dstc2(experiment: Experiment) -> list[Row]:
    options = experiment.options
    start = experiment.train("bundled", [options.dstc1_train]).model
    models = {"focus": "focus", "trained without DSTC2": start}
    for count in FINE_TUNING_DIALOGS:
        few = experiment.out / f"{options.train}.first{count}.jsonl"
        jaxdst.write_plain(
            few, altered(experiment.read(options.train), "few", lambda dialogs, n=count: islice(dialogs, n))
        )
        run = experiment.train("dynamic_fine_tune", [str(few)], f"--init_model={start}")
        models[f"then fine-tuned on {count} dialogs"] = run.model
    dev = experiment.read(options.dev)
    scores = {name: experiment.score(model, dev) for name, model in models.items()}
    return [
        {
            "tracker": name,
            "joint accuracy": with_interval(each, "joint", "acc"),
            "joint L2": with_interval(each, "joint", "l2"),
        }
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
