"""The settings of Lee and Kim's tracker, and its training schedule."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from jaxdst.settings import BatchRows, Epochs, LearningRate, Regularisation, Settings, Stage, Units


class LeeKimSettings(Settings, frozen=True, kw_only=True):
    """In the tracker's name, `l` is the LSTM, `s` the simple gradient and `c` the cascading one."""

    fine_tunable: ClassVar = Settings.fine_tunable | {"iterations", "optimizer"}

    partitions: Annotated[int, Meta(ge=2, le=1024, description="P, the partitions kept after a turn.")] = 10
    histories: Annotated[int, Meta(ge=1, le=1024, description="M, the LSTM histories kept after a turn.")] = 3
    units: Units = 50
    hypotheses: Annotated[int, Meta(ge=1, le=100, description="N, the hypotheses read per turn.")] = 8
    inputs: Annotated[int, Meta(ge=6, le=404, description="Distinct features that the LSTM reads per turn.")] = 16
    epochs: Epochs = 6
    learning_rate: LearningRate = 0.03
    regularisation: Regularisation = 1e-4
    batch_rows: BatchRows = 16
    optimizer: Annotated[Literal["lbfgs", "adam"], Meta(description="The optimiser of the cascading stage.")] = "lbfgs"
    iterations: Annotated[int, Meta(ge=0, le=100_000, description="Passes in the cascading stage.")] = 34
    init_scale: Annotated[float, Meta(ge=0, le=100, description="Spread of the random feature weights.")] = 0.1
    consistency: Annotated[
        Literal["act", "slot"], Meta(description="Whether the direct edge judges whole acts only, or each slot too.")
    ] = "slot"
    prior: Annotated[
        Literal["counts", "slot", "value"],
        Meta(description="Equation 7 as printed, or learned per slot, or per value too."),
    ] = "value"
    pruned_histories: Annotated[
        Literal["dropped", "moved"], Meta(description="What becomes of the mass on histories past the M best.")
    ] = "moved"
    offlist: Annotated[
        Literal["bias", "remainder"], Meta(description="Whether the off-list act scores 0, or what the list leaves.")
    ] = "remainder"
    reward: Annotated[
        Literal["contains", "equals"], Meta(description="Which partitions equation 18 rewards, given the true goal.")
    ] = "equals"

    @property
    def has_lstm(self) -> bool:
        return "l" in self.tracker

    def stages(self) -> list[Stage]:
        """Section 4.2. The simple gradient is not the slope of the loss, so its stage has no line search."""
        simple = Stage("simple", "adam", self.epochs, self.learning_rate, gradient="simple")
        cascading = Stage("cascading", self.optimizer, self.iterations, self.learning_rate / 3)
        return [simple, cascading] if "s" in self.tracker else [cascading]
