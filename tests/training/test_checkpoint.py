"""An interrupted run ends as an unbroken one does, and is never mixed with another."""

import shutil

import pytest
from msgspec.structs import replace

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.turns import Label
from jaxdst.errors import JaxdstError
from jaxdst.training import checkpoint
from tests.samples import CAFE
from tests.training.toy import ADAM, DEV, LBFGS, SETTINGS, TRAIN, Toy, fit_toy, train_in_groups_of, weights_of

TOY = Toy([ADAM._replace(gradient="simple"), LBFGS, ADAM._replace(passes=4, patience=2)], dropout=0.3)
PASSES = sum(stage.passes for stage in TOY.stages())


def run(path, progress=lambda _: None, **changes):
    """Three seeds, in two groups."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0.0)
        train_in_groups_of(2, patch)
        return fit_toy(TOY, **{"dev": [DEV], "seeds": range(3), "checkpoint": path, "progress": progress, **changes})


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """A whole run, its passes, and a folder of the checkpoints that a kill after each of them would have left."""
    folder, passes = tmp_path_factory.mktemp("checkpoints"), []

    def keep(progress):
        passes.append(progress)
        shutil.copy(folder / "finished", folder / str(progress.done))

    return run(folder / "finished", keep), passes, folder


def copy_of(name, unbroken, tmp_path):
    return shutil.copy(unbroken[2] / str(name), tmp_path / "checkpoint")


@pytest.mark.parametrize(
    "done",
    [2, 3, 6, 9, PASSES + 5, "finished"],
    ids=["in adam", "between stages", "in lbfgs", "in early stopping", "in the second group", "after the end"],
)
def test_a_resumed_run_repeats_no_pass_and_ends_with_the_same_models(unbroken, tmp_path, done):
    expected, all_passes, _ = unbroken
    passes = []
    resumed = run(copy_of(done, unbroken, tmp_path), passes.append)
    assert [each[:4] for each in passes] == [each[:4] for each in all_passes if done != "finished" and each.done > done]
    assert weights_of(resumed) == weights_of(expected)
    assert [seed[:3] for seed in resumed.seeds] == [seed[:3] for seed in expected.seeds]
    assert resumed.model.checksum == expected.model.checksum


def test_the_same_seeds_give_the_same_model_and_ctrl_c_leaves_a_checkpoint(unbroken, tmp_path):
    def interrupt(progress):
        if progress.done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "checkpoint", interrupt)
    assert [path.name for path in tmp_path.iterdir()] == ["checkpoint"]
    assert (tmp_path / "checkpoint").read_bytes() == (unbroken[2] / "5").read_bytes()


def with_one_label_changed(corpus):
    first, *others = corpus
    return Corpus.of([replace(first, labels=[Label({"size": ("dontcare",)}), *first.labels[1:]]), *others], CAFE)


@pytest.mark.parametrize(
    ("cause", "changes"),
    [
        ("learning_rate", {"settings": replace(SETTINGS, learning_rate=0.123)}),
        ("seeds", {"seeds": range(1, 4)}),
        ("training data", {"corpus": with_one_label_changed(TRAIN)}),
        ("dev data", {"dev": [with_one_label_changed(DEV)]}),
        ("dev data", {"dev": []}),
    ],
)
def test_a_changed_run_is_refused_and_the_checkpoint_kept(unbroken, tmp_path, cause, changes):
    path = copy_of(2, unbroken, tmp_path)
    before = path.read_bytes()
    with pytest.raises(JaxdstError, match=f"checkpoint: .* other {cause};"):
        run(path, **changes)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [lambda whole: whole[:-20], lambda whole: whole[:-20] + bytes(range(20))],
    ids=["cut short", "overwritten"],
)
def test_a_damaged_checkpoint_is_refused(unbroken, tmp_path, damage):
    path = copy_of(2, unbroken, tmp_path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(JaxdstError, match="checkpoint is damaged"):
        run(path)
