"""What each part of the dynamic tracker is worth: one network without it, trained on train and scored on dev."""

from experiment import DSTC1_FLAGS, DSTC2_FLAGS, Experiment, Row, gain

from jaxdst.training.preparation import hold_out

SLU, ASR = "dstc2_dynamic", "dstc2_dynamic_asr"
ABLATIONS = {
    "whole SLU model": (SLU, []),
    "no goal transition": (SLU, ["--without=transition"]),
    "no recurrent memory": (SLU, ["--without=memory"]),
    "no unheard partition": (SLU, ["--without=unheard"]),
    "blind to the system's values": (SLU, ["--without=system_values"]),
    "no names": (SLU, ["--nonames"]),
    "no weight decay or dropout": (SLU, ["--weight_decay=0", "--dropout=0"]),
    "simple gradient": (SLU, ["--gradient=simple"]),
    "whole ASR model": (ASR, []),
    "no learned cues": (ASR, ["--without=cues"]),
    "no string matches": (ASR, ["--without=matches"]),
    "no word weights": (ASR, ["--without=words"]),
}


ON_DSTC1 = ("no goal transition", "no recurrent memory", "blind to the system's values")


def main() -> None:
    experiment = Experiment(__doc__, [*DSTC2_FLAGS[:2], DSTC1_FLAGS[0]], seeds=1, parts=[*ABLATIONS, "dstc1"])
    train, dev = [experiment.options.train], experiment.read(experiment.options.dev)
    table: list[Row] = []
    for name in experiment.wanted(ABLATIONS):
        flagfile, flags = ABLATIONS[name]
        whole, scores = (experiment.score(experiment.train(flagfile, train, *each).model, dev) for each in ([], flags))
        row: dict[str, object] = {"model": name, "flags": " ".join(flags)}
        for title, stat in (("joint accuracy", "acc"), ("joint L2", "l2")):
            row[title] = gain(scores, whole, "joint", stat) if flags else scores.get("joint", stat)
        table.append(row | {"requested": scores.get("requested.all", "acc"), "method": scores.get("method", "acc")})
    experiment.publish("dynamic_ablation", table)
    if experiment.wanted(["dstc1"]):
        experiment.publish("dynamic_ablation_dstc1", on_dstc1(experiment))


def on_dstc1(experiment: Experiment) -> list[Row]:
    """The parts that DSTC2 has little use for, on the held-out fifth of DSTC1's training set."""
    dataset = experiment.options.dstc1_train
    _, dev = hold_out(experiment.read(dataset))
    whole, *others = (
        experiment.score(experiment.train("dstc1_dynamic", [dataset], "--hold_out", *flags).model, dev)
        for flags in ([], *(ABLATIONS[name][1] for name in ON_DSTC1))
    )
    parts = {"all slots": "all", "joint": "joint"}
    return [
        {"model": "whole"} | {title: whole.get(part, "acc") for title, part in parts.items()},
        *(
            {"model": name} | {title: gain(scores, whole, part, "acc") for title, part in parts.items()}
            for name, scores in zip(ON_DSTC1, others, strict=True)
        ),
    ]


if __name__ == "__main__":
    main()
