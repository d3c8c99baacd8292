"""Fits the weights of `encoding.cues` to what users really said, so that they learn mishearings too."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.sparse import csr_array
from scipy.special import expit

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.acts import fold
from jaxdst.dialog.turns import Dialog, Label
from jaxdst.encoding.cues import PRIOR_LOG_ODDS, CueTable, claims_of, cues_of, first_opinion, target_of, value_target
from jaxdst.encoding.marks import ranked_hypotheses, system_marks, user_marks
from jaxdst.encoding.matches import matches_of, phrase_finder
from jaxdst.encoding.phrases import PhraseFinder, sentences_of
from jaxdst.encoding.vocabulary import Cues, Vocabulary, ids
from jaxdst.errors import JaxdstError
from jaxdst.settings import DynamicSettings
from jaxdst.training.folds import fold_of

FOLDS = 5
_MOST_TURNS = 100_000
_MOST_CUES, _MOST_TARGETS = 20_000, 1_000
_LEAST_STRENGTH, _LEAST_COUNT = 1.5, 2
_PASSES, _LEAST_BATCHES, _BATCH_TURNS = 6, 100, 128
_LEARNING_RATE = 0.2
_LEAST_WEIGHT = 0.02


class _Example(NamedTuple):
    """`came_up` has the targets that were said, and those that the first opinion wrongly held."""

    part: int
    cues: dict[str, float]
    said: dict[str, float]
    came_up: dict[str, float]


def learn_cues(corpora: Sequence[Corpus], settings: DynamicSettings, vocabulary: Vocabulary) -> tuple[Cues, list[Cues]]:
    """Weights fitted to all the dialogs, from the vocabulary's on; then, for each fold, those fitted to the others.

    A training dialog is encoded with the latter, or the network would learn to trust cues as far as on seen dialogs.
    """

    def examples() -> Iterator[_Example]:
        for corpus in corpora:
            finder = phrase_finder(settings, vocabulary, corpus.ontology)
            dialogs = corpus.dialogs(labels=True, asr=True)
            yield from islice((example for dialog in dialogs for example in _examples(dialog, finder)), _MOST_TURNS)

    strengths, counts, parts = Counter[str](), Counter[str](), []
    for example in examples():
        strengths.update(example.cues)
        counts.update(example.came_up)
        parts.append(example.part)
    if not parts:
        raise JaxdstError("use_asr needs the recogniser's words, and no labelled training turn has any")
    table = CueTable(vocabulary.cues)
    cues = list(dict.fromkeys([*table.rows, *_commonest(strengths, _LEAST_STRENGTH, _MOST_CUES)]))
    targets = list(dict.fromkeys([*table.columns, *_commonest(counts, _LEAST_COUNT, _MOST_TARGETS)]))
    first = np.pad(table.matrix, [(0, len(cues) - len(table.rows)), (0, len(targets) - len(table.columns))])
    known_counts = np.array([vocabulary.cues.counts.get(target, 0.0) for target in targets])
    rows = ((each.cues, each.said, each.came_up) for each in examples())
    heard, said, came_up = _matrices(rows, [cues, targets, targets], len(parts))

    def without(part: int | None) -> Cues:
        kept = np.flatnonzero([each != part for each in parts])
        totals = (known_counts + came_up[kept].sum(axis=0)).round(1).tolist()
        weights = _pruned(_fit(first, heard[kept], said[kept]), cues, targets)
        return Cues(weights, dict(zip(targets, totals, strict=True)))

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
        logits = PRIOR_LOG_ODDS + inputs @ weights[rows]
        gradient = inputs.T @ (expit(logits) - said[batch].toarray())
        squares[rows] += gradient**2
        weights[rows] -= _LEARNING_RATE * (1 - step / len(batches)) * gradient / np.sqrt(squares[rows])
    return weights


def _pruned(
    weights: Float[np.ndarray, "cues targets"], cues: list[str], targets: list[str]
) -> dict[str, dict[str, float]]:
    kept = np.abs(weights) >= _LEAST_WEIGHT
    return {
        cue: {targets[column]: round(float(row[column]), 3) for column in np.flatnonzero(keep)}
        for cue, row, keep in zip(cues, weights, kept, strict=True)
        if keep.any()
    }


def _commonest(totals: Counter[str], least: float, most: int) -> list[str]:
    return [name for name, total in totals.most_common(most) if total >= least]


def _matrices(rows: Iterable[Sequence[Mapping[str, float]]], names: list[list[str]], count: int) -> list[csr_array]:
    """In one pass over `count` rows, a matrix for each of their parts, whose columns `names` lists."""
    columns = [ids(each, 0) for each in names]
    entries = np.fromiter(
        (
            (part, at, columns[part][name], value)
            for at, row in enumerate(rows)
            for part, numbers in enumerate(row)
            for name, value in numbers.items()
            if name in columns[part]
        ),
        [("part", "i1"), ("row", "i4"), ("column", "i4"), ("value", "f4")],
    )
    by_part = [entries[entries["part"] == part] for part in range(len(names))]
    return [
        csr_array((own["value"], (own["row"], own["column"])), (count, len(each)))
        for own, each in zip(by_part, names, strict=True)
    ]


def _examples(dialog: Dialog, finder: PhraseFinder) -> Iterator[_Example]:
    """One for each label. Unless it has the true acts, all the turns since the last label count as one."""
    before, cues, opinion = Label({}), Counter[str](), Counter[str]()
    for turn, label in zip(dialog.turns, dialog.labels or (), strict=False):
        if turn.restart or (label and label.acts is not None):
            before, cues, opinion = Label({}), Counter(), Counter()
        prompt = system_marks(turn.system)
        asked = prompt.context.slot
        if sentences := sentences_of(turn.asr):
            hypotheses = ranked_hypotheses(turn.user, prompt.context)
            cues |= Counter(cues_of(sentences, hypotheses, prompt))
            opinion |= Counter(first_opinion(hypotheses, matches_of(finder, sentences, hypotheses).signs, asked))
        if label and cues:
            if label.acts is None:
                said = _inferred(before, label, opinion, asked)
            else:
                said = dict.fromkeys(claims_of(user_marks(label.acts, prompt.context), asked), 1.0)
            said |= {target_of("request", fold(slot)): 1.0 for slot in label.requested or ()}
            yield _Example(fold_of(dialog, FOLDS), dict(cues), said, dict(opinion) | said)
        if label:
            before, cues, opinion = label, Counter(), Counter()


def _inferred(before: Label, label: Label, opinion: Mapping[str, float], asked: str | None) -> dict[str, float]:
    """Stands in for the true acts: what has changed was said, and where the label cannot tell, `opinion` stands."""
    untold = ("act", "method") if label.requested is not None else ("act", "method", "request")
    said = {target: p for target, p in opinion.items() if target.startswith(untold)}
    if label.method and label.method != before.method:
        said[target_of("method", fold(label.method))] = 1.0
    for slot, values in label.goal.items():
        for value in values:
            for target in (target_of("slot", fold(slot)), value_target(fold(slot), fold(value), asked)):
                p = opinion.get(target, 0.0) if value in before.goal.get(slot, ()) else 1.0
                said[target] = max(p, said.get(target, 0.0))
    return said
