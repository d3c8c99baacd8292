"""Lee and Kim's Table 4, on the DSTC1 data that is public; then accuracy and time against P and M.

The weights do not depend on P or M, so the second table runs the one `lsc` model with each.
"""

import time

from experiment import DSTC1_FLAGS, Experiment, Row, with_interval
from msgspec.structs import replace

import jaxdst
from jaxdst.runtime.tracker import LearnedTracker

STATS = ("avgp", "l2", "mrr", "roc.v1_eer", "roc.v1_ca05")
# Accuracy on test3, the set nearest to train3. The paper's figures are not on the official scorer's scale.
PUBLISHED = {"baseline": 0.789, "c": 0.819, "sc": 0.891, "lc": 0.823, "lsc": 0.898}
CAPACITIES = [(3, 3), (5, 3), (10, 3), (20, 3), (40, 3), (10, 1), (10, 6)]


def main() -> None:
    experiment = Experiment(__doc__, DSTC1_FLAGS, seeds=8, parts=[*PUBLISHED, "capacity"])
    options = experiment.options
    test = experiment.read(options.dstc1_test)
    table: list[Row] = []
    for name in experiment.wanted(PUBLISHED):
        model = name if name == "baseline" else experiment.train(f"dstc1_{name}", [options.dstc1_train]).model
        scores = experiment.score(model, test)
        accuracies = {f"accuracy, {part}": with_interval(scores, part, "acc") for part in ("all", "joint")}
        others = {stat: scores.get("all", stat) for stat in STATS}
        table.append({"tracker": name, **accuracies, **others, "paper's accuracy, test3": PUBLISHED[name]})
    experiment.publish("lee_kim_dstc1", table)
    if experiment.wanted(["capacity"]):
        trained = jaxdst.TrainedModel.load(experiment.train("dstc1_lsc", [options.dstc1_train]).model)
        experiment.publish("lee_kim_capacity", [capacity_row(trained, test, *capacity) for capacity in CAPACITIES])


def capacity_row(trained: jaxdst.TrainedModel, test: jaxdst.Corpus, partitions: int, histories: int) -> Row:
    settings = replace(trained.settings, partitions=partitions, histories=histories)
    tracker = LearnedTracker(jaxdst.TrainedModel(settings, trained.vocabulary, trained.params))
    dialogs = list(test.dialogs())
    scores = jaxdst.score(test, tracker.track(dialogs))
    started = time.process_time()
    turns = sum(map(len, tracker.track(dialogs)))
    microseconds = round((time.process_time() - started) / turns * 1e6)
    accuracies = {f"accuracy, {part}": scores.get(part, "acc") for part in ("all", "joint")}
    return {"P": partitions, "M": histories, **accuracies, "CPU µs a turn, in batches": microseconds}


if __name__ == "__main__":
    main()
