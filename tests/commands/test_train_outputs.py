"""Training beside awkward surroundings: a stream for the model, a full disk, and labels that say `none`."""

import errno
import os
import subprocess
import sys

import jaxdst

TRAIN = [sys.executable, "-m", "jaxdst", "train", "--tracker=dnn", "--window=1", "--hidden=2", "--epochs=1"]
TRAIN += ["--initialisation=single"]


def test_a_model_on_standard_output_is_all_that_goes_there(pizza, tmp_path):
    done = subprocess.run([*TRAIN, f"--dataset={pizza}", "--model=/dev/stdout"], cwd=tmp_path, capture_output=True)
    assert (done.returncode, list(tmp_path.iterdir())) == (0, [])
    assert b"Wrote /dev/stdout" in done.stderr
    (tmp_path / "model").write_bytes(done.stdout)
    assert jaxdst.TrainedModel.load(tmp_path / "model").settings.window == 1


def test_a_temporary_file_that_cannot_grow_is_named(pizza, tmp_path):
    command = ["bash", "-c", 'ulimit -f 8; exec "$@"', "-", *TRAIN, f"--dataset={pizza}", "--model=model"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)}, capture_output=True)
    cause = f"a temporary file in {tmp_path}: cannot be written: {os.strerror(errno.EFBIG)}; TMPDIR moves it"
    assert (done.returncode, done.stderr.decode(), list(tmp_path.iterdir())) == (1, f"jaxdst train: {cause}\n", [])


def test_labels_of_none_train_the_same_model_as_no_value(pizza):
    clean = jaxdst.read(pizza)
    unset = dict.fromkeys(clean.ontology.informable, "none")
    written = [
        jaxdst.Dialog(
            dialog.id,
            dialog.turns,
            [jaxdst.Label(unset | dict(label.goal), label.requested, label.method) for label in dialog.labels],
        )
        for dialog in clean
    ]
    first, second = (
        jaxdst.train(corpus, "dnn", window=1, hidden=(2,), epochs=1, initialisation="single").model.checksum
        for corpus in (clean, jaxdst.Corpus.of(written, clean.ontology))
    )
    assert first == second
