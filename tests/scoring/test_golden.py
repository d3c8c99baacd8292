"""Our scorers against the score files that the official ones wrote."""

import csv

import pytest

from jaxdst.corpora.corpus import Corpus, read
from jaxdst.scoring.score import score


@pytest.fixture(scope="module")
def corpus(dataroots):
    """Each dataset, read once."""
    held = {}

    def load(name):
        if name not in held:
            found = read(name, dataroots)
            dialogs = list(found.dialogs(labels=True))
            held[name] = Corpus(found.name, found.kind, found.ontology, lambda labels, asr: iter(dialogs))
        return held[name]

    return load


def differences(ours, official, tolerance):
    mine, theirs = (list(csv.reader(path.read_text().splitlines())) for path in (ours, official))
    assert [row[:-1] for row in mine] == [row[:-1] for row in theirs]
    return [
        (row, expected[-1])
        for row, expected in zip(mine, theirs, strict=True)
        if row != expected and not close(row[-1], expected[-1], tolerance(row))
    ]


def close(ours, theirs, tolerance):
    try:
        return abs(float(ours) - float(theirs)) <= tolerance
    except ValueError:
        return False


@pytest.mark.parametrize(
    "name",
    [
        "baseline.dstc2_dev",
        "focus.dstc2_dev",
        "hwu.dstc2_dev",
        "yarbus.dstc2_dev",
        "focus.dstc2_test_a",
        "yarbus.dstc2_test_a",
    ],
)
def test_dstc2_score_files(name, reference, corpus, tmp_path):
    golden = reference / "golden" / "dstc2"
    scores = score(corpus(name.partition(".")[2]), golden / f"{name}.track.json.gz")
    scores.write_csv(tmp_path / "ours.csv")
    assert len(list(scores.rows())) == 810
    official = golden / f"{name}.score.csv"
    assert differences(tmp_path / "ours.csv", official, lambda row: 0.002 if row[1] == " mrr" else 1e-6) == []


@pytest.mark.parametrize(
    ("name", "suffix", "options"),
    [
        ("baseline.train3.half1", "", {}),
        ("baseline.train3.half2.available", "", {}),
        ("random.train3.half1", ".rocbins100", {"rocbins": 100}),
    ],
)
def test_dstc1_score_files(name, suffix, options, reference, corpus, tmp_path):
    golden = reference / "golden" / "dstc1"
    scores = score(corpus(name.partition(".")[2]), golden / f"{name}.track.json.gz", **options)
    scores.write_csv(tmp_path / "ours.csv")
    assert len(list(scores.rows())) == 429
    assert differences(tmp_path / "ours.csv", golden / f"{name}{suffix}.score.csv", lambda row: 1e-9) == []
