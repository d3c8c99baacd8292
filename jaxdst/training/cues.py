"""Counts which phrases of the recogniser's go with which values and requests, mishearings included."""

from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.acts import fold
from jaxdst.dialog.meaning import read_utterance
from jaxdst.dialog.turns import Dialog, Label
from jaxdst.encoding.phrases import phrases_of, weighted_sentences
from jaxdst.encoding.vocabulary import Cues, Vocabulary, value_key
from jaxdst.errors import JaxdstError
from jaxdst.training.folds import fold_of

FOLDS = 5
_LEAST_STRENGTH = 0.08
_LEAST_WEIGHT = 0.3
_SMOOTHING = 1.0
_MOST_WORDS = 1500
_LEAST_WORD_WEIGHT = 5.0


def learn_words(corpora: Sequence[Corpus], vocabulary: Vocabulary) -> tuple[Vocabulary, list[Vocabulary]]:
    """The vocabulary with its words and cues; then, for each fold, one whose cues come from the other folds alone.

    A training dialog is encoded with the latter, or the network would learn to trust cues as far as on seen dialogs.
    """

    seen = [Counter[str]() for _ in range(FOLDS)]
    together = [Counter[tuple[str, str]]() for _ in range(FOLDS)]
    for corpus in corpora:
        for dialog in corpus.dialogs(labels=True, asr=True):
            part = fold_of(dialog, FOLDS)
            for phrases, targets in _observations(dialog):
                seen[part].update(phrases)
                for target in targets or ():
                    together[part].update({(phrase, target): weight for phrase, weight in phrases.items()})
    all_seen, all_together = sum(seen, Counter()), sum(together, Counter())
    if not all_seen and not vocabulary.words:
        raise JaxdstError("use_asr needs the recogniser's words, and no labelled training turn has any")
    common = [p for p in all_seen if all_seen[p] >= _LEAST_WORD_WEIGHT and p.count(" ") < 2]
    common = sorted(common, key=lambda phrase: (-all_seen[phrase], phrase))[:_MOST_WORDS]
    vocabulary = msgspec.structs.replace(vocabulary, words=tuple(dict.fromkeys([*vocabulary.words, *common])))
    candidates = sorted(pair for pair, weight in all_together.items() if weight >= _LEAST_WEIGHT)

    def without(own_seen: Counter[str], own_together: Counter[tuple[str, str]]) -> Vocabulary:
        cues: Cues = {phrase: dict(strengths) for phrase, strengths in vocabulary.cues.items()}
        for phrase, target in candidates:
            weight = all_together[phrase, target] - own_together[phrase, target]
            strength = weight / (all_seen[phrase] - own_seen[phrase] + _SMOOTHING)
            if weight >= _LEAST_WEIGHT and strength >= _LEAST_STRENGTH:
                cues.setdefault(phrase, {})[target] = round(strength, 3)
        return msgspec.structs.replace(vocabulary, cues=cues)

    return without(Counter(), Counter()), [without(*own) for own in zip(seen, together, strict=True)]


def _observations(dialog: Dialog) -> Iterator[tuple[dict[str, float], set[str]]]:
    """For each labelled turn, the weight of each phrase in its N-best list, and the targets that the user said."""
    before: Label | None = Label({})
    for turn, label in zip(dialog.turns, dialog.labels or (), strict=False):
        if label:
            phrases: dict[str, float] = {}
            for _, flat, words in weighted_sentences(turn.asr):
                for phrase in phrases_of(words):
                    phrases[phrase] = phrases.get(phrase, 0.0) + flat
            yield phrases, _said(label, Label({}) if turn.restart else before)
        before = label


def _said(label: Label, before: Label | None) -> set[str]:
    """From the true acts if the label has them, or else from how the goal has changed."""
    targets = {fold(slot) for slot in label.requested or ()}
    if label.acts is not None:
        pairs = [(slot, value) for act_type, slot, value in read_utterance(label.acts).pairs if act_type == "inform"]
    elif before:
        pairs = [
            (slot, value)
            for slot, values in label.goal.items()
            for value in values
            if value not in before.goal.get(slot, ())
        ]
    else:
        pairs = []
    return targets | {value_key(fold(slot), fold(value)) for slot, value in pairs}
