"""Every choice that goes into a learned tracker. Each field is also a flag of `jaxdst train`."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from jaxdst.errors import JaxdstError

Places = Annotated[int, Meta(ge=3, le=30, description="Values that a state holds per slot, dontcare included.")]
Mentions = Annotated[int, Meta(ge=1, le=28, description="Values that one turn can bring up per slot.")]
Epochs = Annotated[int, Meta(ge=0, le=100_000, description="Passes over the training set with minibatch Adam.")]
LearningRate = Annotated[float, Meta(gt=0, le=1e6, description="Adam's peak learning rate.")]
Regularisation = Annotated[float, Meta(ge=0, le=1e6, description="Weight of half the squared norm of the weights.")]
BatchRows = Annotated[int, Meta(ge=1, le=4096, description="Minibatch size, in rows of 32 turns.")]
Units = Annotated[int, Meta(ge=1, le=1024, description="Recurrent units.")]
Names = Annotated[bool, Meta(description="Learn weights for particular slots and values.")]
Gradient = Annotated[
    Literal["cascading", "simple"], Meta(description="Whether the gradient flows back through earlier turns.")
]


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="model"):
    """What all learned trackers have."""

    tracker: str
    places: Places = 8
    mentions: Mentions = 5
    names: Names = True
    epochs: Epochs = 10
    learning_rate: LearningRate = 0.01
    regularisation: Regularisation = 0.0
    batch_rows: BatchRows = 8

    @property
    def uses_asr(self) -> bool:
        return getattr(self, "use_asr", False)

    def __post_init__(self) -> None:
        if self.mentions > self.places - 2:
            raise JaxdstError("places must exceed mentions by 2, to keep dontcare and the likeliest value")


class GenerativeSettings(Settings, frozen=True, kw_only=True, tag="generative"):
    """Lee and Kim's tracker. In its name, `l` is the LSTM, `s` the simple gradient and `c` the cascading one."""

    tracker: Literal["c", "sc", "lc", "lsc"] = "lsc"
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


class DnnSettings(Settings, frozen=True, kw_only=True, tag="dnn"):
    """Henderson, Thomson and Young's tracker."""

    tracker: Literal["dnn"] = "dnn"
    places: Places = 12
    mentions: Mentions = 8
    window: Annotated[int, Meta(ge=1, le=100, description="T, the turns that are seen one by one.")] = 10
    features: Annotated[Literal["F1", "F2", "F3", "F4"], Meta(description="The set of feature functions.")] = "F4"
    hidden: Annotated[
        tuple[Annotated[int, Meta(ge=1, le=1024)], ...], Meta(description="Hidden layer sizes; empty for none.")
    ] = (20, 10, 2)
    initialisation: Annotated[
        Literal["separate", "single", "shared"],
        Meta(description="A network per slot, one for all, or one and then many."),
    ] = "shared"
    epochs: Epochs = 30
    shared_epochs: Annotated[int, Meta(ge=0, le=100_000, description="Passes before the slots part ways.")] = 10
    patience: Annotated[int, Meta(ge=1, description="Stop after this many passes with no held-out gain.")] = 3
    learning_rate: LearningRate = 0.005
    regularisation: Regularisation = 1e-3


Part = Literal["transition", "memory", "unheard", "system_values", "cues", "matches"]


class DynamicSettings(Settings, frozen=True, kw_only=True, tag="dynamic"):
    """The default tracker: a Bayesian filter in which goals can change."""

    tracker: Literal["dynamic"] = "dynamic"
    units: Units = 16
    width: Annotated[int, Meta(ge=1, le=1024, description="Width of the hidden layers.")] = 32
    use_asr: Annotated[bool, Meta(description="Also read the recogniser's N-best words.")] = False
    epochs: Epochs = 16
    learning_rate: LearningRate = 0.02
    weight_decay: Annotated[float, Meta(ge=0, le=100, description="Adam's decoupled weight decay.")] = 0.2
    dropout: Annotated[float, Meta(ge=0, lt=1, description="How often a name is hidden in training.")] = 0.3
    gradient: Gradient = "cascading"
    without: Annotated[tuple[Part, ...], Meta(description="Parts to leave out, for ablations.")] = ()


AnySettings = GenerativeSettings | DnnSettings | DynamicSettings
SETTINGS_BY_TRACKER: dict[str, type[AnySettings]] = {
    "dynamic": DynamicSettings,
    "dnn": DnnSettings,
    **dict.fromkeys(("c", "sc", "lc", "lsc"), GenerativeSettings),
}


def make_settings(tracker: str = "dynamic", **chosen: Any) -> AnySettings:
    """Checked settings for a tracker: its defaults, with `chosen` on top."""
    if tracker not in SETTINGS_BY_TRACKER:
        raise JaxdstError(f"there is no learned tracker {tracker!r}; choose from {', '.join(SETTINGS_BY_TRACKER)}")
    kind = SETTINGS_BY_TRACKER[tracker]
    for name, value in chosen.items():
        if name not in kind.__struct_fields__:
            raise JaxdstError(f"the {tracker} tracker has no setting {name}")
        try:
            msgspec.convert(value, next(f.type for f in msgspec.structs.fields(kind) if f.name == name), strict=False)
        except msgspec.ValidationError as error:
            raise JaxdstError(f"bad value {value!r} for {name}: {error}") from error
    try:
        return msgspec.convert({"tracker": tracker, **chosen}, kind, strict=False)
    except msgspec.ValidationError as error:
        raise JaxdstError(str(error)) from error
