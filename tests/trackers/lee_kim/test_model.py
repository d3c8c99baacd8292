"""The generative tracker's scan, in float64, against a plain reference and against exact inference."""

from collections import Counter

import numpy as np
import pytest

from jaxdst.dialog.ontology import Ontology
from tests.samples import (
    CAFE,
    READINGS,
    Bench,
    distance,
    joint_beliefs,
    random_dialogs,
    slot_beliefs,
    tiny_settings,
)
from tests.trackers.lee_kim.reference import Components, Filter, exact_posteriors

PRECISION = 1e-10
MANY_VALUES = Ontology({"drink": CAFE.informable["drink"], "size": ["small", "large"]}, CAFE.requestable)


def marginals(joint, slots):
    found = Counter()
    for goal, p in joint.items():
        for slot in slots:
            found[slot, dict(goal).get(slot)] += p
    return found


@pytest.mark.parametrize(
    ("tracker", "reading", "limits"),
    [
        ("lsc", "tuned", {"candidates", "workspace", "partitions", "histories"}),
        ("lsc", "literal", {"candidates", "workspace", "partitions", "histories"}),
        ("sc", "tuned", {"candidates", "workspace", "partitions"}),
    ],
)
def test_the_scan_agrees_with_the_plain_reference_where_every_limit_binds(tracker, reading, limits):
    bench = Bench(tiny_settings(tracker, partitions=10, **READINGS[reading]))
    params, bound = bench.params(dtype=np.float64), Counter()
    dialogs = random_dialogs(8, 24) + random_dialogs(12, 24, ontology=MANY_VALUES)
    for dialog, reports in zip(dialogs, bench.reports(params, dialogs), strict=True):
        reference = Filter(Components(bench.settings, bench.vocabulary, params, CAFE.slots))
        for turn, (report, names) in zip(dialog.turns, reports, strict=True):
            expected = reference.step(turn)
            if reference.tied:
                assert reading == "literal", "only dropped histories leave partitions with the same mass"
                break
            assert distance(joint_beliefs(report, names), expected) < PRECISION
            assert distance(slot_beliefs(report, names), marginals(expected, CAFE.slots)) < PRECISION
            for slot, row in names.slot_rows.items():
                assert report.unheard[row] == pytest.approx(reference.odds[slot] * report.unsaid[row], abs=PRECISION)
            assert report.joint.sum() == pytest.approx(1.0, abs=PRECISION)
        bound += reference.limits
    assert {limit for limit, count in bound.items() if count >= 5} == limits


@pytest.mark.parametrize(
    ("tracker", "slots", "turns", "depth", "sizes"),
    [
        ("sc", "abc", 20, 4, {"partitions": 64, "prior": "counts"}),
        (
            "lsc",
            "ab",
            3,
            2,
            {"partitions": 16, "histories": 400, "inputs": 10, "pruned_histories": "dropped"},
        ),
    ],
)
def test_with_room_for_everything_the_scan_is_exact(tracker, slots, turns, depth, sizes):
    ontology = Ontology(dict.fromkeys(slots, ("x", "y")), ["price"])
    bench = Bench(tiny_settings(tracker, **sizes), ontology)
    params, dialogs = bench.params(dtype=np.float64), random_dialogs(6, turns, ontology=ontology, depth=depth)
    components, most_goals = Components(bench.settings, bench.vocabulary, params, ontology.slots), 0
    for dialog, reports in zip(dialogs, bench.reports(params, dialogs), strict=True):
        for expected, (report, names) in zip(exact_posteriors(components, dialog.turns), reports, strict=True):
            assert distance(joint_beliefs(report, names), expected) < PRECISION
            most_goals = max(most_goals, len(expected))
    assert most_goals > sizes["partitions"] / 2
