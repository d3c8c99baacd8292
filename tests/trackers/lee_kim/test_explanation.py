"""A state's partitions and histories, as text."""

from jaxdst.dialog.turns import Turn
from jaxdst.runtime.tracker import LearnedTracker
from tests.samples import CAFE, Bench, tiny_settings


def test_each_history_says_what_made_it():
    tracker = LearnedTracker(Bench(tiny_settings("lsc", histories=3)).trained(0), CAFE)
    assert tracker.explain(tracker.init())[1:] == ["1.000  1.000  0.000  0.000  (the root)"]
    state, belief = tracker.step(tracker.init(), Turn("request(drink)", [("inform(drink=tea)", 0.7)]))
    lines = tracker.explain(state)
    totals = {line.split()[-1]: line.split()[0] for line in lines[1:-3]}
    assert totals["drink=tea"] == f"{belief.slots['drink']['tea']:.3f}"
    assert {line.partition("the last turn's h0, then ")[2] for line in lines[-3:]} == {
        "hypothesis 1, in partitions that fit the user's act",
        "hypothesis 1, in partitions that fit neither act",
        "the off-list act, in partitions that fit the user's act",
    }
