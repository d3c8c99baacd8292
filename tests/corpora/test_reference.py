"""The readers on the real corpora."""

import pytest

from jaxdst.corpora.corpus import read
from jaxdst.corpora.plain import write_plain
from tests.corpora.samples import refusal


@pytest.mark.parametrize(("name", "calls", "turns"), [("dstc2_train", 1612, 11677), ("dstc2_dev", 506, 3934)])
def test_the_published_sizes(dataroots, name, calls, turns):
    lengths = [len(dialog.turns) for dialog in read(name, dataroots).dialogs()]
    assert (len(lengths), sum(lengths)) == (calls, turns)


@pytest.mark.parametrize("name", ["dstc2_dev", "train3.half1"])
def test_the_plain_format_loses_nothing(dataroots, tmp_path, name):
    original = read(name, dataroots)
    dialogs = list(original)
    write_plain(tmp_path / "copy.jsonl", dialogs, original.ontology)
    copy = read(tmp_path / "copy.jsonl")
    assert (copy.ontology, list(copy)) == (original.ontology, dialogs)


def test_an_archive_reads_as_its_folder_does(reference, dataroots):
    dialogs = list(read("train3.available", reference / "data" / "dstc1_train3.tar.gz"))
    assert dialogs == list(read("train3.available", dataroots))
    turns = [turn for dialog in dialogs for turn in dialog.turns]
    assert (len(turns), sum(turn.restart for turn in turns), sum(not turn.user for turn in turns)) == (8306, 91, 1059)


def test_the_call_that_train3_lacks_is_named(dataroots):
    assert "dialog dt-201008141645-1709B: the file is absent" in refusal(lambda: list(read("train3.half2", dataroots)))
