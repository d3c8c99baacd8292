"""The evidence that one turn gives for goals, as the DSTC2 rule trackers count it."""

from functools import lru_cache

from jaxdst.dialog.acts import CACHED_TEXTS
from jaxdst.dialog.meaning import Context, interpret, read_utterance
from jaxdst.dialog.turns import Turn


def goal_evidence(turn: Turn) -> dict[str, dict[str, float]]:
    """The total score of the hypotheses that give each slot each value. Names are folded."""
    context = _context(turn.system)
    evidence: dict[str, dict[str, float]] = {}
    for hypothesis, score in turn.user:
        for slot, value in interpret(hypothesis, context).sets.items():
            if slot in evidence:
                scores = evidence[slot]
                scores[value] = scores.get(value, 0.0) + score
            else:
                evidence[slot] = {value: score}
    return evidence


def at_most_one(scores: dict[str, float]) -> dict[str, float]:
    """The scores, rescaled if they total over 1."""
    total = sum(scores.values())
    return {name: score / total for name, score in scores.items()} if total > 1.0 else scores


@lru_cache(CACHED_TEXTS)
def _context(system: str) -> Context:
    """For these trackers `this` refers only to a slot that was requested, not to one in a confirmation or a choice."""
    utterance = read_utterance(system)
    return Context(utterance.requests[-1] if utterance.requests else None, utterance.context.confirmed)
