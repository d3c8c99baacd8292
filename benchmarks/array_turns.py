"""Turns a second of `ArrayTracker.step` under `jit` and `vmap`. Arguments: `bundled`, or trackers' names."""

import sys
import time

import jax
import numpy as np

from jaxdst import Ontology, TrainedModel, pure, simulate

CONVERSATIONS, HYPOTHESES, REPEATS = 4096, 3, 5
SIZES = {"area": 5, "food": 91, "name": 113, "pricerange": 3}
ONTOLOGY = Ontology({slot: [f"value {n}" for n in range(size)] for slot, size in SIZES.items()}, list("abcdefgh"))


def random_acts(random: np.random.Generator, forms: int, *shape: int) -> pure.ArrayAct:
    slots = random.integers(len(SIZES), size=shape)
    values = random.integers(np.array(list(SIZES.values()))[slots][..., None], size=(*shape, 2))
    return pure.ArrayAct(random.integers(forms, size=shape), slots, values)


def untrained(tracker: str) -> TrainedModel:
    corpus = simulate(ONTOLOGY, 100)
    model, encode = pure.build(corpus, tracker)
    turn = jax.tree.map(lambda array: array[0, 0], encode(corpus)[0])
    return pure.trained(model, jax.jit(model.init_params)(jax.random.key(0), turn))


def measure(name: str) -> None:
    model = name if name == "bundled" else untrained(name)
    random, began = np.random.default_rng(0), time.process_time()
    tracker = pure.ArrayTracker(ONTOLOGY, model)
    built = time.process_time() - began
    turns = [
        pure.ArrayTurn(
            random_acts(random, len(tracker.system_acts), CONVERSATIONS),
            random_acts(random, len(tracker.user_acts), CONVERSATIONS, HYPOTHESES),
            random.random((CONVERSATIONS, HYPOTHESES)) / HYPOTHESES,
            np.zeros(CONVERSATIONS, bool),
        )
        for _ in range(REPEATS + 1)
    ]
    step = jax.jit(jax.vmap(tracker.step))
    states, _ = jax.block_until_ready(step(jax.vmap(tracker.init, axis_size=CONVERSATIONS)(), turns.pop()))
    began = time.process_time()
    for turn in turns:
        states, _ = jax.block_until_ready(step(states, turn))
    pace = REPEATS * CONVERSATIONS / (time.process_time() - began)
    print(f"{name}: on_device={tracker.on_device}, built in {built:.1f} CPU s, {pace:,.0f} turns a CPU second")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["bundled", "dnn", "lsc"]:
        measure(name)
