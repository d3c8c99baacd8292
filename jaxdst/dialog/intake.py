"""What a tracker does with a turn before it tracks it. Input from which it could use nothing gets a message."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from jaxdst.dialog.acts import CACHED_TEXTS, fold, parse_acts
from jaxdst.dialog.alternatives import shared_dialog, shared_out
from jaxdst.dialog.dialects import MULTIWOZ_DOMAINS, VALUE_TYPES, is_words
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.spelling import keyed_dialog, keyed_turn
from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.errors import JaxdstError

_NO_WORDS = "this tracker reads SLU hypotheses, not words"


def admit(turn: Turn, ontology: Ontology | None, reads_words: bool) -> Turn:
    """The turn as a tracker with this ontology takes it."""
    if not (turn.user and _is_plainly_usable(turn.user[0][0])):
        _check(turn, ontology, reads_words)
    turn = shared_out(turn, ontology)
    return keyed_turn(turn, ontology) if ontology and ontology.lookalikes else turn


def admit_dialogs(dialogs: Iterable[Dialog], ontology: Ontology | None, reads_words: bool) -> Iterator[Dialog]:
    """The same for whole dialogs, each as it is reached."""
    for dialog in dialogs:
        for index, turn in enumerate(dialog.turns):
            if turn.user and _is_plainly_usable(turn.user[0][0]):
                continue
            try:
                _check(turn, ontology, reads_words)
            except JaxdstError as error:
                raise JaxdstError(f"dialog {dialog.id}, turn {index}: {error}") from error
        yield keyed_dialog(shared_dialog(dialog, ontology), ontology)


def require_slu(dialogs: Iterable[Dialog], dataset: str) -> Iterator[Dialog]:
    """Passes the dialogs on, and fails after the last if they held words but not one SLU hypothesis."""
    has_words = has_slu = False
    for dialog in dialogs:
        if not has_slu:
            has_slu = any(turn.user for turn in dialog.turns)
            has_words = has_words or any(turn.has_words for turn in dialog.turns)
        yield dialog
    if has_words and not has_slu:
        raise JaxdstError(f'{dataset}: it has words but no "user" acts, and {_NO_WORDS}; use a model that reads words')


def _check(turn: Turn, ontology: Ontology | None, reads_words: bool) -> None:
    """One hypothesis that means something is enough: an SLU's list may hold anything beside it."""
    if reads_words and turn.has_words:
        return
    if turn.words_only:
        raise JaxdstError(
            f'the turn has words but no "user" acts, and {_NO_WORDS}; '
            'use a model that reads words, or give "user": [] if the SLU understood nothing'
        )
    fault = None
    for text, _ in turn.user:
        if _is_plainly_usable(text):
            return
        if not _is_empty(text):
            if (found := _fault(text, ontology)) is None:
                return
            fault = fault or found
    if fault:
        raise JaxdstError(f"nothing can be tracked from {fault}")


@lru_cache(CACHED_TEXTS)
def _is_plainly_usable(hypothesis: str) -> bool:
    """Whether it is usable under any ontology. Nearly all are, so this is all that most turns cost."""
    slots = [fold(slot) for act in parse_acts(hypothesis) for slot, _ in act.pairs]
    return not (_is_empty(hypothesis) or any(map(_outside_domain, slots)) or _fault(hypothesis, None))


@lru_cache(CACHED_TEXTS)
def _is_empty(hypothesis: str) -> bool:
    return all(act.type == "null" for act in parse_acts(hypothesis))


def _fault(hypothesis: str, ontology: Ontology | None) -> str | None:
    """Why a hypothesis that seems meant to fill a slot cannot."""
    acts, shown = parse_acts(hypothesis), f"{hypothesis!r:.80}"
    if is_words(hypothesis):
        return f'{shown}: words go in "asr", and an act type of your own needs its ()'
    fault = None
    for act in acts:
        for slot, value in act.pairs:
            is_tracked = ontology is None or fold(slot) in ontology.slots
            if act.type == "request" or (act.type in VALUE_TYPES and value is not None and is_tracked):
                return None
            if value is None and act.type == "inform":
                fault = f"{shown}: an inform needs slot=value"
            elif value is not None and is_tracked:
                fault = f"{shown}: the values of {act.type!r:.40} mean nothing to a tracker; put them in inform(...)"
            elif ontology and (bare := _outside_domain(fold(slot))) in ontology.slots:
                fault = f"{shown}: the tracker has the slot {bare!r:.60}; name it {slot!r:.60}, or leave out the domain"
    return None if any(act.type in ("affirm", "negate") for act in acts) else fault


def _outside_domain(slot: str) -> str:
    """`area` for MultiWOZ's `hotel-area`, and nothing for any other slot."""
    domain, _, bare = slot.partition("-")
    return bare if domain in MULTIWOZ_DOMAINS else ""
