"""Swaps Lee and Kim's observation model for a custom one, and trains it with plain `jax.grad` and optax.

The custom model has one weight, a power to raise the SLU's scores to. It is trained together with the tracker's other
components, on simulated dialogs.
"""

import jax
import jax.numpy as jnp
import optax
from flax import linen as nn

import jaxdst
from jaxdst import pure
from jaxdst.simulation import Style


class Tempered(nn.Module):
    """Pr(observation | act) for each hypothesis and, last, the off-list act."""

    @nn.compact
    def __call__(self, turn: pure.EncodedTurn) -> jax.Array:
        log_power = self.param("log_power", nn.initializers.zeros, ())
        # The floors keep the gradient finite at a score of 0, and leave every act possible.
        return (turn.scores + 1e-6) ** jnp.exp(log_power) + 1e-3


ontology = {"size": ["small", "medium", "large"], "topping": ["ham", "olive", "onion", "pepper"]}
corpus = jaxdst.simulate(ontology, 60, style=Style(max_turns=6))
model, encode = pure.build(corpus, "c")
model.observation = Tempered()
turns, labels = encode(corpus)

params = jax.jit(model.init_params)(jax.random.key(0), jax.tree.map(lambda array: array[0, 0], turns))
optimizer = optax.adam(0.05)


def mean_loss(params: pure.Params) -> jax.Array:
    return pure.total_loss(model, pure.filter_batch(model, params, turns), labels) / labels.has_goal.sum()


@jax.jit
def update(params: pure.Params, moments: optax.OptState) -> tuple[pure.Params, optax.OptState, jax.Array]:
    loss, gradient = jax.value_and_grad(mean_loss)(params)
    updates, moments = optimizer.update(gradient, moments)
    return optax.apply_updates(params, updates), moments, loss


moments = optimizer.init(params)
for step in range(41):
    params, moments, loss = update(params, moments)
    if step % 10 == 0:
        print(f"step {step:2}: loss {loss:.4f}, power {jnp.exp(params['observation']['log_power']):.2f}")
