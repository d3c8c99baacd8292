"""What each reading of Lee and Kim's text is worth: one change at a time, trained on train and scored on dev."""

from experiment import DSTC2_FLAGS, Experiment, Row

import jaxdst

LBFGS = ["--optimizer=lbfgs", "--iterations=34"]
PLAIN = ["--consistency=act", "--nonames", "--prior=counts", "--nounheard", "--log_loss=0", "--dropout=0"]
# Readings that do not involve the LSTM are compared on `sc`, which trains faster.
READINGS = {
    "sc": ("sc", []),
    "no unheard mass": ("sc", ["--nounheard"]),
    "whole-act consistency only": ("sc", ["--consistency=act"]),
    "L-BFGS": ("sc", LBFGS),
    "as near to the paper as flags go": ("sc", [*PLAIN, "--regularisation=0", *LBFGS]),
    "lsc": ("lsc", []),
    "the LSTM from the start": ("lsc", ["--lstm_epochs=0"]),
    "pruned histories lose their mass": ("lsc", ["--pruned_histories=dropped", "--lstm_epochs=0"]),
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
