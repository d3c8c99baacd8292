"""A corpus of several domains."""

import pytest

import jaxdst
from jaxdst import Corpus, Dialog, Ontology, Turn
from jaxdst.corpora.corpus import Joined


def part(slot):
    dialog = Dialog(slot, [Turn(user="inform(city=leeds, day=mon)")], [{slot: {"city": "leeds", "day": "mon"}[slot]}])
    return Corpus.of([dialog], Ontology({slot: []}))


@pytest.mark.parametrize("slots", [["city", "day"], ["city"]])
def test_each_part_is_tracked_with_its_own_ontology(slots, tmp_path):
    corpus = Joined("both", list(map(part, slots)))
    assert [list(beliefs[0].slots) for _, beliefs in jaxdst.track(corpus, "focus")] == [[slot] for slot in slots]
    jaxdst.write_trackfile(path := tmp_path / "focus.json", corpus, jaxdst.track(corpus, "focus"))
    comparison = jaxdst.compare(corpus, {"file": path, "rule": "baseline", "no ontology": jaxdst.load("focus")})
    assert [comparison.summary(name).mean for name in comparison.groups] == [1.0, 1.0, 0.0]
