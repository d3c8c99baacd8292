"""Training with the recogniser's words."""

from functools import partial
from random import Random

import jax
import numpy as np
import pytest
from msgspec.structs import replace

import jaxdst
from jaxdst import Dialog, Label, Turn
from jaxdst.corpora.folds import fold_of
from jaxdst.features.acts import system_features
from jaxdst.features.vocabulary import Vocabulary
from jaxdst.features.words.fitting import FOLDS, fit_ngrams
from jaxdst.features.words.matches import exact_matcher
from jaxdst.features.words.ngrams import NgramRegressions, ngram_features
from jaxdst.features.words.phrases import sentences_of
from jaxdst.features.words.targets import NgramWeights, Target
from tests.samples import Bench, random_dialogs, tiny_settings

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


@pytest.fixture(scope="module")
def model():
    """Trained with no ontology, so the labels have to name the drinks."""
    return jaxdst.train([*map(order, range(600))], use_asr=True, epochs=20, batch_rows=2, width=8, units=2).model


def belief_after(model, turn, ontology=None):
    tracker = jaxdst.load(model, ontology)
    return tracker.step(tracker.init(), turn)[1]


def test_words_find_what_the_slu_missed_and_are_not_needed(model):
    turns = {
        "tea": Turn("request(drink)", asr="some tea please"),
        "cocoa": Turn("request(drink)", asr="some cuckoo please"),
        None: Turn("request(drink)", asr="just a moment"),
        "juice": Turn("request(drink)", [("inform(drink=juice)", 0.9)]),
    }
    tracked = jaxdst.track([Dialog(str(drink), [turn]) for drink, turn in turns.items()], model)
    assert [beliefs[0].top("drink")[0] for _, beliefs in tracked] == list(turns)


def test_words_bring_up_only_values_that_the_ontology_allows(model):
    turn = Turn("request(drink)", asr=[("some tea please", 0.5), ("some cuckoo please", 0.5)])
    assert {"tea", "cocoa"} <= set(belief_after(model, turn).slots["drink"])
    assert not {"tea", "cocoa"} & set(belief_after(model, turn, jaxdst.Ontology({"drink": ["juice"]})).slots["drink"])


def test_words_find_a_value_that_only_the_ontology_names(model):
    menu = jaxdst.Ontology({"drink": ["tea", "ginger beer"]})
    assert belief_after(model, Turn("request(drink)", asr="ginger beer"), menu).top("drink")[0] == "ginger beer"


def test_words_hidden_in_training_leave_no_trace_of_their_values():
    bench = Bench(tiny_settings("dynamic", use_asr=True, dropout=0.9))
    dialogs = [replace(d, turns=[replace(t, asr="huge chai") for t in d.turns]) for d in random_dialogs(10, 8)]
    mute = [replace(d, turns=[replace(t, asr=()) for t in d.turns]) for d in dialogs]
    spoken, wordless = bench.encode(dialogs)[0], bench.encode(mute)[0]
    augmented = bench.model.augment(spoken, jax.random.key(0))
    hidden = ~np.asarray(augmented.speech).any(-1)

    before, after, expected = (np.count_nonzero(each.value_ids, -1) for each in (spoken, augmented, wordless))
    assert (before[hidden] > expected[hidden]).any()
    np.testing.assert_array_equal(after, np.where(hidden[..., None], expected, before))


def drink(name):
    return Target("value", "drink", name)


def fitted_to(dialogs, start=None):
    finder_for = partial(exact_matcher, Vocabulary())
    return fit_ngrams([jaxdst.Corpus.of(dialogs, DRINKS)], finder_for, start or NgramWeights())


def weights_of(fitted):
    return {name: {fitted.targets[at]: weight for at, weight in row.items()} for name, row in fitted.weights.items()}


def counts_of(fitted):
    return dict(zip(fitted.targets, fitted.counts, strict=True))


def read(ngrams, words, opinion):
    return NgramRegressions(ngrams).read(ngram_features(sentences_of([(words, 1.0)]), [], system_features("")), opinion)


def mooing(fold):
    """Calls that all fall in one fold, in which "milk" is heard as "moo"."""
    calls = (Dialog(f"odd {n}", [Turn(asr="moo")], [Label({"drink": ("milk",)})]) for n in range(200))
    return [dialog for dialog in calls if fold_of(dialog, FOLDS) == fold]


def test_a_dialog_is_never_encoded_with_its_own_ngrams():
    whole, by_fold = fitted_to([*mooing(3), *map(order, range(100))])
    assert weights_of(whole)["moo"][drink("milk")] > 1
    assert [fold for fold in range(FOLDS) if "moo" not in by_fold[fold].weights] == [3]


def test_ngrams_are_learned_from_the_true_acts_even_where_the_goal_stays():
    turns = [Turn(asr="that one"), Turn(asr="cuckoo")]
    labels = [Label({"drink": ("cocoa",)}, acts=""), Label({"drink": ("cocoa",)}, acts="inform(drink=cocoa)")]
    ngrams, _ = fitted_to([Dialog(str(n), turns, labels) for n in range(200)])
    said, unsaid = (read(ngrams, words, {}).get(drink("cocoa"), 0.0) for words in ("cuckoo", "that one"))
    assert unsaid < 0.1 < 0.9 < said


def test_a_label_on_the_last_turn_alone_teaches_the_words_before_it():
    def call(index):
        word, goal = [("cuckoo", "cocoa"), ("moo", "milk")][index % 2]
        return Dialog(str(index), [Turn(asr=word), Turn(asr="goodbye")], [None, Label({"drink": (goal,)})])

    weights = weights_of(fitted_to([*map(call, range(200))])[0])
    assert weights["cuckoo"][drink("cocoa")] > weights["goodbye"][drink("cocoa")]
    assert weights["cuckoo"][drink("cocoa")] > 0 > weights["moo"][drink("cocoa")]


def test_a_regression_that_saw_few_turns_leaves_the_slu_its_say():
    def heard_as_milk(turns):
        ngrams = fitted_to([*map(order, range(100)), *mooing(0)[:turns]])[0]
        return read(ngrams, "dairy", {drink("milk"): 0.9})[drink("milk")]

    never, seldom, often = map(heard_as_milk, (0, 2, 30))
    assert never == 0.9
    assert often < 0.3 < 0.6 < seldom


def test_fine_tuning_keeps_the_old_ngrams_and_adds_new_ones():
    old, _ = fitted_to([*map(order, range(200))])
    new, _ = fitted_to(mooing(0), old)
    assert weights_of(new)["cuckoo"] == weights_of(old)["cuckoo"]
    assert weights_of(new)["moo"][drink("milk")] > 0
    assert counts_of(new) == counts_of(old) | {drink("milk"): len(mooing(0))} | {
        Target("slot", "drink"): pytest.approx(counts_of(old)[Target("slot", "drink")] + len(mooing(0)))
    }


def test_a_corpus_without_words_is_refused():
    with pytest.raises(jaxdst.JaxdstError, match="no labelled training turn has any"):
        jaxdst.train([Dialog("a", [Turn("", "inform(drink=tea)")], [Label({"drink": ("tea",)})])], use_asr=True)
