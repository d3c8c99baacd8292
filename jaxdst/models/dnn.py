"""Henderson, Thomson and Young (2013): one network scores every candidate value from a window of features."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from jaxdst.encoding.layout import UNNAMED, EncodedLabel, EncodedTurn, Room, SlotFeature
from jaxdst.encoding.layout import ValueFeature as Feature
from jaxdst.encoding.report import Report
from jaxdst.encoding.vocabulary import Vocabulary
from jaxdst.models.model import Model, Params, Stage, call, look_up, report_of, right_places, room_of, with_row
from jaxdst.models.places import admit, first_numbers
from jaxdst.settings import DnnSettings

# How many of the functions of a value (1 to 6, and 9) each feature set takes.
_VALUE_FUNCTIONS = {"F1": 1, "F2": 6, "F3": 6, "F4": 7}
_SLOT_FUNCTIONS = 3


class DnnState(NamedTuple):
    """A window has the last T turns, latest first, then the sum of all older ones.

    Attributes:
        candidates: The places whose values have been SLU hypotheses: the paper's S.
        given: The probability of the value that the application set, until the user brings the slot up again.
    """

    numbers: Float[Array, "slots places"]
    candidates: Bool[Array, "slots places"]
    belief: Float[Array, "slots places"]
    given: Float[Array, "slots places"]
    value_window: Float[Array, "slots places window value_functions"]
    slot_window: Float[Array, "slots window slot_functions"]


class Scorer(nn.Module):
    """Figure 1: E(t, v) for each of a slot's values, and B, the score of "other"."""

    hidden: tuple[int, ...]

    @nn.compact
    def __call__(
        self, value_window: Float[Array, "places window functions"], slot_window: Float[Array, "window functions"]
    ) -> tuple[Float[Array, " places"], Float[Array, ""]]:
        first, *later = (*self.hidden, 1)
        # One input layer in two parts, as most inputs are the same for every value. Those start at zero, so that an
        # act type which training never puts in some part of the window has no random effect there.
        layer = nn.Dense(first, name="of_value")(value_window.reshape(len(value_window), -1))
        if slot_window.size:
            layer += nn.Dense(first, use_bias=False, kernel_init=nn.initializers.zeros, name="of_slot")(
                slot_window.T.ravel()
            )
        for width in later:
            layer = nn.Dense(width)(jnp.tanh(layer))
        return layer[:, 0], self.param("other", nn.initializers.zeros, ())


