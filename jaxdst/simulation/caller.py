"""A simulated caller that any bot can talk to, one turn at a time."""

from collections.abc import Iterable, Mapping
from random import Random

from jaxdst.dialog.acts import DONTCARE, Act, fold, format_acts
from jaxdst.dialog.meaning import read_utterance
from jaxdst.dialog.ontology import Ontology, value_text
from jaxdst.dialog.spelling import keyed_turn
from jaxdst.dialog.turns import Turn
from jaxdst.errors import JaxdstError
from jaxdst.simulation.domain import Domain, act
from jaxdst.simulation.recogniser import Recogniser
from jaxdst.simulation.settings import Noise, Style
from jaxdst.simulation.user import User
from jaxdst.simulation.words import asr_list

_ABOUT_THE_GOAL = frozenset({"request", "expl-conf", "impl-conf", "select", "canthelp"})


class Caller:
    """One call. The same arguments and the same system acts give the same turns.

    Args:
        ontology: The domain. Slots that list no values get made-up ones.
        seed: It settles the goal that the caller starts with, and how hard they are to hear.
        noise: The recogniser; by default `Noise()`.
        style: The caller's habits; by default `Style()`. What it says of the system is not used.
        slots: The slots that the caller has a wish for, which may be `dontcare`. By default, all.

    Attributes:
        said: The acts of the last reply, as they were spoken.
    """

    def __init__(
        self,
        ontology: Ontology,
        seed: int = 0,
        *,
        noise: Noise | None = None,
        style: Style | None = None,
        slots: Iterable[str] | None = None,
    ) -> None:
        if not isinstance(ontology, Ontology):
            raise JaxdstError(f"expected an Ontology, such as tracker.ontology, not {type(ontology).__name__}")
        self._domain = domain = Domain(ontology)
        wished = list(dict.fromkeys(map(self._slot, ontology.informable if slots is None else slots)))
        if not wished:
            raise JaxdstError("a caller needs at least one slot")
        self._user = User(domain, wished, style or Style(), Random(f"caller {seed}"))
        self._recogniser = Recogniser(domain, wished, noise or Noise(), Random(f"caller {seed} recogniser"))
        self._words_rng = Random(f"caller {seed} words")
        self.said = ""

    @property
    def goal(self) -> dict[str, str]:
        """What the caller wants by now, said or not. Callers sometimes change their minds."""
        return dict(self._user.wishes)

    def reply(self, system: str) -> Turn:
        """The turn for a tracker: these system acts, and what is heard of the caller's answer."""
        turn, ontology = Turn(system), self._domain.ontology
        prompt = read_utterance((keyed_turn(turn, ontology) if ontology.lookalikes else turn).system)
        acts = [Act(act_type) for act_type in prompt.types if act_type not in _ABOUT_THE_GOAL]
        acts += [act("request", self._slot(slot)) for slot in prompt.requests]
        for act_type, slot, value in prompt.pairs:
            if act_type in _ABOUT_THE_GOAL or slot in ontology.slots:
                acts.append(act(act_type, *self._domain.spell(fold(self._slot(slot)), value)))
            else:
                acts.append(act(act_type, ontology.requests.get(slot, slot), value))
        said = self._user.reply(acts)
        heard = self._recogniser.hear(said, asked=bool(prompt.context.slot))
        self.said = format_acts(said)
        n_best = [(format_acts(hypothesis), score) for hypothesis, score in heard]
        return Turn(system, n_best, asr_list(heard, said, self._words_rng))

    def wants(self, values: Mapping[str, str | tuple[str, ...]]) -> bool:
        """Whether these values meet every wish in `goal`. Anything meets `dontcare`."""
        booked = {
            self._slot(slot): given if isinstance(given, tuple | list) else [given] for slot, given in values.items()
        }
        return all(
            wish == DONTCARE or [self._key(slot, value) for value in booked.get(slot, ())] == [self._key(slot, wish)]
            for slot, wish in self._user.wishes.items()
        )

    def _key(self, slot: str, value: str) -> str:
        return fold(self._domain.ontology.keyed(slot, value_text(value)))

    def _slot(self, name: str) -> str:
        slots = self._domain.ontology.slots
        if not isinstance(name, str) or fold(name) not in slots:
            raise JaxdstError(f"{name!r:.60} is not one of the caller's slots: {', '.join(slots.values())}")
        return slots[fold(name)]
