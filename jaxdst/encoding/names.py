"""What the rows and numbers of one conversation's arrays stand for."""

from collections.abc import Container
from typing import Self

from msgspec import Struct

from jaxdst.dialog.acts import DONTCARE
from jaxdst.encoding.layout import DONTCARE_NUMBER


class Names(Struct, gc=False):
    """Grows as a conversation brings up new slots and values.

    Attributes:
        slots, requests: The row of each folded slot.
        spellings: How to report each of those slots.
        numbers: The number of each value, by `value_key`.
        values: How to report each number.
    """

    slots: dict[str, int]
    requests: dict[str, int]
    spellings: dict[str, str]
    numbers: dict[str, int]
    values: dict[int, str]

    @classmethod
    def starting_with(cls, slots: dict[str, str], requests: dict[str, str]) -> Self:
        rows = [{name: row for row, name in enumerate(names)} for names in (slots, requests)]
        return cls(rows[0], rows[1], requests | slots, {}, {DONTCARE_NUMBER: DONTCARE})

    def copy(self) -> Self:
        return type(self)(
            self.slots.copy(), self.requests.copy(), self.spellings.copy(), self.numbers.copy(), self.values.copy()
        )

    def add_value(self, key: str, spelling: str) -> int:
        number = len(self.values) + 1
        while number in self.values:
            number += 1
        self.numbers[key] = number
        self.values[number] = spelling
        return number

    def forget_values_but(self, held: Container[float]) -> None:
        """Frees the numbers that the state has let go of, so that a conversation can run for ever."""
        self.numbers = {key: number for key, number in self.numbers.items() if number in held}
        self.values = {number: text for number, text in self.values.items() if number in held or text == DONTCARE}
