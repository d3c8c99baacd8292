"""What a yes or a no says about each value, given what the system put up for it, and the factors that follow."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from jaxdst.features.act_block import given
from jaxdst.features.acts import Reply, ValueFeature
from jaxdst.trackers.dynamic.settings import DynamicSettings
from jaxdst.trackers.dynamic.update import ByCandidate, BySlot, Denial

Heard = Float[Array, "slots candidates features"]
Replies = Float[Array, " replies"]

_BELIEVED = 1 / 3
"""A value with this much belief counts as wholly refused when it is ruled out. One that was only offered does not."""
_FORGIVEN = 0.25
"""The share of its refusals that a value loses each time that the user insists on it."""
_AUDIBLE = 0.07
"""An SLU's scores for short answers are often low, so about this much is enough to show that the user spoke."""


class Standing(NamedTuple):
    """What the conversation has settled about each candidate.

    Attributes:
        on_offer: The probability that an offer of it still waits for its answer.
        refusals: How often it was believed and then refused.
        excluded: The probability that the user has ruled it out, and not given it since.
    """

    on_offer: ByCandidate
    refusals: ByCandidate
    excluded: ByCandidate


class Evidence(NamedTuple):
    """What a turn holds about each candidate.

    Attributes:
        acts: Each `ValueFeature`, with every yes and no counted as one to the candidate itself.
        context: Whether it is on offer, and how much of a yes and of a no came to it so.
        possible: The probability that it could become the goal unheard, as one that was ruled out cannot.
    """

    acts: Heard
    context: Float[Array, "slots candidates 3"]
    possible: ByCandidate


def evidence_of(
    heard: Heard,
    replies: Replies,
    unlisted: BySlot,
    belief: ByCandidate,
    standing: Standing,
    settings: DynamicSettings,
) -> Evidence:
    """A recogniser repeats its mistakes, so each refusal of a value discounts the hypotheses that give it again."""
    yes = said_yes(heard, replies, unlisted, standing.on_offer)
    no = said_no(heard, replies, unlisted, standing.on_offer, settings.steadiness * belief)
    # The block of acts has already counted the answers to a single explicit confirmation.
    more_yes = settings.answering * jnp.maximum(yes - heard[..., ValueFeature.AFFIRMED], 0.0)
    more_no = settings.answering * jnp.maximum(no - ruled_out(heard), 0.0)
    doubted = heard[..., ValueFeature.INFORMED] * (1.0 - (1.0 - settings.doubt) ** standing.refusals)
    changes = {ValueFeature.AFFIRMED: more_yes, ValueFeature.NEGATED: more_no, ValueFeature.INFORMED: -doubted}
    for feature, change in changes.items():
        heard += change[..., None] * (jnp.arange(len(ValueFeature)) == feature)
    context = jnp.stack([standing.on_offer, more_yes, more_no], -1)
    return Evidence(heard, context, 1.0 - settings.answering * standing.excluded)


def said_yes(heard: Heard, replies: Replies, unlisted: BySlot, on_offer: ByCandidate) -> ByCandidate:
    """P(yes to v). It takes all that was read back, implied or offered, but for a slot that it changes."""
    proposed = jnp.maximum(
        jnp.maximum(heard[..., ValueFeature.CONFIRMING], heard[..., ValueFeature.IMPLYING]), on_offer
    )
    changed = (heard[..., ValueFeature.INFORMED] + heard[..., ValueFeature.DENIED]).sum(-1, keepdims=True)
    yes = replies[Reply.YES] + jnp.maximum(replies[Reply.YES_AND] - changed - unlisted[:, None], 0.0)
    return yes * proposed / jnp.maximum(proposed.sum(-1, keepdims=True), 1.0)