class DnnModel(Model[DnnState]):
    """A slot's network is the `shared` weights plus its `own`. A slot unseen in training gets the mean of those."""

    def __init__(self, settings: DnnSettings, vocabulary: Vocabulary) -> None:
        self.settings, self.vocabulary = settings, vocabulary
        self.scorer = Scorer(settings.hidden)
        self._own_networks = 0 if settings.initialisation == "single" else len(vocabulary.slots)

    def init_params(self, key: PRNGKeyArray, turn: EncodedTurn) -> Params:
        state = self.init(room_of(turn))
        shared = self.scorer.init(key, state.value_window[0], state.slot_window[0])["params"]
        return {
            "shared": shared,
            "own": jax.tree.map(lambda leaf: jnp.zeros((self._own_networks, *leaf.shape)), shared),
        }

    def init(self, room: Room) -> DnnState:
        settings, places = self.settings, (room.slots, self.settings.places)
        act_types = len(self.vocabulary.user_acts) + len(self.vocabulary.system_acts)
        slot_functions = {"F3": act_types, "F4": _SLOT_FUNCTIONS + act_types}.get(settings.features, 0)
        return DnnState(
            first_numbers(*places),
            jnp.zeros(places, bool),
            jnp.zeros(places),
            jnp.zeros(places),
            jnp.zeros((*places, settings.window + 1, _VALUE_FUNCTIONS[settings.features])),
            jnp.zeros((room.slots, settings.window + 1, slot_functions)),
        )

    def step(self, params: Params, state: DnnState, turn: EncodedTurn) -> tuple[DnnState, Report]:
        admission = admit(state.numbers, state.belief, turn.numbers)
        heard = admission.by_place(turn.value_features)
        of_value = self._value_functions(heard, turn)[..., : state.value_window.shape[-1]]
        of_slot = self._slot_functions(heard, turn)
        of_slot = of_slot[:, of_slot.shape[-1] - state.slot_window.shape[-1] :]
        value_window = _slide(jnp.where(admission.fresh[..., None, None], 0.0, state.value_window), of_value)
        slot_window = _slide(state.slot_window, of_slot)
        candidates = (state.candidates & ~admission.fresh) | (heard[..., : Feature.DENIED].sum(-1) > 0)

        scores, other = self._score(params, turn.slot_ids, value_window, slot_window)
        belief = jax.nn.softmax(jnp.column_stack([jnp.where(candidates, scores, -1e9), other]))[:, :-1]
        given = state.given * (heard[..., : Feature.CHECKED].sum((1, 2)) == 0)[:, None]
        belief = jnp.where(given.any(-1, keepdims=True), given, belief)
        state = DnnState(admission.numbers, candidates, jax.lax.stop_gradient(belief), given, value_window, slot_window)
        return state, _report(state.numbers, belief)

    def loss(self, report: Report, label: EncodedLabel) -> Float[Array, ""]:
        """Minus the log likelihood of the right values together, or of "other" if no candidate is right."""
        right = right_places(report, label) & (report.values > 0)
        likelihood = jnp.where(right.any(-1), (report.values * right).sum(-1), report.unsaid)
        return -label.has_goal * jnp.log(likelihood + 1e-7).sum()

    def assign(
        self, params: Params, state: DnnState, turn: EncodedTurn, row: Int[Array, ""]
    ) -> tuple[DnnState, Report]:
        told, _ = self.step(params, self.init(room_of(turn)), turn)
        certain = told.candidates.astype(told.belief.dtype)
        state = with_row(state, told._replace(belief=certain, given=certain), jnp.arange(len(certain)) == row)
        return state, _report(state.numbers, state.belief)

    def stages(self) -> list[Stage]:
        """Section 4.4."""
        settings = self.settings
        last = Stage(
            "per slot", "adam", settings.epochs, settings.learning_rate, frozen=("shared",), patience=settings.patience
        )
        shared = last._replace(name="shared", frozen=("own",))
        if not self._own_networks:
            return [shared]
        return (
            [last] if settings.initialisation == "separate" else [shared._replace(passes=settings.shared_epochs), last]
        )

    def _score(
        self,
        params: Params,
        slot_ids: Float[Array, " slots"],
        value_window: Float[Array, "slots places window functions"],
        slot_window: Float[Array, "slots window functions"],
    ) -> tuple[Float[Array, "slots places"], Float[Array, " slots"]]:
        """Every slot's scores from that slot's own network."""

        def score(weights: Params, values: Array, slot: Array) -> tuple[Array, Array]:
            return call(self.scorer, weights, values, slot)

        if not self._own_networks:
            return jax.vmap(score, (None, 0, 0))(params["shared"], value_window, slot_window)

        def weights_by_row(shared: Array, own: Array) -> Array:
            return shared + own.mean(0) + look_up(own - own.mean(0), slot_ids, UNNAMED + 1)

        return jax.vmap(score)(jax.tree.map(weights_by_row, params["shared"], params["own"]), value_window, slot_window)

    def _value_functions(
        self, heard: Float[Array, "slots places features"], turn: EncodedTurn
    ) -> Float[Array, "slots places 7"]:
        """Section 3.1, functions 1 to 6 and 9."""
        informed, implied = heard[..., Feature.INFORMED], heard[..., Feature.IMPLYING]
        rank = 1 + (informed[:, None, :] > informed[:, :, None] + 1e-6).sum(-1)
        go_back, negate = (self._user_act(turn, name) for name in ("goback", "negate"))
        contradicted = informed.sum(-1, keepdims=True) - informed + heard[..., Feature.DENIED] + go_back + negate
        functions = [
            informed,
            (informed > 0) / rank,
            heard[..., Feature.AFFIRMED],
            heard[..., Feature.NEGATED],
            go_back * jnp.maximum(implied, heard[..., Feature.CONFIRMING]),
            implied * jnp.maximum(1.0 - contradicted, 0.0),
            heard[..., Feature.REFUSING],
        ]
        return jnp.stack(functions, -1)

    def _slot_functions(
        self, heard: Float[Array, "slots places features"], turn: EncodedTurn
    ) -> Float[Array, "slots functions"]:
        """Functions 10 to 12, then 7 and 8."""
        confirmed = (heard[..., Feature.CONFIRMING] + heard[..., Feature.IMPLYING]).max(-1)
        informed = (heard[..., Feature.STATING] - heard[..., Feature.IMPLYING]).max(-1)
        act_types = jnp.tile(jnp.concatenate([turn.user_acts, turn.system_acts]), (len(heard), 1))
        return jnp.column_stack([confirmed, turn.slot_features[:, SlotFeature.ASKED], informed, act_types])

    def _user_act(self, turn: EncodedTurn, name: str) -> Float[Array, ""] | float:
        known = self.vocabulary.user_acts
        return turn.user_acts[known.index(name)] if name in known else 0.0


def _slide(
    window: Float[Array, "*rows window functions"], latest: Float[Array, "*rows functions"]
) -> Float[Array, "*rows window functions"]:
    older = window[..., -2:, :].sum(-2, keepdims=True)
    return jnp.concatenate([latest[..., None, :], window[..., :-2, :], older], -2)


def _report(numbers: Float[Array, "slots places"], belief: Float[Array, "slots places"]) -> Report:
    """The scorers read "other" as nothing said."""
    other = jnp.maximum(1.0 - belief.sum(-1), 0.0)
    return report_of(numbers=numbers, values=belief, unsaid=other, unheard=jnp.zeros_like(other))
