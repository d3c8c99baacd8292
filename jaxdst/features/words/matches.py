"""String matches: the values and requests that the words spell out, less those that the SLU rules out."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from jaxdst.dialog.meaning import Pair
from jaxdst.dialog.ontology import Ontology
from jaxdst.features.acts import GIVING, Hypothesis, ValueFeature
from jaxdst.features.vocabulary import Vocabulary
from jaxdst.features.words.phrases import PhraseFinder, Sentence
from jaxdst.features.words.targets import Target, WordEvidence

_KINDS = len(WordEvidence)
_VOTES: dict[int, int] = dict.fromkeys(GIVING, 1) | {ValueFeature.DENIED: -1, ValueFeature.NEGATED: -1}


class Matches(NamedTuple):
    """What a turn's sentences spell out.

    Attributes:
        evidence: Each target's `WordEvidence`, but for `NGRAMS`. Any other target reads as zeros.
        kept: For each target that is spelled out, the share of its words' weight that the SLU has left it.
    """

    evidence: dict[Target, list[float]]
    kept: dict[Target, float]


def exact_matcher(vocabulary: Vocabulary, ontology: Ontology | None) -> PhraseFinder[Target]:
    """Finds the values and requestable slots that training or the ontology names, and the ontology allows."""
    known = [each for each in (vocabulary.ontology and Ontology.from_dict(vocabulary.ontology), ontology) if each]
    texts = {pair: pair[1] for pair in vocabulary.values}
    for each in known:
        texts |= {(slot, value): text for slot, values in each.values.items() for value, text in values.items()}
    spellings = [
        (Target("value", slot, value), text)
        for (slot, value), text in texts.items()
        if ontology is None or ontology.allows(slot, value)
    ]
    return PhraseFinder(spellings + [(Target("request", slot), slot) for each in known for slot in each.requests])


def matches_of(
    finder: PhraseFinder[Target], sentences: Sequence[Sentence], hypotheses: Sequence[Hypothesis]
) -> Matches:
    """A match cannot tell "tea, not milk" from "milk, not tea". So it yields to the SLU's denials and choices."""
    votes: dict[Pair, float] = defaultdict(float)
    for score, _, acts in hypotheses:
        for pair, feature in acts.values:
            votes[pair] += score * _VOTES.get(feature, 0)
    evidence: dict[Target, list[float]] = defaultdict(lambda: [0.0] * _KINDS)
    whole: dict[Target, float] = defaultdict(float)
    for probability, flat, words in sentences:
        found = finder.find(words)
        chosen = [target for target, inside in found if not inside and votes[target[1:]] > 0.0]
        for target, inside in found:
            if inside:
                evidence[target][WordEvidence.INSIDE] += flat
                continue
            rival = max([votes[other[1:]] for other in chosen if _rivals(target, other)], default=0.0)
            kept = 1.0 - min(max(rival - votes[target[1:]], 0.0), 1.0)
            evidence[target][WordEvidence.SPELLED] += probability * kept
            evidence[target][WordEvidence.SPELLED_FLAT] += flat * kept
            whole[target] += flat
    shares = {target: evidence[target][WordEvidence.SPELLED_FLAT] / flat for target, flat in whole.items()}
    return Matches(evidence, shares)


def _rivals(first: Target, second: Target) -> bool:
    """Two values of one slot, or one value of two slots, as in "from Oslo"."""
    return first.kind == second.kind == "value" and (first.name == second.name) != (first.value == second.value)
