"""Values that fold alike but are listed apart, and turns that a tracker cannot use, from end to end."""

import pytest

import jaxdst
from jaxdst import Dialog, JaxdstError, Turn
from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.ontology import Ontology
from jaxdst.trackers.registry import make_settings
from jaxdst.training.preparation import prepare

ONTOLOGY = Ontology({"version": ["1.1", "1.10"], "price": ["9.5"]})


@pytest.mark.parametrize("model", ["focus", "baseline", None])
def test_they_are_tracked_and_scored_apart(model):
    dialogs = [
        Dialog(
            f"{said} {number}", [Turn("", f"inform(version={said}, price=9.50)")], [{"version": true, "price": "9.500"}]
        )
        for number, (said, true) in enumerate(
            [("1.1", "1.1"), ("1.10", "1.10"), ("1.10", "1.10"), ("1.1", "1.10"), ("1.10", "1.1")]
        )
    ]
    corpus = Corpus.of(dialogs, ONTOLOGY)
    tracked = dict(jaxdst.track(corpus, model))
    assert [beliefs[0].top("version")[0] for beliefs in tracked.values()] == [name.split()[0] for name in tracked]
    assert jaxdst.score(corpus, tracked).get("joint", "acc") == pytest.approx(3 / 5)


def test_simulated_labels_keep_them_apart():
    labels = [label for dialog in jaxdst.simulate(ONTOLOGY, 30) for label in dialog.labels]
    said = [label for label in labels if label.acts == "inform(version=1.10)"]
    assert {label.goal["version"] for label in said} == {("1.10",)}


def test_a_learned_tracker_refuses_words_alone_in_batches_and_in_training():
    dialogs = [Dialog("a", [Turn("", "inform(price=9.5)"), Turn(asr="ten")], [{"price": "9.5"}, None])]
    with pytest.raises(JaxdstError, match="dialog a, turn 1: the turn has words"):
        list(jaxdst.track(dialogs))
    with pytest.raises(JaxdstError, match="dialog a, turn 1: the turn has words"):
        prepare(make_settings(), [Corpus.of(dialogs)])
