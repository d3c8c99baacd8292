"""String matches beside the SLU's list."""

import pytest

from jaxdst import Ontology
from jaxdst.features.acts import ranked_hypotheses, system_features
from jaxdst.features.vocabulary import Vocabulary
from jaxdst.features.words.matches import exact_matcher, matches_of
from jaxdst.features.words.phrases import sentences_of
from jaxdst.features.words.targets import WordEvidence

TRAVEL = Ontology({"from": ["oslo", "bergen"], "to": ["oslo", "bergen"], "by": ["bus", "train"]}, ["by"])
UNTRAINED = Vocabulary()


def spelled(words, acts="", system="", vocabulary=UNTRAINED, ontology=TRAVEL):
    finder = exact_matcher(vocabulary, ontology)
    hypotheses = ranked_hypotheses([(acts, 0.9)], system_features(system).context)
    signs, kept = matches_of(finder, sentences_of([(words, 1.0)]), hypotheses)
    assert kept == {target: each[WordEvidence.SPELLED] for target, each in signs.items()}
    return {" ".join(target[1:]).strip(): round(share, 6) for target, share in kept.items()}


@pytest.mark.parametrize(
    ("words", "acts", "system", "expected"),
    [
        ("bus instead of train", "", "", {"by bus": 1.0, "by train": 1.0}),
        ("bus instead of train", "inform(by=bus)", "", {"by bus": 1.0, "by train": 0.1}),
        ("train", "inform(by=bus)", "", {"by train": 1.0}),
        ("not the train", "deny(by=train)", "", {"by train": 0.1}),
        ("no not the train", "negate()", "expl-conf(by=train)", {"by train": 0.1}),
        ("from oslo", "inform(from=oslo)", "", {"from oslo": 1.0, "to oslo": 0.1}),
        (
            "oslo to bergen",
            "inform(from=oslo, to=bergen)",
            "",
            {"from oslo": 1.0, "to bergen": 1.0, "from bergen": 0.1, "to oslo": 0.1},
        ),
        ("by bus", "inform(by=bus)", "", {"by bus": 1.0, "by": 1.0}),
    ],
)
def test_a_match_yields_to_the_slu_only_where_they_read_the_same_sentence_differently(words, acts, system, expected):
    assert spelled(words, acts, system) == expected


@pytest.mark.parametrize(
    ("ontology", "expected"),
    [(Ontology({"by": []}), {"by bus": 1.0}), (Ontology({"by": ["ferry"]}), {"by ferry": 1.0})],
)
def test_the_values_of_the_training_ontology_are_found_where_the_given_one_allows_them(ontology, expected):
    trained = Vocabulary(ontology=TRAVEL.to_dict())
    assert spelled("bus or ferry", vocabulary=trained, ontology=ontology) == expected
