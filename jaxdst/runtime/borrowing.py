"""A tracker of goals alone takes its requested slots and its method from the focus rules."""

from jaxdst.dialog.turns import Turn
from jaxdst.features.encoder import Encoder
from jaxdst.filtering.posterior import Posterior
from jaxdst.rules.requests import RequestState, update_requests

NO_REQUESTS = RequestState()


def borrow(before: RequestState, turn: Turn, posterior: Posterior, encoder: Encoder, most: int) -> RequestState:
    """The rules' state after `turn`, if the posterior has need of them."""
    if posterior.requested is not None and posterior.method is not None:
        return before
    return update_requests(NO_REQUESTS if turn.restart else before, turn, encoder.ontology, most)
