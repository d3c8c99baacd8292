"""One `inform` that gives several values to a slot that holds one. They are alternatives, and share its score."""

from functools import lru_cache
from itertools import islice, product

from jaxdst.dialog.acts import CACHED_TEXTS, THIS, Act, fold, fold_case, format_acts, parse_acts
from jaxdst.dialog.meaning import read_utterance
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_HYPOTHESES


def shared_out(turn: Turn, ontology: Ontology | None) -> Turn:
    """The turn with one hypothesis for each alternative. Nearly always it is the turn itself."""
    for text, _ in turn.user:
        if "," in text and len(_readings(text, ())) > 1:
            break
    else:
        return turn
    multivalued = tuple(map(fold, ontology.multivalued)) if ontology else ()
    if read_utterance(turn.system).context.slot in multivalued:
        multivalued += (THIS,)
    readings = [(_readings(text, multivalued), score) for text, score in turn.user]
    user = ((text, score / len(texts)) for texts, score in readings for text in texts)
    return Turn(turn.system, user, turn.asr, turn.restart, turn.binding_offers)


def shared_dialog(dialog: Dialog, ontology: Ontology | None) -> Dialog:
    if not any("," in text for turn in dialog.turns for text, _ in turn.user):
        return dialog
    try:
        return Dialog(dialog.id, [shared_out(turn, ontology) for turn in dialog.turns], dialog.labels)
    except JaxdstError as error:
        raise JaxdstError(f"dialog {dialog.id}: {error}") from error


@lru_cache(CACHED_TEXTS)
def _readings(hypothesis: str, multivalued: tuple[str, ...]) -> tuple[str, ...]:
    """One more than the limit is enough for a `Turn` to refuse them."""
    choices = [_choices(act, multivalued) if act.type == "inform" else [act] for act in parse_acts(hypothesis)]
    if all(len(acts) == 1 for acts in choices):
        return (hypothesis,)
    return tuple(map(format_acts, islice(product(*choices), MAX_HYPOTHESES + 1)))


def _choices(act: Act, multivalued: tuple[str, ...]) -> list[Act]:
    """The value that was said last comes first, so that it wins a tie."""
    rivals: dict[object, dict[str, tuple[str, str | None]]] = {}
    for place, (slot, value) in enumerate(act.pairs):
        stands_alone = fold(slot) in multivalued or not (value and value.strip())
        rivals.setdefault(place if stands_alone else fold(slot), {})[fold_case(value or "")] = (slot, value)
    picks = product(*[reversed(pairs.values()) for pairs in rivals.values()])
    return [Act(act.type, pairs) for pairs in islice(picks, MAX_HYPOTHESES + 1)]
