"""What a program can assume around the library: forks, pickles, and its own global settings."""

import pickle
import sys

import pytest

import jaxdst
from tests.runtime.trackers import DIALOGS, after, every_tracker, tracker_of

PROGRAM = """
import gc, multiprocessing, sys
import jaxdst

CALLS = jaxdst.simulate({"size": ["small", "large"]}, 10)
TURN = jaxdst.Turn("", "inform(size=large)")

def train(): return jaxdst.train(CALLS, "dnn", window=1, hidden=(2,), initialisation="single", epochs=1).model
def load(): return jaxdst.load(sys.argv[1], slots=["size"])
def step(tracker, state=None): return tracker.step(state or tracker.init(), TURN)[1]

def in_a_fork(work):
    def child():
        try:
            work()
            print("works", flush=True)
        except jaxdst.JaxdstError as error:
            print(error, flush=True)

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(120)
    process.kill()
"""


@pytest.fixture
def run(shell, tmp_path):
    tracker_of("dnn").model.save(tmp_path / "model")

    def run(main):
        (tmp_path / "program.py").write_text(f"{PROGRAM}\nif __name__ == '__main__':{main}")
        return shell(sys.executable, tmp_path / "program.py", tmp_path / "model").splitlines()

    return run


def test_a_forked_child_works_if_it_loads_first_and_is_otherwise_told_what_to_do(run):
    before, rules, *others = run("""
    jaxdst.TrainedModel.load(sys.argv[1])
    in_a_fork(lambda: step(load()))
    tracker = load()
    state = tracker.init()
    in_a_fork(lambda: step(jaxdst.load("focus")))
    in_a_fork(lambda: step(tracker))
    in_a_fork(lambda: tracker.set(state, "size", "small"))
    in_a_fork(lambda: tracker.init({"size": "small"}))
    in_a_fork(lambda: list(tracker.track(CALLS)))
    in_a_fork(load)
    in_a_fork(train)
    in_a_fork(jaxdst.pure.load)""")
    assert (before, rules) == ("works", "works")
    assert ["after the fork" in line and '"spawn"' in line for line in others] == [True] * 7


def test_no_call_changes_gc_or_the_config_of_jax_and_a_fork_after_training_is_refused(run):
    *kept, forked = run("""
    import jax, os
    def settings(): return gc.isenabled(), gc.get_threshold(), gc.get_freeze_count(), dict(jax.config.values)
    before = settings()
    gc.disable = gc.enable = gc.freeze = gc.set_threshold = jax.config.update = None
    model = train()
    print(settings() == before, flush=True)
    in_a_fork(lambda: step(jaxdst.load(model)))
    jaxdst.score(CALLS, jaxdst.track(CALLS, model))
    step(load())
    assert settings() == before""")
    assert kept == ["True"]
    assert "after the fork" in forked


def test_a_spawned_worker_takes_a_tracker_and_a_state(run):
    assert run("""
    tracker = load()
    state, _ = tracker.step(tracker.init({"size": "small"}), TURN)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.apply(step, (tracker, state)) == step(tracker, state))""") == ["True"]


@every_tracker
def test_results_states_and_trackers_pickle(kind):
    tracker = tracker_of(kind)
    results = [*after(tracker, DIALOGS[0].turns, tracker.init({"size": "large"})), list(tracker.track(DIALOGS))]
    assert pickle.loads(pickle.dumps(results)) == results
    assert pickle.loads(pickle.dumps(tracker))._owner == results[0].owner


def test_a_model_pickles():
    model = jaxdst.TrainedModel.load("bundled")
    assert pickle.loads(pickle.dumps(model)).checksum == model.checksum
