"""The settings of Lee and Kim's tracker, and its training schedule."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from jaxdst.settings import NO_FLAG, Epochs, LearningRate, Regularisation, Settings, Stage, Units

_LSTM_RATE = 0.1
"""The share of the learning rate at which the LSTM joins in."""


class LeeKimSettings(Settings, frozen=True, kw_only=True):
    """In the tracker's name, `l` is the LSTM, `s` the simple gradient and `c` the cascading one.

    Only models of format 1 have other values than the defaults for these three.

    Attributes:
        offlist: Whether the off-list act scores what the list leaves of 1, or has only a bias.
        unknown_acts: Whether a type of system act that training hardly met can be a turn's main type.
        overflow: Whether a hypothesis whose LSTM inputs do not fit borrows the off-list act's, or joins that act.
    """

    fine_tunable: ClassVar = Settings.fine_tunable | {"iterations", "lstm_epochs", "optimizer", "log_loss", "dropout"}

    partitions: Annotated[int, Meta(ge=2, le=1024, description="P, the partitions kept after a turn.")] = 10
    histories: Annotated[int, Meta(ge=1, le=1024, description="M, the LSTM histories kept after a turn.")] = 3
    units: Units = 50
    hypotheses: Annotated[int, Meta(ge=1, le=100, description="N, the hypotheses read per turn.")] = 8
    inputs: Annotated[int, Meta(ge=6, le=404, description="Distinct features that the LSTM reads per turn.")] = 12
    consistency: Annotated[
        Literal["act", "slot"], Meta(description="Whether the direct edge judges whole acts only, or each slot too.")
    ] = "slot"
    prior: Annotated[
        Literal["counts", "value"], Meta(description="Equation 7 for each slot, or learned per slot and value.")
    ] = "value"
    pruned_histories: Annotated[
        Literal["dropped", "moved"], Meta(description="What becomes of the mass on histories past the M best.")
    ] = "moved"
    unheard: Annotated[bool, Meta(description="Tell a slot that is unsaid from one whose value went unheard.")] = True

    epochs: Epochs = 2
    iterations: Annotated[int, Meta(ge=0, le=100_000, description="Passes in the cascading stage.")] = 8
    lstm_epochs: Annotated[
        int, Meta(ge=0, le=100_000, description="Passes of a last stage that adds the LSTM; 0 has it from the start.")
    ] = 4
    optimizer: Annotated[Literal["adam", "lbfgs"], Meta(description="The optimiser after the first stage.")] = "adam"
    learning_rate: LearningRate = 0.1
    regularisation: Regularisation = 2e-4
    log_loss: Annotated[float, Meta(ge=0, le=1e6, description="Weight of the log loss beside equation 18.")] = 0.3
    dropout: Annotated[float, Meta(ge=0, lt=1, description="How often a name is hidden in training.")] = 0.3

    offlist: Annotated[Literal["remainder", "bias"], NO_FLAG] = "remainder"
    unknown_acts: Annotated[Literal["ignored", "read"], NO_FLAG] = "ignored"
    overflow: Annotated[Literal["borrows", "joins"], NO_FLAG] = "borrows"

    @property
    def has_lstm(self) -> bool:
        return "l" in self.tracker

    def stages(self) -> list[Stage]:
        """Section 4.2's two steps, and a third that adds the LSTM to a direct edge that has been fitted.

        The simple gradient is not the slope of the loss, so the first step has no line search.
        """
        gradient: Literal["simple", "cascading"] = "simple" if "s" in self.tracker else "cascading"
        lstm_last = self.has_lstm and self.lstm_epochs > 0
        without = ("lstm",) if lstm_last else ()
        stages = [
            Stage("simple" if gradient == "simple" else "first", "adam", self.epochs, self.learning_rate, gradient),
            Stage("cascading", self.optimizer, self.iterations, self.learning_rate),
        ]
        last = Stage("lstm", self.optimizer, self.lstm_epochs, _LSTM_RATE * self.learning_rate)
        return [stage._replace(without=without) for stage in stages] + [last] * lstm_last
