"""Fits the weights of `encoding.cues` to what users really said, so that they learn mishearings too."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.sparse import csr_array
from scipy.special import expit, logit

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.acts import fold
from jaxdst.dialog.meaning import Context, interpret
from jaxdst.dialog.turns import Label
from jaxdst.encoding.cues import BIAS, CueTable, cues_of, target_of
from jaxdst.encoding.marks import ranked_hypotheses, system_marks
from jaxdst.encoding.phrases import sentences_of
from jaxdst.encoding.vocabulary import CueWeights, ids, value_key
from jaxdst.encoding.words import CUED_ACTS
from jaxdst.errors import JaxdstError
from jaxdst.training.folds import fold_of

FOLDS = 5
_MOST_TURNS = 100_000
_MOST_CUES, _MOST_TARGETS = 20_000, 1_000
_LEAST_STRENGTH, _LEAST_COUNT = 1.5, 2
_PASSES, _LEAST_BATCHES, _BATCH_TURNS = 6, 100, 128
_LEARNING_RATE = 0.2
_LEAST_WEIGHT = 0.02


class _Example(NamedTuple):
    part: int
    cues: dict[str, float]
    targets: dict[str, float]


def learn_cues(corpora: Sequence[Corpus], old: CueWeights) -> tuple[CueWeights, list[CueWeights]]:
    """Weights fitted to all the dialogs, starting from `old`; then, for each fold, those fitted to the other folds.

    A training dialog is encoded with the latter, or the network would learn to trust cues as far as on seen dialogs.
    """
    strengths, counts, parts = Counter[str](), Counter[str](), []
    for example in _examples(corpora):
        strengths.update(example.cues)
        counts.update(example.targets)
        parts.append(example.part)
    if not parts and not old:
        raise JaxdstError("use_asr needs the recogniser's words, and no labelled training turn has any")
    table = CueTable(old)
    cues = list(dict.fromkeys([*table.rows, BIAS, *_commonest(strengths, _LEAST_STRENGTH, _MOST_CUES)]))
    targets = list(dict.fromkeys([*table.columns, *_commonest(counts, _LEAST_COUNT, _MOST_TARGETS)]))

    first = np.zeros((len(cues), len(targets)), np.float32)
    first[cues.index(BIAS)] = logit((np.array([counts[target] for target in targets]) + 0.5) / (len(parts) + 1))
    first[: len(table.rows), : len(table.columns)] = table.matrix
    both = _matrix((example.cues | example.targets for example in _examples(corpora)), [*cues, *targets])

    def without(part: int | None) -> CueWeights:
        rows = both[np.flatnonzero([each != part for each in parts])]
        return _pruned(_fit(first, rows[:, : len(cues)], rows[:, len(cues) :]), cues, targets)

    return without(None), [without(part) for part in range(FOLDS)]


def _fit(
    first: Float[np.ndarray, "cues targets"], cues: csr_array, said: csr_array
) -> Float[np.ndarray, "cues targets"]:
    """A few passes of Adagrad on the log loss. A batch touches only the rows of its own cues."""
    weights, squares = first.copy(), np.ones_like(first)
    random, turns = np.random.default_rng(0), cues.shape[0]
    count = min(turns, max(_LEAST_BATCHES, turns // _BATCH_TURNS))
    batches = [
        batch for _ in range(_PASSES if turns else 0) for batch in np.array_split(random.permutation(turns), count)
    ]
    for step, batch in enumerate(batches):
        rows = np.unique(cues[batch].indices)
        inputs = cues[batch][:, rows]
        gradient = inputs.T @ (expit(inputs @ weights[rows]) - said[batch].toarray())
        squares[rows] += gradient**2
        weights[rows] -= _LEARNING_RATE * (1 - step / len(batches)) * gradient / np.sqrt(squares[rows])
    return weights


def _pruned(weights: Float[np.ndarray, "cues targets"], cues: list[str], targets: list[str]) -> CueWeights:
    kept = np.abs(weights) >= _LEAST_WEIGHT
    kept[cues.index(BIAS)] = True
    return {
        cue: {targets[column]: round(float(row[column]), 3) for column in np.flatnonzero(keep)}
        for cue, row, keep in zip(cues, weights, kept, strict=True)
        if keep.any()
    }


def _commonest(totals: Counter[str], least: float, most: int) -> list[str]:
    return [name for name, total in totals.most_common(most) if total >= least]


def _matrix(rows: Iterable[Mapping[str, float]], names: list[str]) -> csr_array:
    columns = ids(names, 0)
    entries = np.fromiter(
        ((at, columns[name], value) for at, row in enumerate(rows) for name, value in row.items() if name in columns),
        "i4,i4,f4",
    )
    return csr_array((entries["f2"], (entries["f0"], entries["f1"])), (entries["f0"].max(initial=0) + 1, len(names)))


def _examples(corpora: Sequence[Corpus]) -> Iterator[_Example]:
    """The first labelled turns with words of each corpus."""
    for corpus in corpora:
        yield from islice(_examples_of(corpus), _MOST_TURNS)


def _examples_of(corpus: Corpus) -> Iterator[_Example]:
    for dialog in corpus.dialogs(labels=True, asr=True):
        before: Label | None = Label({})
        for turn, label in zip(dialog.turns, dialog.labels or (), strict=False):
            before = Label({}) if turn.restart else before
            if label and (sentences := sentences_of(turn.asr)):
                prompt = system_marks(turn.system)
                said = _changes(before, label) if label.acts is None else _said(label.acts, prompt.context)
                said += [target_of("request", fold(slot)) for slot in label.requested or ()]
                cues = cues_of(sentences, ranked_hypotheses(turn.user, prompt.context), prompt)
                yield _Example(fold_of(dialog, FOLDS), cues, dict.fromkeys(said, 1.0))
            before = label


def _said(acts: str, context: Context) -> list[str]:
    said = interpret(acts, context)
    informed = [value_key(slot, value) for act_type, slot, value in said.utterance.pairs if act_type == "inform"]
    return [
        *[target_of("value", key) for key in informed],
        *[target_of("slot", slot) for slot in said.sets],
        *[target_of("act", act_type) for act_type in CUED_ACTS if act_type in said.utterance.types],
        target_of("method", said.method),
    ]


def _changes(before: Label | None, label: Label) -> list[str]:
    """Stands in for the true acts, where a label has none."""
    if before is None:
        return []
    targets = [target_of("method", fold(label.method))] if label.method and label.method != before.method else []
    for slot, values in label.goal.items():
        for value in values:
            if value not in before.goal.get(slot, ()):
                targets += [target_of("slot", fold(slot)), target_of("value", value_key(fold(slot), fold(value)))]
    return targets
