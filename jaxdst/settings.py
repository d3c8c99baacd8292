"""What the settings of all learned trackers share. Each field is also a flag of `jaxdst train`."""

from typing import Annotated, ClassVar, Literal, NamedTuple

from msgspec import Meta, Struct

from jaxdst.errors import JaxdstError

Candidates = Annotated[int, Meta(ge=3, le=30, description="Values that a state holds per slot, dontcare included.")]
Mentions = Annotated[int, Meta(ge=1, le=28, description="Values that one turn can bring up per slot.")]
Epochs = Annotated[int, Meta(ge=0, le=100_000, description="Passes over the training set with minibatch Adam.")]
LearningRate = Annotated[float, Meta(gt=0, le=1e6, description="Adam's peak learning rate.")]
Regularisation = Annotated[float, Meta(ge=0, le=1e6, description="Weight of half the squared norm of the weights.")]
BatchRows = Annotated[int, Meta(ge=1, le=4096, description="Minibatch size, in rows of 32 turns.")]
Units = Annotated[int, Meta(ge=1, le=1024, description="Recurrent units.")]
Components = Annotated[dict[str, str], Meta(description="Registered components in place of the stock ones: ROLE=NAME.")]

NO_FLAG = Meta(extra={"flag": False})
"""Marks a setting that model files store, but that the command line does not offer."""


class Stage(NamedTuple):
    """One leg of training.

    Attributes:
        frozen: Top-level groups of weights that it leaves alone.
        without: Groups that do nothing until they are trained. To save time, a new model's `step` is not given them.
    """

    name: str
    optimizer: Literal["adam", "lbfgs"]
    passes: int
    learning_rate: float
    gradient: Literal["cascading", "simple"] = "cascading"
    frozen: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    weight_decay: float = 0.0
    epsilon: float = 1e-8
    patience: int | None = None


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A tracker adds its own fields in a subclass. Model files store them all."""

    fine_tunable: ClassVar[frozenset[str]] = frozenset(
        {"epochs", "learning_rate", "regularisation", "batch_rows", "names"}
    )
    """The settings that leave the meaning of a model's weights alone."""

    tracker: Annotated[str, NO_FLAG]
    candidates: Candidates = 8
    mentions: Mentions = 5
    names: Annotated[bool, Meta(description="Learn weights for particular slots and values.")] = True
    components: Components = {}
    epochs: Epochs = 10
    learning_rate: LearningRate = 0.01
    regularisation: Regularisation = 0.0
    batch_rows: BatchRows = 8

    @property
    def uses_asr(self) -> bool:
        """Whether the tracker reads the recogniser's words."""
        return False

    def stages(self) -> list[Stage]:
        """The training schedule."""
        return [Stage("cascading", "adam", self.epochs, self.learning_rate)]

    def __post_init__(self) -> None:
        if self.mentions > self.candidates - 2:
            raise JaxdstError("candidates must exceed mentions by 2, to keep dontcare and the likeliest value")
