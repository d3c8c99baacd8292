"""How well the simulated system hears, and how it and its users behave."""

from random import Random
from typing import Self

from msgspec import Struct
from msgspec.structs import fields

from jaxdst.limits import MAX_HYPOTHESES, MAX_SLOTS, MAX_TURNS, check_range


class Noise(Struct, frozen=True, kw_only=True):
    """The recogniser. The defaults give lists like those of DSTC2's training set.

    Attributes:
        error_rate: The chance that the best hypothesis loses or garbles an act. Doubtful scores and acts that nobody
            said grow with it; at 0 the list is the truth alone.
        confusion: The share of errors that are another value or act, rather than nothing.
        depth: The most hypotheses in a list.
        sharpness: The power that scores are raised to: over 1 is overconfident, under 1 underconfident.
        jitter: The standard deviation of noise on the log scores.
        lists_null: Whether "nothing was said" is a hypothesis. If not, lists can total under 1, or be empty.
        open_vocabulary: A recogniser of very many values. Its scores are the probabilities of being right, and what
            they leave is that of the truth being missing. What it mishears is often not on offer.
        unknown_values: With `open_vocabulary`, the share of a caller's values that it never hears right.
    """

    error_rate: float = 0.18
    confusion: float = 0.22
    depth: int = 10
    sharpness: float = 1.0
    jitter: float = 0.0
    lists_null: bool = True
    open_vocabulary: bool = False
    unknown_values: float = 0.2

    def __post_init__(self) -> None:
        for name in ("error_rate", "confusion", "unknown_values"):
            check_range(name, getattr(self, name), 0.0, 1.0)
        check_range("depth", self.depth, 1, MAX_HYPOTHESES)
        check_range("sharpness", self.sharpness, 0.01, 50.0)
        check_range("jitter", self.jitter, 0.0, 10.0)

    @classmethod
    def draw(cls, rng: Random) -> Self:
        """A recogniser from nearly perfect to poor, with scores from sound to nearly meaningless."""
        if rng.random() < 0.7:
            return cls(
                error_rate=rng.uniform(0.05, 0.6),
                confusion=1.0,
                depth=rng.choice((1, 1, 2, 3, 10)),
                lists_null=False,
                open_vocabulary=True,
                unknown_values=rng.choice((0.0, 0.0, 0.0, 0.2)),
            )
        distorted = rng.random() < 0.4
        return cls(
            error_rate=rng.triangular(0.0, 0.5, 0.15),
            confusion=rng.uniform(0.1, 0.8),
            depth=rng.choice((1, 2, 3, 5, 10, 10, 10, 10)),
            sharpness=4.0 ** rng.uniform(-0.8, 1.2) if distorted else 1.0,
            jitter=rng.uniform(0.0, 1.0) if distorted else 0.0,
        )


class Style(Struct, frozen=True, kw_only=True):
    """The system's policy and the user's habits.

    Attributes:
        explicit_below: The system asks whether a value is right if its belief is no higher than this.
        implicit_below: Otherwise it repeats the value in passing, if its belief is no higher than this.
            With both at 0 it never confirms.
        canthelp_rate: The chance that nothing is on offer for a value.
        change_rate: The chance in each turn that the user changes a value unprompted.
        browsing: The chance, after each new offer, that the user asks for another. Near 1, dialogs are long and
            repetitive.
        go_back_rate: The chance that the user answers a wrong implicit confirmation with `goback`.
        read_back_rate: The chance that the system reads all its values back before it acts on them.
        offer_rate: The chance that it offers a value of its own, when it has none or cannot help with the user's.
        terseness: The chance that the user answers a wrong read-back, choice or implicit confirmation with a bare no.
        question_rate: The chance in each turn that the user only asks about a value, or says nothing.
        slots: The most slots that one dialog is about.
        max_turns: The user hangs up after this many turns.
    """

    explicit_below: float = 0.55
    implicit_below: float = 0.85
    canthelp_rate: float = 0.35
    change_rate: float = 0.015
    browsing: float = 0.2
    go_back_rate: float = 0.0
    read_back_rate: float = 0.0
    offer_rate: float = 0.0
    terseness: float = 0.3
    question_rate: float = 0.0
    slots: int = 4
    max_turns: int = 30

    def __post_init__(self) -> None:
        for field in fields(self):
            if field.type is float:
                check_range(field.name, getattr(self, field.name), 0.0, 1.0)
        check_range("slots", self.slots, 1, MAX_SLOTS)
        check_range("max_turns", self.max_turns, 1, MAX_TURNS)

    @classmethod
    def draw(cls, rng: Random) -> Self:
        """A system that confirms explicitly, implicitly, both ways or never, and may read back and offer.

        One dialog in twelve drags on.
        """
        low, high = rng.uniform(0.4, 0.8), min(1.0, rng.uniform(0.6, 1.2))
        explicit_below, implicit_below = rng.choice(((high, 0.0), (0.0, high), (low, high), (0.0, 0.0)))
        long = rng.random() < 1 / 12
        return cls(
            explicit_below=explicit_below,
            implicit_below=implicit_below,
            canthelp_rate=rng.choice((0.0, 0.15, 0.3, 0.45)),
            change_rate=rng.choice((0.0, 0.02, 0.08, 0.2)),
            go_back_rate=rng.choice((0.0, 0.5)),
            browsing=0.92 if long else rng.uniform(0.0, 0.4),
            read_back_rate=rng.choice((0.0, 1.0, 1.0)),
            offer_rate=rng.choice((0.0, 0.2, 0.5)),
            terseness=rng.uniform(0.1, 0.6),
            question_rate=rng.choice((0.0, 0.05, 0.1)),
            slots=rng.randint(2, 6),
            max_turns=60 if long else 30,
        )
