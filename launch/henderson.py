"""Henderson's Table 2 and ROC figure on the public DSTC1 data, and his claim of transfer to an unseen system."""

from experiment import DSTC1_FLAGS, DSTC2_FLAGS, Experiment, Row, with_interval

from jaxdst.plots import line_plot
from jaxdst.scoring.scores import Scores

# Each row's flags, then its published accuracy, MRR and L2 on test4.
ROWS = {
    "baseline": (None, 0.5841, 0.7574, 0.5728),
    "default": ([], 0.6922, 0.8207, 0.5331),
    "T=2": (["--window=2"], 0.6679, 0.8044, 0.5405),
    "T=5": (["--window=5"], 0.6875, 0.8191, 0.5164),
    "T=15": (["--window=15"], 0.6718, 0.8107, 0.5352),
    "T=20": (["--window=20"], 0.6817, 0.8190, 0.5174),
    "F1": (["--features=F1"], 0.5495, 0.7364, 0.6838),
    "F2": (["--features=F2"], 0.6585, 0.7954, 0.6631),
    "F3": (["--features=F3"], 0.6823, 0.8134, 0.5525),
    "[]": (["--hidden="], 0.6751, 0.8074, 0.5658),
    "[50]": (["--hidden=50"], 0.6679, 0.8046, 0.5450),
    "[20]": (["--hidden=20"], 0.6656, 0.8060, 0.5394),
    "[50 10]": (["--hidden=50,10"], 0.6645, 0.8045, 0.5404),
    "[20 2]": (["--hidden=20,2"], 0.6543, 0.7952, 0.5514),
    "separate": (["--initialisation=separate"], 0.6907, 0.8206, 0.5472),
    "single": (["--initialisation=single"], 0.6779, 0.8111, 0.5570),
}
FIGURES = {
    "window": ["T=2", "T=5", "T=15", "T=20"],
    "features": ["F1", "F2", "F3"],
    "structure": ["[]", "[50]", "[20]", "[50 10]", "[20 2]"],
    "initialisation": ["separate", "single"],
}


def main() -> None:
    experiment = Experiment(__doc__, [*DSTC1_FLAGS, *DSTC2_FLAGS[:2]], seeds=1, parts=[*ROWS, "transfer"])
    options = experiment.options
    test = experiment.read(options.dstc1_test)
    table: list[Row] = []
    scores = {}
    for name in experiment.wanted(ROWS):
        flags, *published = ROWS[name]
        model = "baseline" if flags is None else experiment.train("dstc1_dnn", [options.dstc1_train], *flags).model
        scores[name] = experiment.score(model, test)
        table.append(row(name, scores[name]) | {"paper, test4": " / ".join(f"{x:.3f}" for x in published)})
    if experiment.wanted(["transfer"]):
        run = experiment.train("dstc2_dnn", [options.train, options.dev], "--initialisation=single")
        table.append(row("single, trained on DSTC2 alone", experiment.score(run.model, test)))
    experiment.publish("henderson", table)
    for figure, names in FIGURES.items():
        shown = [name for name in ("baseline", "default", *names) if name in scores]
        curves = {name: zip(*scores[name].roc_curve("all"), strict=True) for name in shown}
        plot = line_plot(curves, f"ROC by {figure}", "false acceptance", "true acceptance")
        plot.savefig(experiment.out / f"henderson_roc_{figure}.svg")


def row(name: str, scores: Scores) -> dict[str, object]:
    accuracies = {f"accuracy, {part}": with_interval(scores, part, "acc") for part in ("all", "joint")}
    return {"variant": name, **accuracies, "MRR": scores.get("all", "mrr"), "L2": scores.get("all", "l2")}


if __name__ == "__main__":
    main()
