"""What the converters share: from a bot's intents, values and scores to an N-best list of acts."""

import heapq
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

import msgspec

from jaxdst.dialog.acts import Act, fold, format_acts, parse_acts
from jaxdst.dialog.meaning import Pair, Utterance, read_utterance
from jaxdst.dialog.turns import Turn
from jaxdst.errors import JaxdstError

T = TypeVar("T")
Hypothesis = tuple[Sequence[Act], float]
Stance = Literal["wanted", "rejected"] | None
_READINGS = 8
_PUTTING_UP = ("expl-conf", "impl-conf", "select", "offer", "inform")
_INFORM, _DENY, _CONFIRM, _NEGATE = Act("inform"), Act("deny"), Act("confirm"), Act("negate")


class Mention(NamedTuple):
    """A value in the user's turn. `stance` is what the words around it show, if anything."""

    slot: str
    value: str
    stance: Stance = None

    @property
    def folded(self) -> Pair:
        return fold(self.slot), fold(self.value)


def convert(document: Any, shape: type[T], kind: str) -> T:
    try:
        return msgspec.convert(document, shape, strict=False)  # Logs write numbers in quotes.
    except (msgspec.ValidationError, RecursionError) as error:
        raise JaxdstError(f"not a {kind}: {error}") from error


def look_up(table: Mapping[str, str], name: str) -> str | None:
    if name in table:
        return table[name]
    folded = fold(name)
    return next((entry for key, entry in table.items() if fold(key) == folded), None)


def read_prompt(system: str) -> Utterance:
    return read_utterance(Turn(system, []).system)


def pairs_read_back(prompt: Utterance) -> set[Pair]:
    return {(slot, value) for act, slot, value in prompt.pairs if act in ("expl-conf", "impl-conf")}


def replaces(mention: Mention, prompt: Utterance) -> bool:
    """Whether the bot put up something else for its slot. Several values that are read back are a set, not rivals."""
    slot, value = mention.folded
    put_up = {other for act, named, other in prompt.pairs if named == slot and act in _PUTTING_UP}
    is_set = sum(named == slot for named, _ in pairs_read_back(prompt)) > 1
    return bool(put_up) and value not in put_up and not is_set


def probabilities(scores: Sequence[float]) -> list[float]:
    """Probabilities from scores of 0 to 1 that rate each rival by itself, and so may total more than 1.

    The best keeps its score unless rivals come close, and the others are scaled to fit in what it leaves.
    Scores that total at most 1 stay as they are.
    """
    if sum(scores) <= 1.0:
        return list(scores)
    best = max(scores)
    # Squaring the odds ratio makes 0.95 beside 0.65 a clear lead and 0.75 beside 0.72 a near tie.
    closeness = [1.0 if score == best else (score * (1 - best) / (best * (1 - score))) ** 2 for score in scores]
    kept = min(best, 1.0 / sum(closeness))
    rivals = sum(score for score in scores if score < best)
    left = max(0.0, 1.0 - kept * scores.count(best))
    scale = left / rivals if rivals > left else 1.0
    return [kept if score == best else score * scale for score in scores]


def likeliest(readings: Iterable[tuple[T, float]]) -> list[tuple[T, float]]:
    """The few readings worth keeping, since their number doubles with each doubtful value."""
    return heapq.nlargest(_READINGS, [reading for reading in readings if reading[1]], key=lambda reading: reading[1])


def says_no(template: Sequence[Act]) -> bool:
    return any(act.type == "negate" or act == _DENY for act in template)


def template_of(intent: str, intents: Mapping[str, str]) -> tuple[Act, ...] | None:
    """The acts that `intents` gives an intent, or None if it gives none."""
    written = look_up(intents, intent)
    return None if written is None else parse_acts(written)


def rejections(template: Sequence[Act], mentions: Sequence[Mention], read_back: Collection[Pair]) -> set[Mention]:
    """The mentions that the user turns down. A correction names both the wrong value and the right one."""
    rejected = {mention for mention in mentions if mention.stance == "rejected"}
    if not says_no(template):
        return rejected
    read_back_slots = {slot for slot, _ in read_back}
    corrected = {slot for slot, value in (mention.folded for mention in mentions) if (slot, value) not in read_back}
    blamed = read_back_slots & (corrected | {fold(mention.slot) for mention in rejected})
    # In "no, a large pepperoni" the size is repeated because it was right.
    rejected |= {
        mention
        for mention in mentions
        if mention.folded in read_back and (not blamed or fold(mention.slot) in corrected)
    }
    if _DENY in template and _INFORM not in template:
        replaced = read_back_slots | {fold(mention.slot) for mention in rejected}
        rejected |= {mention for mention in mentions if mention.stance is None and fold(mention.slot) not in replaced}
    return rejected


def fill(
    template: Sequence[Act], mentions: Sequence[Mention], rejected: Collection[Mention], read_back: Collection[Pair]
) -> list[Act]:
    """The template's acts, with the mentions in those that take slots and have none."""
    last_said = {mention.folded: at for at, mention in enumerate(mentions)}
    mentions = [mentions[at] for at in sorted(last_said.values())]
    denied = [mention for mention in mentions if mention in rejected]
    wanted = [mention for mention in mentions if mention not in rejected]
    acts = []
    for act in template:
        if act == _CONFIRM:
            acts += act_of("confirm", mentions)
        elif act in (_INFORM, _DENY):
            plain_no = [_NEGATE] if act.type == "deny" and not denied else []
            acts += plain_no + act_of("deny", denied) + act_of("inform", wanted)
        else:
            acts.append(act)
    if any(act.type == "deny" for act in acts) and any(mention.folded in read_back for mention in denied):
        # The denial says what the no was about, and a plain no beside it would cast doubt on the rest.
        return [act for act in acts if act != _NEGATE]
    return acts


def act_of(act_type: str, mentions: Sequence[Mention]) -> list[Act]:
    """One act that holds the mentions, or none if there are none."""
    return [Act(act_type, tuple([(slot, value) for slot, value, _ in mentions]))] if mentions else []


def n_best(hypotheses: Iterable[Hypothesis]) -> list[tuple[str, float]]:
    totals: dict[str, float] = {}
    for acts, probability in hypotheses:
        if probability > 0.0:
            text = format_acts(dict.fromkeys(acts))
            totals[text] = totals.get(text, 0.0) + probability
    return sorted(totals.items(), key=lambda hypothesis: -hypothesis[1])
