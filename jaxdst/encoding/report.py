"""What a learned tracker puts out after a turn."""

from typing import TYPE_CHECKING, NamedTuple

from jaxdst.dialog.ontology import METHODS
from jaxdst.encoding.layout import Layout, Room
from jaxdst.settings import AnySettings, DynamicSettings, GenerativeSettings

if TYPE_CHECKING:
    from jaxtyping import Array, Float


class Report(NamedTuple):
    """Probabilities. For each slot, `values`, `unsaid` and `unheard` sum to 1.

    Attributes:
        numbers: The value that each place holds.
        requested, method: Empty for a tracker of goals alone.
        patterns: The place, from 1, that each partition gives each slot, or 0. Empty where slots are independent.
    """

    numbers: 'Float[Array, "slots places"]'
    values: 'Float[Array, "slots places"]'
    unsaid: 'Float[Array, " slots"]'
    unheard: 'Float[Array, " slots"]'
    requested: 'Float[Array, " requests"]'
    method: 'Float[Array, " methods"]'
    patterns: 'Float[Array, "partitions slots"]'
    partitions: 'Float[Array, " partitions"]'


def report_layout(settings: AnySettings, room: Room) -> Layout[Report]:
    shapes: dict[str, tuple[int, ...]] = {
        "numbers": (room.slots, settings.places),
        "values": (room.slots, settings.places),
        "unsaid": (room.slots,),
        "unheard": (room.slots,),
    }
    if isinstance(settings, DynamicSettings):
        shapes |= {"requested": (room.requests,), "method": (len(METHODS),)}
    if isinstance(settings, GenerativeSettings):
        shapes |= {"patterns": (settings.partitions, room.slots), "partitions": (settings.partitions,)}
    return Layout(Report, shapes)
