"""Lee and Kim's Table 5: the four variants, trained on train and dev, their spread over seeds, and two claims."""

from statistics import mean

from experiment import DSTC2_FLAGS, Experiment, Row, gain, with_interval

STATS = ("acc", "l2", "avgp", "mrr", "roc.v1_eer", "roc.v1_ca05")
# On the whole test set. The paper prints its two ROC rows the wrong way round.
PUBLISHED = {
    "focus": (0.719, 0.464, 0.678, 0.779, 0.256, 0.332),
    "c": (0.703, 0.465, 0.587, 0.756, 0.245, 0.327),
    "sc": (0.728, 0.408, 0.662, 0.783, 0.251, 0.352),
    "lc": (0.710, 0.441, 0.605, 0.780, 0.236, 0.346),
    "lsc": (0.741, 0.394, 0.677, 0.809, 0.285, 0.331),
}
CLAIMS = {
    "the simple gradient helps, without the LSTM": ("sc", "c"),
    "the simple gradient helps, with the LSTM": ("lsc", "lc"),
    "the LSTM helps, without the simple gradient": ("lc", "c"),
    "the LSTM helps, with the simple gradient": ("lsc", "sc"),
}


def main() -> None:
    experiment = Experiment(__doc__, DSTC2_FLAGS, seeds=8, parts=[*PUBLISHED, "dnn"])
    options = experiment.options
    test = experiment.read(options.test)
    table: list[Row] = []
    spread: list[Row] = []
    scores = {}
    for name in experiment.wanted([*PUBLISHED, "dnn"]):
        run = None if name == "focus" else experiment.train(f"dstc2_{name}", [options.train, options.dev])
        scores[name] = experiment.score(run.model if run else name, test)
        ours = {
            stat: with_interval(scores[name], "joint", stat) if stat in STATS[:2] else scores[name].get("joint", stat)
            for stat in STATS
        }
        table.append({"tracker": name, "source": f"ours, {test.name}", **ours})
        if name in PUBLISHED:
            table.append(
                {"tracker": name, "source": "paper, dstc2_test", **dict(zip(STATS, PUBLISHED[name], strict=True))}
            )
        if run:
            by_seed = [experiment.score(seed, test) for seed in run.seeds]
            figures = {stat: [each.get("joint", stat) for each in by_seed] for stat in STATS[:2]}
            ranges = {
                f"{stat}: mean (range)": f"{mean(x):.3f} ({min(x):.3f} to {max(x):.3f})" for stat, x in figures.items()
            }
            spread.append({"tracker": name, "seeds": len(by_seed), **ranges, "CPU seconds": round(run.cpu_seconds)})
    experiment.publish("lee_kim_dstc2", table)
    experiment.publish("lee_kim_dstc2_seeds", spread)
    claims = [
        {"claim": claim, "compares": f"{new} - {old}"}
        | {stat: gain(scores[new], scores[old], "joint", stat) for stat in STATS[:2]}
        for claim, (new, old) in CLAIMS.items()
        if new in scores and old in scores
    ]
    experiment.publish("lee_kim_dstc2_claims", claims)


if __name__ == "__main__":
    main()
