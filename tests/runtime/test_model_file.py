"""A model's file holds all of it, and a bad one is refused by name."""

import re

import msgspec
import numpy as np
import pytest
import safetensors.numpy

from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_MODEL_BYTES
from jaxdst.runtime.model_file import MODEL_FORMAT, TrainedModel, read_arrays
from jaxdst.runtime.weights import flatten
from tests.runtime.trackers import bench_of, every_learned_tracker, tracker_of


@pytest.fixture
def path(tmp_path):
    bench_of("dnn").trained(0).save(tmp_path / "my model")
    return tmp_path / "my model"


def refusal(path):
    with pytest.raises(JaxdstError) as caught:
        TrainedModel.load(path)
    assert re.fullmatch(f"{re.escape(str(path))}: .+", str(caught.value))
    return str(caught.value)


def rewrite_header(path, change):
    header, arrays = read_arrays(path)
    safetensors.numpy.save_file(arrays, path, {"jaxdst": change(header)})


@every_learned_tracker
def test_a_model_comes_back_as_it_was_saved(kind, tmp_path):
    model = tracker_of(kind).model
    model.save(tmp_path / "first")
    loaded = TrainedModel.load(tmp_path / "first")
    for name in ("settings", "vocabulary", "members", "checksum", "parameter_count"):
        assert getattr(loaded, name) == getattr(model, name)
    np.testing.assert_equal(loaded.params, model.params)
    loaded.save(tmp_path / "second")
    assert (tmp_path / "second").read_bytes() == (tmp_path / "first").read_bytes()


def test_the_checksum_tells_weights_settings_and_names_apart():
    model = bench_of("dnn").trained(0)
    settings, vocabulary, replace = model.settings, model.vocabulary, msgspec.structs.replace
    others = [
        bench_of("dnn").trained(1),
        TrainedModel(replace(settings, candidates=9), vocabulary, model.params),
        TrainedModel(settings, replace(vocabulary, slots=vocabulary.slots[::-1]), model.params),
    ]
    assert model.checksum == bench_of("dnn").trained(0).checksum
    assert model.checksum not in [other.checksum for other in others]


def test_a_file_cut_short_anywhere_is_refused(path):
    whole = path.read_bytes()
    for size in (0, 4, 8, 100, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:size])
        assert "damaged" in refusal(path)


def test_a_changed_bit_anywhere_is_refused_or_changes_nothing(path):
    whole, expected, refused = path.read_bytes(), TrainedModel.load(path), 0
    positions = range(0, len(whole), 11)
    for position in positions:
        damaged = bytearray(whole)
        damaged[position] ^= 1 << position % 8
        path.write_bytes(damaged)
        try:
            loaded = TrainedModel.load(path)
        except JaxdstError as error:
            assert str(error).startswith(f"{path}: ")
            refused += 1
        else:
            assert (loaded.settings, loaded.vocabulary) == (expected.settings, expected.vocabulary)
            np.testing.assert_equal(flatten(loaded.params), flatten(expected.params))
    assert refused > 0.99 * len(positions)


def test_damage_that_makes_the_settings_impossible_is_still_called_damage(path):
    rewrite_header(path, lambda header: header.replace('"candidates":5', '"candidates":4'))
    assert "damaged" in refusal(path)


def test_a_newer_format_is_refused_whatever_it_holds(path):
    rewrite_header(path, lambda _: f'{{"format": {MODEL_FORMAT + 1}, "description": [1], "new": true}}')
    assert f"format {MODEL_FORMAT + 1}; upgrade jaxdst" in refusal(path)


def test_other_files_are_not_taken_for_models(tmp_path):
    (tmp_path / "text").write_text('{"informable": {"drink": ["tea"]}}')
    safetensors.numpy.save_file({"weights": np.zeros(3)}, tmp_path / "foreign")
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_MODEL_BYTES + 1)
    assert "not a jaxdst model" in refusal(tmp_path / "text")
    assert "not a jaxdst model" in refusal(tmp_path / "foreign")
    assert "limited to" in refusal(tmp_path / "huge")
    assert "no such model file" in refusal(tmp_path / "absent")
    assert "no such model file" in refusal(tmp_path)
