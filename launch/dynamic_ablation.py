"""What each part of the dynamic tracker is worth: an ensemble without it, trained on train and scored on dev."""

import ablated_components  # noqa: F401  (it registers them)
from experiment import DSTC2_FLAGS, Experiment, Row, gain

SLU, ASR = "dstc2_dynamic", "dstc2_dynamic_asr"
ABLATIONS = {
    "whole SLU model": (SLU, []),
    "no goal transition": (SLU, ["--components=goal_network=fixed-goal"]),
    "no recurrent memory": (SLU, ["--components=goal_network=forgetful"]),
    "no unheard partition": (SLU, ["--tracker=dynamic-always-heard"]),
    "blind to the system's values": (SLU, ["--components=goal_network=blind-to-system-values"]),
    "no names": (SLU, ["--nonames"]),
    "no weight decay or dropout": (SLU, ["--weight_decay=0", "--dropout=0"]),
    "simple gradient": (SLU, ["--gradient=simple"]),
    "whole ASR model": (ASR, []),
    "no n-gram regressions": (ASR, ["--tracker=dynamic-matches-only"]),
    "no string matches": (ASR, ["--components=matcher=no-matches"]),
}


def main() -> None:
    experiment = Experiment(__doc__, DSTC2_FLAGS[:2], seeds=4, parts=ABLATIONS)
    train, dev = [experiment.options.train], experiment.read(experiment.options.dev)
    table: list[Row] = []
    for name in experiment.wanted(ABLATIONS):
        flagfile, flags = ABLATIONS[name]
        whole, scores = (
            experiment.score(experiment.train(flagfile, train, "--ensemble", *each).model, dev) for each in ([], flags)
        )
        row: dict[str, object] = {"model": name, "flags": " ".join(flags)}
        for title, stat in (("joint accuracy", "acc"), ("joint L2", "l2")):
            row[title] = gain(scores, whole, "joint", stat) if flags else scores.get("joint", stat)
        table.append(row | {"requested": scores.get("requested.all", "acc"), "method": scores.get("method", "acc")})
    experiment.publish("dynamic_ablation", table)


if __name__ == "__main__":
    main()
