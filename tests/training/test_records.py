"""Records of every pass, and the note on an objective that is still falling."""

import json
import shutil
import struct
from unittest.mock import patch

import pytest
from tensorboardX.proto.event_pb2 import Event

import jaxdst
from jaxdst.commands.train import with_notes_on_labels
from jaxdst.corpora.corpus import Joined
from jaxdst.training import checkpoint, records
from jaxdst.training.preparation import prepare
from jaxdst.training.records import Recorder, Recording
from tests.training.toy import ADAM, DEV, LBFGS, Toy, fit_toy, train_in_groups_of, weights_of

TOY = Toy([ADAM, LBFGS._replace(passes=2)], broken_seed=1)
SIZES = jaxdst.Ontology({"size": ["small", "large"]})
DRINKS = jaxdst.Ontology({"drink": ["tea", "cocoa", "milk"]})


def read_records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def read_events(folder):
    """(seed, step, tag, value) of each scalar. A TFRecord is a length, its checksum, the data and their checksum."""
    scalars = []
    for path in sorted(folder.glob("*/events.out.tfevents.*")):
        data = path.read_bytes()
        while data:
            (length,) = struct.unpack_from("<Q", data)
            event, data = Event.FromString(data[12 : 12 + length]), data[16 + length :]
            scalars += [(path.parent.name, event.step, each.tag, each.simple_value) for each in event.summary.value]
    return scalars


def run(folder, progress=lambda _: None):
    """Three seeds in two groups. The toy's beliefs cannot be scored, so it has only losses."""
    with pytest.MonkeyPatch.context() as changes:
        changes.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0.0)
        train_in_groups_of(2, changes)
        recording = Recording(folder / "records.jsonl", folder / "events")
        return fit_toy(
            TOY, dev=[DEV], seeds=range(3), checkpoint=folder / "checkpoint", progress=progress, recording=recording
        )


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    return run(folder, lambda now: shutil.copy(folder / "checkpoint", folder / str(now.done))), folder


def test_each_seed_has_a_record_of_each_pass_and_the_same_events(unbroken):
    found = read_records(unbroken[1] / "records.jsonl")
    for seed in (0, 2):
        own = [(record["pass"], record["stage"]) for record in found if record["seed"] == seed]
        assert own == [(1, "adam"), (2, "adam"), (3, "adam"), (4, "lbfgs"), (5, "lbfgs")]
    assert {record["seed"] for record in found} == {0, 1, 2}
    assert {(record["train_loss"], record["dev_loss"]) for record in found if record["seed"] == 1} == {(None, None)}
    assert found[-1]["train_loss"] == pytest.approx(unbroken[0].seeds[2].objective, rel=1e-4)
    assert read_events(unbroken[1] / "events") == [
        (f"seed{record['seed']}", record["pass"], f"loss/{name}", pytest.approx(record[f"{name}_loss"]))
        for record in sorted(found, key=lambda record: record["seed"])
        for name in ("train", "dev")
        if record["seed"] != 1
    ]


@pytest.mark.parametrize("done", [2, 9], ids=["in the first group", "in the second"])
def test_a_resumed_run_has_no_gap_or_repeat_though_its_files_ran_ahead_of_the_checkpoint(unbroken, tmp_path, done):
    expected, folder = unbroken
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    shutil.copy(folder / str(done), tmp_path / "checkpoint")
    assert run(tmp_path).still_falling == expected.still_falling
    assert read_records(tmp_path / "records.jsonl") == read_records(folder / "records.jsonl")
    assert read_events(tmp_path / "events") == read_events(folder / "events")


def test_records_change_no_weight_and_none_is_made_unasked(unbroken, monkeypatch):
    train_in_groups_of(2, monkeypatch)
    with patch.object(Recorder, "__init__", side_effect=AssertionError):
        plain = fit_toy(TOY, dev=[DEV], seeds=range(3))
    first_of = [weights_of(each._replace(seeds=each.seeds[::2])) for each in (plain, unbroken[0])]
    assert first_of[0] == first_of[1]


def test_a_run_that_is_cut_short_is_still_falling_and_one_that_converges_is_not():
    assert fit_toy(Toy([ADAM._replace(passes=2, learning_rate=0.2)])).still_falling[0] > 0.01
    assert fit_toy(Toy([LBFGS._replace(passes=150)])).still_falling == {}


def test_the_last_dev_scores_are_those_of_each_kept_seed(tmp_path):
    train, dev = jaxdst.simulate(DRINKS, 10), jaxdst.simulate(DRINKS, 6, seed=5)
    outputs = {"records": tmp_path / "records", "tensorboard": tmp_path / "events", "keep_seeds": tmp_path / "seeds"}
    result = jaxdst.train(train, "dnn", dev=dev, seeds=2, first_seed=3, epochs=1, **outputs)
    events = read_events(tmp_path / "events")
    for seed in result.seeds:
        kept = tmp_path / "seeds" / f"seed{seed.seed}.safetensors"
        assert jaxdst.TrainedModel.load(kept).checksum == seed.model.checksum
        *_, last = [record for record in read_records(tmp_path / "records") if record["seed"] == seed.seed]
        featured = jaxdst.score(dev, jaxdst.track(dev, kept)).featured
        expected = {name: None if x != x else pytest.approx(x, abs=1e-5) for name, x in featured.items()}
        assert last["dev_scores"] == {dev.name: expected}
        assert (f"seed{seed.seed}", last["pass"], f"{dev.name}/joint_l2", expected["joint_l2"]) in events


def test_sets_of_several_ontologies_are_trained_by_their_parts_and_scored_whole(tmp_path):
    train, dev = (
        with_notes_on_labels(Joined(name, [jaxdst.simulate(each, 5, seed=seed) for each in (SIZES, DRINKS)]))
        for seed, name in enumerate(["train", "dev"])
    )
    with patch("jaxdst.training.train.prepare", wraps=prepare) as prepared:
        model = jaxdst.train(train, "dnn", dev=dev, epochs=1, records=tmp_path / "records").model
    assert [[part.ontology for part in parts] for parts in prepared.call_args.args[1:3]] == [[SIZES, DRINKS]] * 2
    scores = jaxdst.score(dev, [beliefs for part in dev.parts() for _, beliefs in jaxdst.track(part, model)])
    found = read_records(tmp_path / "records")[-1]["dev_scores"]
    assert found["dev"]["joint_l2"] == pytest.approx(scores.featured["joint_l2"], abs=1e-5)


def test_what_cannot_be_kept_is_refused_before_training(tmp_path, monkeypatch):
    (tmp_path / "seed7.safetensors").touch()
    with pytest.raises(jaxdst.JaxdstError, match="no seed of this run"):
        jaxdst.train(DEV, seeds=2, keep_seeds=tmp_path)
    with pytest.raises(jaxdst.JaxdstError, match="cannot be written"):
        jaxdst.train(DEV, records=tmp_path / "absent" / "records")
    monkeypatch.setattr(records, "find_spec", lambda name: None)
    with pytest.raises(jaxdst.JaxdstError, match=r"pip install 'jaxdst\[tensorboard\]'"):
        jaxdst.train(DEV, tensorboard=tmp_path)
