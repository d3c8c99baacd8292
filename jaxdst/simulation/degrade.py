"""Worse versions of any dialog, real or simulated, to measure or train robustness. Labels stay as they are."""

from collections.abc import Callable
from functools import lru_cache
from operator import itemgetter
from random import Random

from msgspec.structs import replace

from jaxdst.dialog.acts import THIS, Act, fold, format_acts, parse_acts
from jaxdst.dialog.meaning import read_utterance
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog, NBest
from jaxdst.simulation.domain import Domain, act
from jaxdst.simulation.recogniser import Recogniser
from jaxdst.simulation.scores import distort
from jaxdst.simulation.settings import Noise

_domain_of = lru_cache(4)(Domain)


def one_best(dialog: Dialog, certain: bool = False) -> Dialog:
    """Keeps only the best SLU and ASR hypotheses, with their scores or, if `certain`, with a score of 1."""
    return _rewrite(dialog, lambda ranked: [(text, 1.0 if certain else score) for text, score in ranked[:1]])


def miscalibrated(dialog: Dialog, seed: int = 0) -> Dialog:
    """Keeps every list's ranking, but makes the dialog's scores far too sharp or far too flat, and noisy."""
    rng = Random(f"{seed} {dialog.id}")
    sharpness = rng.uniform(2.0, 4.0) ** rng.choice((-1, 1))

    def rescore(ranked: NBest) -> NBest:
        scores = distort([score for _, score in ranked], sharpness, 1.0, rng)
        return [(text, score) for (text, _), score in zip(ranked, scores, strict=True)]

    return _rewrite(dialog, rescore)


def misheard(dialog: Dialog, ontology: Ontology, noise: Noise | None = None, seed: int = 0) -> Dialog:
    """Passes each turn's best SLU hypothesis through a simulated recogniser, by default one drawn for this dialog."""
    domain, rng = _domain_of(ontology), Random(f"misheard {seed} {dialog.id}")
    recogniser = Recogniser(domain, list(domain.values), noise or Noise.draw(rng), rng)
    turns = []
    for turn in dialog.turns:
        best = max(turn.user, key=itemgetter(1))[0] if turn.user else ""
        said = [each for acts in parse_acts(best) for each in _one_pair_each(acts, domain)]
        heard = recogniser.hear(said, asked=bool(read_utterance(turn.system).context.slot))
        turns.append(replace(turn, user=[(format_acts(hypothesis), score) for hypothesis, score in heard]))
    return replace(dialog, turns=turns)


def _one_pair_each(whole: Act, domain: Domain) -> list[Act]:
    """Each can be lost or mistaken alone. The recogniser knows only the domain's slots, in their own spelling."""
    known = domain.ontology.requests if whole.type == "request" else domain.ontology.slots | {THIS: THIS}
    acts = [act(whole.type, known[fold(slot)], value) for slot, value in whole.pairs if fold(slot) in known]
    return acts if whole.pairs else [whole]


def _rewrite(dialog: Dialog, change: Callable[[NBest], NBest]) -> Dialog:
    # All SLU lists go first, so that their draws do not depend on whether the dialog was read with its ASR lists.
    users = [change(_ranked(turn.user)) for turn in dialog.turns]
    turns = [
        replace(turn, user=user or turn.user, asr=change(_ranked(turn.asr)))
        for turn, user in zip(dialog.turns, users, strict=True)
    ]
    return replace(dialog, turns=turns)


def _ranked(hypotheses: NBest) -> NBest:
    """Best first, with repeats added up. Ties go by text, so that the order given does not matter."""
    totals: dict[str, float] = {}
    for text, score in hypotheses:
        totals[text] = min(1.0, totals.get(text, 0.0) + score)
    return sorted(totals.items(), key=lambda entry: (-entry[1], entry[0]))
