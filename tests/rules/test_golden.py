"""The rule trackers against the track files that the official scripts wrote."""

import gzip
import json

import pytest

from jaxdst.corpora.corpus import read
from jaxdst.corpora.dstc1_values import GROUPS, split_group
from jaxdst.rules import Baseline, Dstc1Baseline, Focus
from jaxdst.scoring.score import score


def paired_turns(golden_file, corpus, tracker):
    sessions = json.loads(gzip.decompress(golden_file.read_bytes()))["sessions"]
    pairs = []
    for session, beliefs in zip(sessions, tracker.track(corpus.dialogs()), strict=True):
        pairs += zip(session["turns"], beliefs, strict=True)
    assert len(pairs) > 3000
    return pairs


def rounded(item):
    """Equal if equal but for the order of additions. The offset keeps short decimals off the rounding boundaries."""
    if isinstance(item, dict):
        return {key: rounded(value) for key, value in item.items()}
    if isinstance(item, list):
        return [rounded(value) for value in item]
    return item if isinstance(item, str) else round(item + 1.234e-10, 9)


@pytest.mark.parametrize(
    ("dataset", "accuracy", "l2"), [("dstc2_dev", 0.6120959, 0.6318690), ("dstc2_test_a", 0.7190320, 0.4563209)]
)
def test_focus_equals_the_released_tracker(reference, dataroots, dataset, accuracy, l2):
    corpus = read(dataset, dataroots)
    tracker = Focus(corpus.ontology)
    for golden, belief in paired_turns(reference / f"golden/dstc2/focus.{dataset}.track.json.gz", corpus, tracker):
        assert rounded(belief.to_dstc()) == rounded(golden)
    scores = score(corpus, tracker.track(corpus.dialogs()))
    assert scores.get("goal.joint", "acc") == pytest.approx(accuracy, abs=1e-7)
    assert scores.get("goal.joint", "l2") == pytest.approx(l2, abs=1e-7)
    rows = (reference / f"golden/dstc2/focus.{dataset}.score.csv").read_text().splitlines()
    for component in ("method", "requested.all"):
        (row,) = [row for row in rows if row.startswith(f"{component}, acc, 2, a,")]
        assert scores.get(component, "acc") == pytest.approx(float(row.split(",")[-1]), abs=1e-7)


def test_baseline_has_the_released_goals(reference, dataroots):
    corpus = read("dstc2_dev", dataroots)
    golden_file = reference / "golden/dstc2/baseline.dstc2_dev.track.json.gz"
    for golden, belief in paired_turns(golden_file, corpus, Baseline(corpus.ontology)):
        ours = belief.to_dstc()
        for key in ("goal-labels", "goal-labels-joint"):
            assert rounded(ours[key]) == rounded(golden[key])


@pytest.mark.parametrize("dataset", ["train3.half1", "train3.half2.available"])
def test_dstc1_baseline_equals_the_released_tracker(reference, dataroots, dataset):
    def hypothesis(slots, p):
        pairs = {name: part for slot, value in slots.items() for name, part in dict(split_group(slot, value)).items()}
        return {"slots": pairs, "score": p}

    corpus = read(dataset, dataroots)
    golden_file = reference / f"golden/dstc1/baseline.{dataset}.track.json.gz"
    for golden, belief in paired_turns(golden_file, corpus, Dstc1Baseline(corpus.ontology)):
        ours = {
            group: {"hyps": [hypothesis({group: value}, p) for value, p in belief.slots.get(group, {}).items()]}
            for group in GROUPS
        }
        ours["joint"] = {"hyps": [hypothesis(*goal) for goal in belief.partitions]}
        assert rounded(ours) == rounded({"joint": {"hyps": []}} | golden)
