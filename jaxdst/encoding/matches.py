"""String matches: the values and requests that the words spell out, less those that the SLU rules out."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from jaxdst.dialog.ontology import Ontology
from jaxdst.encoding.cues import target_of
from jaxdst.encoding.layout import Sign, ValueFeature
from jaxdst.encoding.marks import Hypothesis
from jaxdst.encoding.phrases import PhraseFinder, Sentence
from jaxdst.encoding.vocabulary import Vocabulary, value_key
from jaxdst.settings import DynamicSettings

_VOTES: dict[int, int] = {
    ValueFeature.INFORMED: 1,
    ValueFeature.AFFIRMED: 1,
    ValueFeature.DENIED: -1,
    ValueFeature.NEGATED: -1,
}


class Matches(NamedTuple):
    """What a turn's sentences spell out.

    Attributes:
        signs: Each target's signs, but for `CUED`. Any other target reads as zeros.
        kept: For each target that is spelled out, the share of its words' weight that the SLU has left it.
    """

    signs: dict[str, list[float]]
    kept: dict[str, float]


def phrase_finder(settings: DynamicSettings, vocabulary: Vocabulary, ontology: Ontology | None) -> PhraseFinder:
    """Finds the values and requestable slots that training or the ontology names, and the ontology allows."""
    known = [each for each in (vocabulary.ontology and Ontology.from_dict(vocabulary.ontology), ontology) if each]
    keys = [value_key(slot, value) for each in known for slot, values in each.values.items() for value in values]
    spellings = [
        (target_of("value", key), key.partition("\t")[2])
        for key in (*vocabulary.values, *keys)
        if ontology is None or ontology.allows(*key.split("\t"))
    ]
    spellings += [(target_of("request", slot), slot) for each in known for slot in each.requests]
    return PhraseFinder(() if "matches" in settings.without else spellings)


def matches_of(finder: PhraseFinder, sentences: Sequence[Sentence], hypotheses: Sequence[Hypothesis]) -> Matches:
    """A match cannot tell "tea, not milk" from "milk, not tea". So it yields to the SLU's denials and choices."""
    votes: dict[str, float] = defaultdict(float)
    for score, _, marks in hypotheses:
        for key, _, _, feature in marks.values:
            votes[target_of("value", key)] += score * _VOTES.get(feature, 0)
    signs: dict[str, list[float]] = defaultdict(lambda: [0.0] * len(Sign))
    whole: dict[str, float] = defaultdict(float)
    for probability, flat, words in sentences:
        found = finder.find(words)
        chosen = [target for target, inside in found if not inside and votes[target] > 0.0]
        for target, inside in found:
            if inside:
                signs[target][Sign.INSIDE] += flat
                continue
            rival = max([votes[other] for other in chosen if _rivals(target, other)], default=0.0)
            kept = 1.0 - min(max(rival - votes[target], 0.0), 1.0)
            signs[target][Sign.SPELLED] += probability * kept
            signs[target][Sign.SPELLED_FLAT] += flat * kept
            whole[target] += flat
    return Matches(signs, {target: signs[target][Sign.SPELLED_FLAT] / flat for target, flat in whole.items()})


def _rivals(target: str, other: str) -> bool:
    """Two values of one slot, or one value of two slots, as in "from Oslo"."""
    first, second = target.split("\t"), other.split("\t")
    return first[0] == second[0] == "value" and (first[1] == second[1]) != (first[2] == second[2])
