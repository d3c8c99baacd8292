"""The stages of training, and what the features that it picks make of acts that it never met."""

import numpy as np
import pytest
from msgspec.structs import replace

from jaxdst.training.train import fit
from tests.samples import Bench, distance, joint_beliefs, random_dialogs, tiny_settings
from tests.training.toy import TRAIN


@pytest.mark.parametrize(
    ("tracker", "lstm_epochs", "expected"),
    [
        ("c", 4, [("cascading", ()), ("cascading", ())]),
        ("sc", 4, [("simple", ()), ("cascading", ())]),
        ("lc", 4, [("cascading", ("lstm",)), ("cascading", ("lstm",)), ("cascading", ())]),
        ("lsc", 4, [("simple", ("lstm",)), ("cascading", ("lstm",)), ("cascading", ())]),
        ("lsc", 0, [("simple", ()), ("cascading", ())]),
    ],
)
def test_a_name_spells_its_stages(tracker, lstm_epochs, expected):
    settings = replace(tiny_settings("lsc", optimizer="lbfgs", lstm_epochs=lstm_epochs), tracker=tracker)
    assert [(stage.gradient, stage.without) for stage in settings.stages()] == expected
    assert [stage.optimizer for stage in settings.stages()] == ["adam"] + ["lbfgs"] * (len(expected) - 1)


def joint_goals(bench, params, dialogs):
    return [joint_beliefs(*turn) for dialog in bench.reports(params, dialogs) for turn in dialog]


def largest_difference(first, second):
    return max(distance(*pair) for pair in zip(first, second, strict=True))


def test_with_a_zero_readout_lsc_is_sc_even_where_its_inputs_overflow():
    lsc, sc, dialogs = Bench(tiny_settings("lsc", inputs=6)), Bench(tiny_settings("sc")), random_dialogs(6, 8)
    params = lsc.params(dtype=np.float64)
    direct = {name: each for name, each in params["user_action"].items() if name != "readout"}
    expected = joint_goals(sc, {name: params[name] for name in sc.params()} | {"user_action": direct}, dialogs)
    assert largest_difference(joint_goals(lsc, params, dialogs), expected) > 1e-3
    params["user_action"]["readout"] *= 0
    assert largest_difference(joint_goals(lsc, params, dialogs), expected) < 1e-10


@pytest.mark.parametrize(("act", "known"), [("ahem()", False), ("thankyou(drink=tea)", False), ("select()", True)])
def test_a_system_act_changes_nothing_unless_training_met_it(act, known):
    bench, dialogs = Bench(tiny_settings("lsc")), random_dialogs(6, 8)
    shifted = [
        replace(dialog, turns=[replace(turn, system=f"{act}|{turn.system}") for turn in dialog.turns])
        for dialog in dialogs
    ]
    plain, with_act = (joint_goals(bench, bench.params(), each) for each in (dialogs, shifted))
    assert (largest_difference(plain, with_act) > 0) == known


def test_the_lstm_stage_starts_from_sc_and_lowers_its_objective():
    # The weights by slot are drawn after the readout, so the two would start from different ones.
    schedule = {"epochs": 1, "iterations": 3, "batch_rows": 2, "dropout": 0.0, "consistency": "act"}
    passes = {"sc": [], "lsc": []}
    sc, lsc = (fit(tiny_settings(name, **schedule), [TRAIN], progress=passes[name].append) for name in passes)
    shared = len(passes["sc"])
    assert [each.loss for each in passes["lsc"][:shared]] == pytest.approx([each.loss for each in passes["sc"]], 1e-3)
    assert lsc.seeds[0].objective < sc.seeds[0].objective
    assert lsc.model.params["user_action"]["readout"].all()
