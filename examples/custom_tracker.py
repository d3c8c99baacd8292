"""A whole tracker of your own: the focus rule, with a small network that learns how far to trust the SLU.

python examples/custom_tracker.py
jaxdst train --plugin=examples/custom_tracker.py --tracker=trusting --trust_units=4 --dataset=... --model=...
"""

from typing import Annotated

import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float, PRNGKeyArray
from msgspec import Meta

import jaxdst
from jaxdst import extend
from jaxdst.extend import EncodedTurn, Params, Posterior


class TrustingSettings(extend.Settings, frozen=True, kw_only=True):
    """Each field is a flag of `jaxdst train`, and is kept in the model file."""

    trust_units: Annotated[int, Meta(ge=1, description="Width of the hidden layer.")] = 8
    learning_rate: float = 0.05


class Trust(nn.Module):
    """The log weights with which each candidate arrives, and stays."""

    units: int

    @nn.compact
    def __call__(self, heard: Float[Array, "slots candidates features"]) -> Float[Array, "slots candidates 2"]:
        return nn.Dense(2, kernel_init=nn.initializers.zeros)(nn.tanh(nn.Dense(self.units)(heard)))


class TrustingModel(extend.Model[Posterior]):
    """Its state is just its posterior, so saving, `set` and `clear` need no code here."""

    settings: TrustingSettings

    def init_params(self, key: PRNGKeyArray, turn: EncodedTurn) -> Params:
        return Trust(self.settings.trust_units).init(key, turn.value_features)["params"]

    def step(self, params: Params, before: Posterior, turn: EncodedTurn) -> tuple[Posterior, Posterior]:
        # The turn's values become candidates. A value that has to give way to them is unheard from then on.
        admission = extend.admit(before.value_ids, before.values, turn.value_ids)
        kept = before.values * ~admission.fresh
        unheard = before.unheard + (before.values - kept).sum(-1)

        heard = admission.by_candidate(turn.value_features)
        weights = jnp.exp(Trust(self.settings.trust_units).apply({"params": params}, heard))
        left = jnp.maximum(1.0 - extend.given(heard).sum(-1), 0.01)
        values = extend.given(heard) * weights[..., 0] + kept * left[:, None] * weights[..., 1]

        total = values.sum(-1) + left * (before.unsaid + unheard)
        after = Posterior(
            admission.value_ids, values / total[:, None], left * before.unsaid / total, left * unheard / total
        )
        return after, after


@extend.register_tracker
class Trusting(extend.TrackerSpec):
    names = ("trusting",)
    settings = TrustingSettings

    def model(self, settings: TrustingSettings, vocabulary: extend.Vocabulary) -> TrustingModel:
        return TrustingModel(settings, vocabulary)


if __name__ == "__main__":
    pizza = {"size": ["small", "medium", "large"], "topping": ["ham", "olive", "onion", "pepper"]}
    jaxdst.train(jaxdst.simulate(pizza, 300), "trusting", seeds=2).model.save("trusting.model")
    test = jaxdst.simulate(pizza, 200, seed=1)
    for model in ("focus", "trusting.model"):
        print(f"{model}: L2 {jaxdst.score(test, jaxdst.track(test, model)).featured['joint_l2']:.3f}")
