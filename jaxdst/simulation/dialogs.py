"""Runs a user, a recogniser and a system against each other, and labels what was said."""

import sys
from collections.abc import Iterator
from random import Random

from jaxdst.dialog.acts import Act, format_acts
from jaxdst.dialog.meaning import interpret, read_utterance
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.spelling import keyed_turn
from jaxdst.dialog.turns import Dialog, Label, Turn
from jaxdst.limits import check_range
from jaxdst.simulation.domain import Domain
from jaxdst.simulation.recogniser import Recogniser
from jaxdst.simulation.settings import Noise, Style
from jaxdst.simulation.system import System
from jaxdst.simulation.user import BYE, User
from jaxdst.simulation.words import asr_list


def simulate(
    ontology: Ontology,
    dialogs: int,
    seed: int = 0,
    *,
    noise: Noise | None = None,
    style: Style | None = None,
    varied: bool = False,
    asr: bool = True,
) -> Iterator[Dialog]:
    """Labelled dialogs, made as they are needed. Under the same settings, each depends only on `seed` and its index.

    Args:
        ontology: The domain. Slots that list no values get made-up ones.
        dialogs: How many.
        seed: Also part of each dialog's id.
        noise: The recogniser; by default `Noise()`.
        style: The system's policy and the user's habits; by default `Style()`.
        varied: Draw whichever of `noise` and `style` is not given afresh for each dialog.
        asr: Whether turns have ASR lists. Nothing else depends on it.
    """
    check_range("the number of dialogs", dialogs, 0, sys.maxsize)
    domain = Domain(ontology)
    if not varied:
        noise, style = noise or Noise(), style or Style()
    return (_dialog(f"sim-{seed}-{index}", domain, noise, style, asr) for index in range(dialogs))


def _dialog(dialog_id: str, domain: Domain, noise: Noise | None, style: Style | None, asr: bool) -> Dialog:
    rng = Random(dialog_id)
    words_rng = Random(f"{dialog_id} words") if asr else None
    noise, style = noise or Noise.draw(rng), style or Style.draw(rng)
    slots = domain.draw_slots(rng, style.slots)
    user = User(domain, slots, style, rng)
    system = System(domain, slots, style, rng, lambda *pair: noise.open_vocabulary and not user.wants(*pair))
    recogniser = Recogniser(domain, slots, noise, rng)
    turns, labels = [], []
    label = Label({}, method=domain.methods.get("none"))
    prompt = system.greet()
    while True:
        said, prompt_text = user.reply(prompt), format_acts(prompt)
        context = read_utterance(prompt_text).context
        heard = recogniser.hear(said, asked=bool(context.slot))
        n_best = [(format_acts(hypothesis), score) for hypothesis, score in heard]
        turn = Turn(
            prompt_text,
            n_best,
            asr_list(heard, said, words_rng) if words_rng else (),
            binding_offers=not _describes_item(prompt, domain),
        )
        label = _next_label(label, prompt_text, format_acts(said), user.implied, domain)
        turns.append(turn)
        labels.append(label)
        if BYE in said or len(turns) == style.max_turns:
            return Dialog(dialog_id, turns, labels)
        prompt = system.respond(n_best, context)


def _describes_item(prompt: list[Act], domain: Domain) -> bool:
    """As in DSTC2, a yes to an item does not make its name the goal."""
    return any(act.type == "offer" and act.pairs[0][0] == domain.offer_slot for act in prompt)


def _next_label(label: Label, prompt: str, acts: str, implied: dict[str, str], domain: Domain) -> Label:
    """The goal and the method follow what the user has said or agreed to, and a request lasts one turn."""
    meant = acts
    if domain.ontology.lookalikes:
        turn = keyed_turn(Turn(prompt, acts), domain.ontology)
        prompt, meant = turn.system, turn.user[0][0]
    said = interpret(meant, read_utterance(prompt).context)
    goal = dict(label.goal) | {slot: (value,) for slot, value in implied.items()}
    for pair in said.sets.items():
        slot, value = domain.spell(*pair)
        goal[slot] = (value,)
    requestable = domain.ontology.requests
    requested = tuple([requestable[slot] for slot in said.utterance.requests]) if requestable else None
    method = label.method if said.method == "none" else domain.methods.get(said.method, label.method)
    return Label(goal, requested, method, acts)
