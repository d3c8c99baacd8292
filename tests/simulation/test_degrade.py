from statistics import mean

from msgspec.structs import replace

from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog, Label, Turn
from jaxdst.simulation import EXAMPLE_ONTOLOGY, Noise, simulate
from jaxdst.simulation.degrade import miscalibrated, misheard, one_best

UNSORTED = [("inform(to=oslo)", 0.25), ("inform(to=bern)", 0.4), ("inform(to=oslo)", 0.25)]
CALL = Dialog(
    "call",
    [Turn("request(to)", UNSORTED, [("burn", 0.3), ("oslo", 0.6)], restart=True), Turn("repeat()")],
    [Label({"to": ("oslo",)}), None],
)


def test_one_best_adds_up_repeats_and_keeps_the_rest():
    first = Turn("request(to)", [("inform(to=oslo)", 0.5)], [("oslo", 0.6)], restart=True)
    assert one_best(CALL) == replace(CALL, turns=[first, Turn("repeat()")])
    assert one_best(CALL, certain=True).turns[0].user == (("inform(to=oslo)", 1.0),)


def test_miscalibration_is_seeded_and_independent_of_the_asr_lists():
    assert miscalibrated(CALL, 1) == miscalibrated(CALL, 1) != miscalibrated(CALL, 2)
    spoken, silent = (miscalibrated(next(simulate(EXAMPLE_ONTOLOGY, 1, asr=asr))) for asr in (True, False))
    assert [turn.user for turn in spoken.turns] == [turn.user for turn in silent.turns]


def test_miscalibration_keeps_the_ranking_and_errs_both_ways():
    shifts = []
    for dialog in simulate(EXAMPLE_ONTOLOGY, 100):
        worse = miscalibrated(dialog)
        assert worse.labels == dialog.labels
        turns = list(zip(dialog.turns, worse.turns, strict=True))
        for old, new in turns:
            scores = [dict(new.user)[text] for text, _ in sorted(old.user, key=lambda entry: (-entry[1], entry[0]))]
            assert scores == sorted(scores, reverse=True)
            assert sum(scores) <= 1 + 1e-9
        shifts.append(mean(new.user[0][1] - old.user[0][1] for old, new in turns))
    assert sum(shift > 0.03 for shift in shifts) > 20
    assert sum(shift < -0.1 for shift in shifts) > 20


def test_a_perfect_recogniser_mishears_nothing():
    ontology = Ontology({"to": ["oslo", "bern"]})
    assert misheard(CALL, ontology, Noise(error_rate=0.0)).turns[0].user == (("inform(to=bern)", 1.0),)


def test_mishearing_is_seeded_and_changes_only_the_hypotheses():
    clean = list(simulate(EXAMPLE_ONTOLOGY, 60, noise=Noise(error_rate=0.0)))
    noisy = [misheard(dialog, EXAMPLE_ONTOLOGY, Noise(error_rate=0.3)) for dialog in clean]
    assert noisy[0] == misheard(clean[0], EXAMPLE_ONTOLOGY, Noise(error_rate=0.3))
    assert [dialog.labels for dialog in noisy] == [dialog.labels for dialog in clean]
    pairs = [pair for both in zip(clean, noisy, strict=True) for pair in zip(*(d.turns for d in both), strict=True)]
    assert all(old.system == new.system for old, new in pairs)
    assert 0.15 < mean(old.user[0][0] != new.user[0][0] for old, new in pairs) < 0.6
