"""The dynamic tracker with one part taken out at a time. Give this file to a command as --plugin to use them."""

from typing import Any

import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxdst import extend
from jaxdst.extend import GoalMemory, GoalNetwork, Transition, ValueFeature


@extend.register_component("fixed-goal")
class FixedGoal(GoalNetwork):
    """A value is never given up."""

    def __call__(self, *inputs: Any) -> tuple[Transition, GoalMemory]:
        transition, memory = super().__call__(*inputs)
        return transition._replace(leave=0.0 * transition.leave), memory


@extend.register_component("forgetful")
class Forgetful(GoalNetwork):
    """The recurrent memory stays at zero."""

    def __call__(self, belief: extend.GoalBelief, memory: GoalMemory, *inputs: Any) -> tuple[Transition, GoalMemory]:
        return super().__call__(belief, memory, *inputs)[0], memory


class AlwaysHeard(GoalNetwork):
    """No goal becomes unheard."""

    def __call__(self, *inputs: Any) -> tuple[Transition, GoalMemory]:
        transition, memory = super().__call__(*inputs)
        never = jnp.zeros_like(transition.unsaid_stays)
        return transition._replace(unsaid_to_unheard=never, value_to_unheard=never), memory


@extend.register_component("blind-to-system-values")
class BlindToSystemValues(GoalNetwork):
    """It is not told what the system did with a value."""

    def __call__(self, *inputs: Any) -> tuple[Transition, GoalMemory]:
        *state, evidence, turn, summary = inputs
        acts = evidence.acts.at[..., ValueFeature.CONFIRMING :].set(0.0)
        return super().__call__(*state, evidence._replace(acts=acts, context=0.0 * evidence.context), turn, summary)


class _HeardGoalsModel(extend.DynamicModel):
    def loss(self, posterior: extend.Posterior, label: extend.EncodedLabel) -> Float[Array, ""]:
        never_heard = label.said & ~extend.right_candidates(posterior, label).any(-1)
        return super().loss(posterior, label) + (never_heard * extend.goal_log_likelihoods(posterior, label)).sum()


@extend.register_tracker
class HeardGoalsOnly(extend.Dynamic):
    """`AlwaysHeard`, with no loss for a goal that it has no way to believe."""

    names = ("dynamic-always-heard",)

    def model(self, settings: Any, vocabulary: Any) -> extend.DynamicModel:
        return _HeardGoalsModel(settings, vocabulary, goal_network=AlwaysHeard)


@extend.register_tracker
class MatchesOnly(extend.Dynamic):
    """No n-gram regression is fitted, which leaves the words to the string matches."""

    names = ("dynamic-matches-only",)
    fit_inputs = extend.TrackerSpec.fit_inputs
