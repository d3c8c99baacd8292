"""What each reading of Lee and Kim's text is worth: one change at a time, trained on train and scored on dev."""

from experiment import DSTC2_FLAGS, Experiment, Row

import jaxdst

LITERAL = ["--consistency=act", "--nonames", "--prior=counts", "--offlist=bias", "--reward=contains"]
# Readings that do not involve the LSTM are compared on `sc`, which trains several times faster.
READINGS = {
    "sc": ("sc", []),
    "whole-act consistency only": ("sc", ["--consistency=act"]),
    "act types without slots": ("sc", ["--nonames"]),
    "one learned prior per slot": ("sc", ["--prior=slot"]),
    "prior from counts": ("sc", ["--prior=counts"]),
    "off-list act has only a bias": ("sc", ["--offlist=bias"]),
    "loss rewards any partition that holds the goal": ("sc", ["--reward=contains"]),
    "no regularisation": ("sc", ["--regularisation=0"]),
    "wide initialisation": ("sc", ["--init_scale=1"]),
    "Adam for the cascading stage": ("sc", ["--optimizer=adam", "--iterations=12"]),
    "literal": ("sc", [*LITERAL, "--regularisation=0"]),
    "lsc": ("lsc", []),
    "pruned histories lose their mass": ("lsc", ["--pruned_histories=dropped"]),
}


def main() -> None:
    experiment = Experiment(__doc__, DSTC2_FLAGS[:2], seeds=1, parts=READINGS)
    dev = experiment.read(experiment.options.dev)
    table: list[Row] = []
    for name in experiment.wanted(READINGS):
        tracker, flags = READINGS[name]
        model = experiment.train(f"dstc2_{tracker}", [experiment.options.train], *flags).model
        scores = experiment.score(model, dev)
        figures = {"accuracy": scores.get("joint", "acc"), "L2": scores.get("joint", "l2")}
        parameters = jaxdst.TrainedModel.load(model).parameter_count
        table.append(
            {"reading": name, "tracker": tracker, "flags": " ".join(flags), **figures, "parameters": parameters}
        )
    experiment.publish("lee_kim_readings", table)


if __name__ == "__main__":
    main()
