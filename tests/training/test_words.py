"""Training with the recogniser's words."""

from random import Random

import pytest

import jaxdst
from jaxdst import Dialog, Label, Turn
from jaxdst.encoding.cues import BIAS, CueTable, target_of
from jaxdst.encoding.phrases import PhraseFinder, sentences_of, words_of
from jaxdst.encoding.vocabulary import value_key
from jaxdst.training.cues import FOLDS, learn_cues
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


def drink(name):
    return target_of("value", value_key("drink", name))


def cues_from(dialogs, old=None):
    return learn_cues([jaxdst.Corpus.of(dialogs, DRINKS)], old or {})


def mooing(fold):
    """Calls that all fall in one fold, in which "milk" is heard as "moo"."""
    calls = (Dialog(f"odd {n}", [Turn(asr="moo")], [Label({"drink": ("milk",)})]) for n in range(200))
    return [dialog for dialog in calls if fold_of(dialog, FOLDS) == fold]


def test_a_dialog_is_never_encoded_with_its_own_cues():
    whole, by_fold = cues_from([*mooing(3), *map(order, range(100))])
    assert whole["moo"][drink("milk")] > 1
    assert [fold for fold in range(FOLDS) if "moo" not in by_fold[fold]] == [3]


def test_cues_are_learned_from_the_true_acts_even_where_the_goal_stays():
    turns = [Turn(asr="that one"), Turn(asr="cuckoo")]
    labels = [Label({"drink": ("cocoa",)}, acts=""), Label({"drink": ("cocoa",)}, acts="inform(drink=cocoa)")]
    table = CueTable(cues_from([Dialog(str(n), turns, labels) for n in range(200)])[0])
    said, unsaid = (table.read({BIAS: 1.0, word: 1.0})[drink("cocoa")] for word in ("cuckoo", "that"))
    assert unsaid < 0.4 < 0.6 < said


def test_fine_tuning_keeps_the_old_cues_and_adds_new_ones():
    old, _ = cues_from([*map(order, range(200))])
    new, _ = cues_from(mooing(0), old)
    assert new["cuckoo"] == old["cuckoo"]
    assert new["moo"][drink("milk")] > 0
    assert cues_from([Dialog("mute", [Turn()], [Label({})])], old)[0]["cuckoo"] == old["cuckoo"]


def test_sentences_are_merged_ranked_and_scaled():
    given = sentences_of([("tea", 0.01), ("Green  tea!", 0.08), ("green_tea", 0.08), ("sea", 0.0)])
    assert given == [
        (pytest.approx(16 / 17), pytest.approx(2 / 3), ("green", "tea")),
        (pytest.approx(1 / 17), pytest.approx(1 / 3), ("tea",)),
    ]


def test_a_value_inside_a_longer_one_is_told_apart():
    finder = PhraseFinder([("short", "tea"), ("long", "green tea"), ("absent", "team")])
    assert finder.find(words_of("a green tea")) == {("long", False), ("short", True)}
    assert finder.find(words_of("tea")) == {("short", False)}


def test_a_corpus_without_words_is_refused():
    with pytest.raises(jaxdst.JaxdstError, match="no labelled training turn has any"):
        jaxdst.train([Dialog("a", [Turn("", "inform(drink=tea)")], [Label({"drink": ("tea",)})])], use_asr=True)