def said_no(
    heard: Heard, replies: Replies, unlisted: BySlot, on_offer: ByCandidate, agreeable: ByCandidate
) -> ByCandidate:
    """P(no to v). It is to a choice or a read-back, or else to an offer, or else to what was implied."""
    confirming, choices = heard[..., ValueFeature.CONFIRMING], heard[..., ValueFeature.SELECTING]
    informed = heard[..., ValueFeature.INFORMED]
    in_passing = jnp.where(on_offer.any(), on_offer, heard[..., ValueFeature.IMPLYING])
    questioned = jnp.where(confirming.any() | choices.any(), confirming, in_passing)
    # A no that comes with a new value is explained by it, and leaves the rest alone.
    explained = (informed * (1.0 - questioned) + heard[..., ValueFeature.DENIED]).sum() + unlisted.sum()
    to_questioned = replies[Reply.NO] + jnp.maximum(replies[Reply.NO_BUT] - explained, 0.0)
    to_choices = replies[Reply.NO] + jnp.maximum(replies[Reply.NO_BUT] - informed, 0.0)
    return jnp.maximum(to_questioned * questioned * blame(questioned, agreeable)[:, None], to_choices * choices)


def blame(questioned: ByCandidate, agreeable: ByCandidate) -> BySlot:
    """The share of its probability that each slot's questioned value loses to a no, which says that not all are right.

    `agreeable` is q, P(the user would agree to the value). By Bayes' rule it keeps (1 - Π_others q) / (1 - Π_all q).
    """
    agrees = jnp.where(questioned.any(-1), (questioned * agreeable).sum(-1), 1.0)
    others = jnp.where(jnp.eye(len(agrees), dtype=bool), 1.0, agrees).prod(-1)
    return 1.0 - (1.0 - others) / jnp.maximum(1.0 - others * agrees, 1e-6)


def denial_of(heard: Heard, unlisted: BySlot, belief: ByCandidate, settings: DynamicSettings) -> Denial:
    """What a value loses goes to those that the turn gives, and then to its rivals in proportion to their belief.

    The user may also have changed their mind, to a value that is unheard. One that is both given and ruled out in the
    turn is in doubt. A value that the list lacks rules out every other that the turn does not give.
    """
    stated = given(heard) * (1.0 - settings.doubt * ruled_out(heard))
    rivals = belief * (ruled_out(heard) == 0)
    all_else = 1.0 - (belief - rivals).sum(-1, keepdims=True) + 1.0 - settings.steadiness
    unstated = jnp.maximum(1.0 - given(heard).sum(-1, keepdims=True) - unlisted[:, None], 0.0)
    instead = stated + settings.answering * unstated * rivals / jnp.maximum(all_else, 1e-6)
    rejected = jnp.minimum(ruled_out(heard) + unlisted[:, None] * (given(heard) == 0), 1.0)
    return Denial(settings.denial * rejected, instead, settings.denial * unlisted)


def spoke_of_values(heard: Heard, replies: Replies, has_words: Bool[Array, ""] | bool) -> BySlot:
    """P(the user said more about a slot than silence, a question or a bare no can).

    A request does bear on values that the system has just stated, since the user lets them pass.
    """
    stated = heard[..., ValueFeature.STATING].any(-1)
    spoke = replies[Reply.STATEMENT :].sum() + stated * replies[Reply.REQUEST]
    return jnp.where(has_words, 1.0, jnp.tanh(spoke / _AUDIBLE))


def next_standing(standing: Standing, heard: Heard, replies: Replies, belief: ByCandidate) -> Standing:
    """An offer stands through silence and questions, until it is answered. A yes to a value clears its refusals."""
    unanswered = jnp.maximum(1.0 - replies[Reply.NO] - replies[Reply.YES :].sum(), 0.0)
    forgiven = heard[..., ValueFeature.AFFIRMED] + _FORGIVEN * heard[..., ValueFeature.INFORMED]
    refused = jnp.minimum(belief / _BELIEVED, 1.0) * ruled_out(heard)
    return Standing(
        standing.on_offer * unanswered,
        standing.refusals * jnp.maximum(1.0 - forgiven, 0.0) + refused,
        jnp.clip(standing.excluded + ruled_out(heard) - given(heard), 0.0, 1.0),
    )


def ruled_out(heard: Heard) -> ByCandidate:
    return heard[..., ValueFeature.DENIED] + heard[..., ValueFeature.NEGATED]
