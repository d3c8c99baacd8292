"""The block of answers: what kind of reply the user gave, and what the system had on offer."""

from typing import Protocol

from jaxtyping import Array, Bool, Float

from jaxdst.features.acts import Reply, ValueFeature
from jaxdst.features.encoder import Block, ParsedTurn
from jaxdst.features.turn import TurnInputs


class AnswerInputs(TurnInputs, Protocol):
    """It comes after the block of acts, which brings the offered values up.

    Attributes:
        replies: The total score of each kind of `Reply`.
        offered: The values of this turn's offer, which a yes would accept.
        ends_offer: Whether the system has moved on from any earlier one.
        unlisted: The total score with which the user gave a value that the slot's list lacks.
    """

    replies: Float[Array, " replies"]
    offered: Bool[Array, "slots mentions"]
    ends_offer: Bool[Array, ""]
    unlisted: Float[Array, " slots"]


class AnswerBlock(Block):
    writes = AnswerInputs

    def __init__(self, accepts_offers: bool) -> None:
        self.accepts_offers = accepts_offers
        self.sizes = {"replies": len(Reply)}

    def write(self, turn: ParsedTurn) -> None:
        out, index = turn.out, turn.index
        out.ends_offer[index] = turn.prompt.ends_offer
        if turn.binding_offers:
            for pair in turn.prompt.offers:
                if position := turn.positions.get(pair):
                    out.offered[index, position[0], position[1]] = True
        for score, _, acts in turn.hypotheses:
            out.replies[index, acts.reply] += score
            for pair, feature in acts.values if turn.unlisted else ():
                if feature == ValueFeature.INFORMED and pair in turn.unlisted:
                    out.unlisted[index, turn.symbols.slot_rows[pair[0]]] += score
