"""The arrays that a learned tracker reads, and where each lies in one packed row of floats."""

import math
from collections.abc import Mapping
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

if TYPE_CHECKING:
    from jaxtyping import Array, Float

EMPTY = 0
"""The number of no value, and the id of no slot or feature."""
DONTCARE_NUMBER = 1
UNNAMED = 1
"""The id of a slot that is in use but has no weights of its own."""


CLASSES = 4
"""Partition-action consistency: 1 if the user's act agrees with a partition, plus 2 if the system's does."""


class ValueFeature(IntEnum):
    """What a turn holds about one value: total scores for the user's acts, and flags for the system's."""

    INFORMED = 0
    AFFIRMED = 1
    DENIED = 2
    NEGATED = 3
    CHECKED = 4
    CONFIRMING = 5
    IMPLYING = 6
    SELECTING = 7
    STATING = 8
    REFUSING = 9


class SlotFeature(IntEnum):
    """What a turn holds about one slot, whichever the value."""

    ASKED = 0
    REQUESTED = 1
    INFORMED_BY_THIS = 2


class RequestFeature(IntEnum):
    REQUESTED = 0
    ANSWERED = 1


class Sign(IntEnum):
    """How the words point to a value or a request.

    They may spell it out, which is totalled by the sentences' probabilities and by their flat ones; or do so only
    inside a longer one. `CUED` is the probability that `encoding.cues` gives it.
    """

    SPELLED = 0
    SPELLED_FLAT = 1
    INSIDE = 2
    CUED = 3


class Room(NamedTuple):
    """How many goal slots and requestable slots the arrays have rows for. Spare rows change no result."""

    slots: int
    requests: int


class EncodedTurn(NamedTuple):
    """One turn. Values go by numbers that are local to the dialog; ids index the model's vocabulary.

    `few_values` is 1 for a slot whose ontology lists few values, -1 for one with many, and 0 if it lists none.
    Arrays that a tracker does not read are empty. The last of the `acts` is the off-list act. `speech` tells that
    there are words, how sure the recogniser is of them, and how many they are.
    """

    restart: 'Float[Array, ""]'
    user_acts: 'Float[Array, " user_types"]'
    system_acts: 'Float[Array, " system_types"]'
    methods: 'Float[Array, " methods"]'
    slot_ids: 'Float[Array, " slots"]'
    request_ids: 'Float[Array, " requests"]'
    few_values: 'Float[Array, " slots"]'
    slot_features: 'Float[Array, "slots slot_features"]'
    request_features: 'Float[Array, "requests request_features"]'
    numbers: 'Float[Array, "slots mentions"]'
    value_ids: 'Float[Array, "slots mentions"]'
    value_features: 'Float[Array, "slots mentions value_features"]'
    # The N-best list, act by act, for the generative tracker.
    scores: 'Float[Array, " acts"]'
    type_ids: 'Float[Array, "acts 2"]'
    pattern_ids: 'Float[Array, "acts 2"]'
    slot_pattern_ids: 'Float[Array, "slots acts 2"]'
    about: 'Float[Array, "slots acts"]'
    splits: 'Float[Array, " splits"]'
    input_ids: 'Float[Array, " inputs"]'
    input_of: 'Float[Array, "acts classes"]'
    # The recogniser's words, for the dynamic tracker.
    value_signs: 'Float[Array, "slots mentions signs"]'
    request_signs: 'Float[Array, "requests signs"]'
    cued_slots: 'Float[Array, " slots"]'
    cued_acts: 'Float[Array, " acts_and_methods"]'
    speech: 'Float[Array, " speech_features"]'


class EncodedLabel(NamedTuple):
    """The truth after one turn. A right value that has not come up has no number.

    `open_world` is 1 where a slot that is not `said` may have been said and never heard.
    """

    has_goal: 'Float[Array, ""]'
    open_world: 'Float[Array, ""]'
    said: 'Float[Array, " slots"]'
    numbers: 'Float[Array, "slots right_values"]'
    has_requests: 'Float[Array, ""]'
    requested: 'Float[Array, " requests"]'
    method: 'Float[Array, " methods"]'


Arrays = TypeVar("Arrays", bound=tuple[Any, ...])


class Layout(Generic[Arrays]):
    """Lays a named tuple's arrays end to end, since one array crosses to the device faster than twenty."""

    def __init__(self, arrays: type[Arrays], shapes: Mapping[str, tuple[int, ...]]) -> None:
        self._arrays = arrays
        self.shapes = {name: shapes.get(name, (0,)) for name in arrays.__annotations__}
        self.offsets: dict[str, int] = {}
        self.width = 0
        for name, shape in self.shapes.items():
            self.offsets[name] = self.width
            self.width += math.prod(shape)

    def unpack(self, packed: 'Float[Any, "*batch width"]') -> Arrays:
        """Views of a numpy or JAX array of packed rows."""
        arrays: Any = self._arrays
        return arrays(
            *(
                packed[..., at : at + math.prod(shape)].reshape(packed.shape[:-1] + shape)
                for shape, at in zip(self.shapes.values(), self.offsets.values(), strict=True)
            )
        )
