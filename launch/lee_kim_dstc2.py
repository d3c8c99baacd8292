"""Lee and Kim's Table 5: the four variants, trained on train and dev, and the paper's claims.

Of each tracker's seeds, only the one with the lowest training objective is scored.
"""

from pathlib import Path

from experiment import DSTC2_FLAGS, Experiment, Row, gain, with_interval
from msgspec.structs import replace

import jaxdst
from jaxdst.commands.flags import Flag
from jaxdst.scoring.scores import Scores

LSC_SEEDS = Flag("lsc_seeds", "integer", "Seeds for lsc.", 100)
STATS = ("acc", "l2", "avgp", "mrr", "roc.v1_eer", "roc.v1_ca05")
# On the whole test set. The paper prints its two ROC rows the wrong way round.
PUBLISHED = {
    "focus": (0.719, 0.464, 0.678, 0.779, 0.256, 0.332),
    "c": (0.703, 0.465, 0.587, 0.756, 0.245, 0.327),
    "sc": (0.728, 0.408, 0.662, 0.783, 0.251, 0.352),
    "lc": (0.710, 0.441, 0.605, 0.780, 0.236, 0.346),
    "lsc": (0.741, 0.394, 0.677, 0.809, 0.285, 0.331),
}
OTHERS = ("dnn", "dynamic", "dynamic_asr")
CLAIMS = {
    "the simple gradient helps, without the LSTM": ("sc", "c"),
    "the simple gradient helps, with the LSTM": ("lsc", "lc"),
    "the LSTM helps, without the simple gradient": ("lc", "c"),
    "the LSTM helps, with the simple gradient": ("lsc", "sc"),
}


def main() -> None:
    experiment = Experiment(__doc__, [*DSTC2_FLAGS, LSC_SEEDS], seeds=8, parts=[*PUBLISHED, *OTHERS])
    options = experiment.options
    test = experiment.read(options.test)
    table: list[Row] = []
    scores = {}
    for name in experiment.wanted([*PUBLISHED, *OTHERS]):
        seeds = options.lsc_seeds if name == "lsc" else options.seeds
        run = None
        if name != "focus":
            run = experiment.train(f"dstc2_{name}", [options.train, options.dev], seeds=seeds)
        scores[name] = experiment.score(run.model if run else name, test)
        cost = {"seeds": len(run.seeds), "CPU seconds": round(run.cpu_seconds)} if run else {}
        table.append({"tracker": name, "source": f"ours, {test.name}", **figures(scores[name]), **cost})
        if run and name == "lsc":
            plain = experiment.score(without_unheard(run.model), test)
            table.append({"tracker": name, "source": "ours, with unheard taken for unsaid", **figures(plain)})
        if name in PUBLISHED:
            published = dict(zip(STATS, PUBLISHED[name], strict=True))
            table.append({"tracker": name, "source": "paper, dstc2_test", **published})
    experiment.publish("lee_kim_dstc2", table)
    claims = [
        {"claim": claim, "compares": f"{new} - {old}"}
        | {stat: gain(scores[new], scores[old], "joint", stat) for stat in STATS[:2]}
        for claim, (new, old) in CLAIMS.items()
        if new in scores and old in scores
    ]
    experiment.publish("lee_kim_dstc2_claims", claims)


def figures(scores: Scores) -> Row:
    return {
        stat: with_interval(scores, "joint", stat) if stat in STATS[:2] else scores.get("joint", stat) for stat in STATS
    }


def without_unheard(path: Path) -> Path:
    """The same partitions with the same masses, scored as a joint list in which an open slot is unsaid."""
    model, plain = jaxdst.TrainedModel.load(path), path.with_name("without_unheard.safetensors")
    params = {name: group for name, group in model.params.items() if name != "unheard"}
    jaxdst.TrainedModel(replace(model.settings, unheard=False), model.vocabulary, params).save(plain)
    return plain


if __name__ == "__main__":
    main()
