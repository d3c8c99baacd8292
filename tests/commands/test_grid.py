"""A grid trains each combination once, and never mixes runs."""

import json
from pathlib import Path

import pytest

import jaxdst
from jaxdst.api import grids
from jaxdst.commands.grid import varied


@pytest.fixture
def flags(command, pizza):
    jaxdst.write_plain("dev.jsonl", jaxdst.simulate(jaxdst.read(pizza).ontology, 8, seed=3))
    return ["grid", f"--dataset={pizza}", "--dev_dataset=dev.jsonl", "--folder=runs", "--tracker=dnn", "--window=2"]


def test_an_interrupted_grid_resumes_and_ends_in_the_table_of_its_seeds(command, refusal, flags, pizza, monkeypatch):
    flags += ["--vary=learning_rate=0.01,0.1", "--vary=epochs=1", "--seeds=2", "--records"]
    names, trained = ["learning_rate=0.01,epochs=1", "learning_rate=0.1,epochs=1"], []

    def train(*datasets, **options):
        trained.append(options["learning_rate"])
        if len(trained) == 2:
            raise KeyboardInterrupt
        return jaxdst.train(*datasets, **options)

    monkeypatch.setattr(grids, "train", train)
    with pytest.raises(KeyboardInterrupt):
        command(*flags)
    status, table, _ = command(*flags)
    assert (status, trained) == (0, [0.01, 0.1, 0.1])

    vary, shared = {"learning_rate": [0.01, 0.1], "epochs": [1]}, {"tracker": "dnn", "window": 2, "seeds": 2}
    result = jaxdst.grid(pizza, vary, dev="dev.jsonl", folder="runs", records=True, **shared)
    assert len(trained) == 3
    assert result.models == {name: [Path("runs", name, f"seed{n}.safetensors") for n in (0, 1)] for name in names}
    assert table.startswith(jaxdst.comparison_table(result.comparison))
    assert jaxdst.TrainedModel.load(result.models[names[1]][1]).settings.learning_rate == 0.1
    last = json.loads(Path("runs", names[1], "records.jsonl").read_text().splitlines()[-1])
    joint_l2 = result.comparison.groups[names[1]][1].featured["joint_l2"]
    assert last["dev_scores"]["dev"]["joint_l2"] == pytest.approx(joint_l2, abs=1e-5)

    assert "trained with other batch_rows" in refusal(*flags, "--batch_rows=3")
    jaxdst.write_plain("dev.jsonl", jaxdst.simulate(jaxdst.read(pizza).ontology, 8, seed=4))
    assert "trained with other dev data" in refusal(*flags)


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ("learning_rate=0.1,-1", "bad value -1.0 for learning_rate"),
        ("learning_rate=0.1,0.10", "the same value twice"),
        ("epochs=1,many", "--epochs=many"),
        ("epochs", "takes a setting and its values"),
        ("speed=1,2", "takes a setting and its values"),
        ("seeds=1,2", "cannot vary seeds"),
        ("tracker=dnn,dynamic", "has no setting window"),
    ],
)
def test_a_bad_combination_is_refused_before_any_is_trained(refusal, flags, vary, message):
    assert message in refusal(*flags, f"--vary={vary}")


def test_values_are_read_as_their_flags_read_them():
    found = varied(["names=true, false", "epochs=1", "epochs=2", "components=prior=a+lstm=b,prior=c"])
    assert found == {"names": [True, False], "epochs": [1, 2], "components": [["prior=a", "lstm=b"], ["prior=c"]]}
