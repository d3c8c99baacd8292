"""The jobs that go through the library. `python jobs.py NAME JSON` runs one, and prints what it measured as JSON."""

import gc
import json
import statistics
import sys
import time
from collections.abc import Callable
from itertools import islice, pairwise
from typing import Any

import jaxdst

Figures = dict[str, float]


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def forget_act_strings() -> None:
    """Empties the caches of act strings, so that a second pass over a corpus has no head start."""
    for name, module in list(sys.modules.items()):
        if name.startswith(("jaxdst.dialog", "jaxdst.features", "jaxdst.trackers", "jaxdst.rules")):
            for function in vars(module).values():
                if hasattr(function, "cache_clear"):
                    function.cache_clear()


def tracking(model: str, dataset: str, root: str | None = None, repeats: int = 5) -> Figures:
    """Parsed dialogs in batches, then one `step` at a time. No compilation cache is in use."""
    corpus = jaxdst.read(dataset, root or ())
    began = time.perf_counter()
    tracker = jaxdst.load(model, corpus.ontology)
    load = time.perf_counter() - began
    dialogs = list(corpus.dialogs(asr=tracker.uses_asr))
    first = timed(lambda: list(tracker.track(dialogs)))

    def in_batches(use: Callable[[Any], object], new_strings: bool) -> float:
        times = []
        for _ in range(repeats):
            if new_strings:
                forget_act_strings()
                for dialog in dialogs:  # Parsing belongs to reading.
                    for turn in dialog.turns:
                        jaxdst.Turn(turn.system, turn.user)
            gc.collect()
            times.append(timed(lambda: [use(beliefs) for beliefs in tracker.track(dialogs)]))
        return statistics.median(times)

    batch = {
        "batch": in_batches(len, True),
        "batch_warm": in_batches(len, False),
        "batch_named": in_batches(list, True),
    }
    steps = []
    for dialog in dialogs:
        state = tracker.init()
        for turn in dialog.turns:
            began = time.perf_counter()
            state, _ = tracker.step(state, turn)
            steps.append(time.perf_counter() - began)
    steps.sort()
    live = {"steps": sum(steps), "median": steps[len(steps) // 2], "p99": steps[len(steps) * 99 // 100]}
    return {"turns": len(steps), "load": load, "compile_batch": max(0.0, first - batch["batch"]), **batch, **live}


def training(dataset: str, tracker: str, model: str, root: str | None = None, **settings: Any) -> Figures:
    """The median pass is the steady state. The rest of the time went on reading, encoding and compiling."""
    began, stamps = time.perf_counter(), []
    result = jaxdst.train(
        jaxdst.read(dataset, root or ()), tracker, progress=lambda _: stamps.append(time.perf_counter()), **settings
    )
    seconds = time.perf_counter() - began
    result.model.save(model)
    one_pass = statistics.median(later - earlier for earlier, later in pairwise(stamps))
    return {"seconds": seconds, "passes": len(stamps), "pass": one_pass, "set_up": seconds - one_pass * len(stamps)}


def scoring(dataset: str, trackfile: str, page: str, root: str | None = None) -> Figures:
    corpus = jaxdst.read(dataset, root or ())
    return {
        "score": timed(lambda: list(jaxdst.score(corpus, trackfile).rows())),
        "report": timed(lambda: jaxdst.report(page, corpus, [trackfile])),
    }


def gradient(root: str, tracker: str, seeds: int = 1, forward: bool = False, **chosen: int) -> Figures:
    """Microseconds per seed and turn of a cascading gradient, and of a forward pass, on one device."""
    import jax
    import numpy as np

    from jaxdst.filtering.scan import filter_batch, total_loss
    from jaxdst.trackers.registry import make_settings, spec_of
    from jaxdst.training.objective import Objective
    from jaxdst.training.preparation import prepare

    whole, settings = jaxdst.read("dstc2_train", root), make_settings(tracker, **chosen)
    vocabulary, examples, _ = prepare(
        settings, [jaxdst.Corpus.of(islice(whole.dialogs(labels=True), 520), whole.ontology)]
    )
    objective = Objective(spec_of(tracker).model(settings, vocabulary), examples, 0.0, seeds)
    group, batches = objective.group, list(examples.batches(examples.plan))
    numbers = group.scatter(np.arange(group.size, dtype=np.int32))
    weights = group.scatter(objective.to_weights(group.gather(objective.init_params(numbers, ()))))

    for_each_seed = [group.scatter(np.stack([batch] * group.size)) for batch in batches]

    def cost(work: Callable[[], object]) -> float:
        work()
        return min(timed(work) for _ in range(3)) / group.size / sum(examples.lengths) * 1e6

    def loss(own: Any, batch: Any) -> Any:
        turns, labels = examples.unpack(batch)
        return total_loss(objective.model, filter_batch(objective.model, objective.to_params(own), turns), labels)

    gradient = objective.gradient(objective.model.settings.stages()[-1])

    def gradients() -> None:
        jax.block_until_ready([gradient((weights, numbers, batch), (False, 0)) for batch in for_each_seed])

    compiled = group.map(loss)

    def losses() -> None:
        jax.block_until_ready([compiled(weights, batch) for batch in batches])

    return {"gradient": cost(gradients), "forward": cost(losses) if forward else 0.0}


if __name__ == "__main__":
    jobs: dict[str, Callable[..., object]] = {job.__name__: job for job in (tracking, training, scoring, gradient)}
    print(json.dumps(jobs[sys.argv[1]](**json.loads(sys.argv[2]))))
