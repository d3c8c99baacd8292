"""Training with the recogniser's words."""

from random import Random

import pytest

import jaxdst
from jaxdst import Dialog, Label, Turn
from jaxdst.encoding.vocabulary import Vocabulary, value_key
from jaxdst.training.cues import FOLDS, learn_words
from jaxdst.training.folds import fold_of

DRINKS = jaxdst.Ontology({"drink": ["tea", "cocoa", "juice", "milk"]})


def order(index):
    """The SLU misses half of the orders, and the recogniser always hears "cocoa" as "cuckoo"."""
    rng = Random(index)
    drink = rng.choice(["tea", "cocoa", "juice", None])
    words = f"some {drink} please".replace("cocoa", "cuckoo") if drink else "just a moment"
    heard = [(f"inform(drink={drink})", 0.9)] if drink and rng.random() < 0.5 else []
    return Dialog(
        str(index), [Turn("request(drink)", heard, [(words, 1.0)])], [Label({"drink": (drink,)} if drink else {})]
    )


def test_words_find_what_the_slu_missed_and_are_not_needed():
    corpus = jaxdst.Corpus.of(map(order, range(600)), DRINKS)
    model = jaxdst.train(corpus, use_asr=True, epochs=20, batch_rows=2, width=8, units=2).model
    turns = {
        "tea": Turn("request(drink)", asr="some tea please"),
        "cocoa": Turn("request(drink)", asr="some cuckoo please"),
        None: Turn("request(drink)", asr="just a moment"),
        "juice": Turn("request(drink)", [("inform(drink=juice)", 0.9)]),
    }
    tracked = jaxdst.track([Dialog(str(drink), [turn]) for drink, turn in turns.items()], model)
    assert [beliefs[0].top("drink")[0] for _, beliefs in tracked] == list(turns)


def test_a_dialog_is_never_encoded_with_its_own_cues():
    odd = Dialog("odd", [Turn(asr="moo")], [Label({"drink": ("milk",)})])
    whole, by_fold = learn_words([jaxdst.Corpus.of([odd, *map(order, range(20))], DRINKS)], Vocabulary())
    assert whole.cues["moo"] == {value_key("drink", "milk"): 0.5}
    assert [fold for fold in range(FOLDS) if "moo" not in by_fold[fold].cues] == [fold_of(odd, FOLDS)]


def test_a_corpus_without_words_is_refused():
    with pytest.raises(jaxdst.JaxdstError, match="no labelled training turn has any"):
        jaxdst.train([Dialog("a", [Turn("", "inform(drink=tea)")], [Label({"drink": ("tea",)})])], use_asr=True)
