"""Fits the n-gram regressions to what users really said, so that they learn mishearings too."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.sparse import csr_array
from scipy.special import expit

from jaxdst.corpora.corpus import Corpus
from jaxdst.corpora.folds import fold_of
from jaxdst.dialog.acts import fold
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog, Label
from jaxdst.errors import JaxdstError
from jaxdst.features.acts import ranked_hypotheses, system_features, user_features
from jaxdst.features.vocabulary import ids
from jaxdst.features.words.matches import matches_of
from jaxdst.features.words.ngrams import PRIOR_LOG_ODDS, NgramRegressions, first_opinion, ngram_features, targets_of
from jaxdst.features.words.phrases import PhraseFinder, sentences_of
from jaxdst.features.words.targets import NgramWeights, Target, value_target

FOLDS = 5
_MOST_TURNS = 100_000
_MOST_FEATURES, _MOST_TARGETS = 20_000, 1_000
_LEAST_STRENGTH, _LEAST_COUNT = 1.5, 2
_PASSES, _LEAST_BATCHES, _BATCH_TURNS = 6, 100, 128
_LEARNING_RATE = 0.2
_LEAST_WEIGHT = 0.02


class _Example(NamedTuple):
    """`came_up` has the targets that were said, and those that the first opinion wrongly held."""

    part: int
    features: dict[str, float]
    said: dict[Target, float]
    came_up: dict[Target, float]


def fit_ngrams(
    corpora: Sequence[Corpus], finder_for: Callable[[Ontology | None], PhraseFinder[Target]], start: NgramWeights
) -> tuple[NgramWeights, list[NgramWeights]]:
    """Weights fitted to all the dialogs, from `start` on; then, for each fold, those fitted to the others.

    A training dialog is encoded with the latter, or the network would learn to trust them as far as on seen dialogs.
    """

    def examples() -> Iterator[_Example]:
        for corpus in corpora:
            finder = finder_for(corpus.ontology)
            dialogs = corpus.dialogs(labels=True, asr=True)
            yield from islice((example for dialog in dialogs for example in _examples(dialog, finder)), _MOST_TURNS)

    strengths, counts, parts = Counter[str](), Counter[Target](), []
    for example in examples():
        strengths.update(example.features)
        counts.update(example.came_up)
        parts.append(example.part)
    if not parts:
        raise JaxdstError("use_asr needs the recogniser's words, and no labelled training turn has any")
    table = NgramRegressions(start)
    features = list(dict.fromkeys([*table.rows, *_commonest(strengths, _LEAST_STRENGTH, _MOST_FEATURES)]))
    targets = list(dict.fromkeys([*table.targets, *_commonest(counts, _LEAST_COUNT, _MOST_TARGETS)]))
    first = np.pad(table.matrix, [(0, len(features) - len(table.rows)), (0, len(targets) - len(table.targets))])
    known_counts = np.pad(start.counts, (0, len(targets) - len(start.counts)))
    rows = ((each.features, each.said, each.came_up) for each in examples())
    heard, said, came_up = _matrices(rows, [features, targets, targets], len(parts))

    def without(part: int | None) -> NgramWeights:
        kept = np.flatnonzero([each != part for each in parts])
        totals = (known_counts + came_up[kept].sum(axis=0)).round(1).tolist()
        weights = _pruned(_fit(first, heard[kept], said[kept]), features)
        return NgramWeights(tuple(targets), tuple(totals), weights)

    return without(None), [without(part) for part in range(FOLDS)]


def _fit(
    first: Float[np.ndarray, "features targets"], features: csr_array, said: csr_array
) -> Float[np.ndarray, "features targets"]:
    """A few passes of Adagrad on the log loss. A batch touches only the rows of its own features."""
    weights, squares = first.copy(), np.ones_like(first)
    random, turns = np.random.default_rng(0), features.shape[0]
    count = min(turns, max(_LEAST_BATCHES, turns // _BATCH_TURNS))
    batches = [
        batch for _ in range(_PASSES if turns else 0) for batch in np.array_split(random.permutation(turns), count)
    ]
    for step, batch in enumerate(batches):
        rows = np.unique(features[batch].indices)
        inputs = features[batch][:, rows]
        logits = PRIOR_LOG_ODDS + inputs @ weights[rows]
        gradient = inputs.T @ (expit(logits) - said[batch].toarray())
        squares[rows] += gradient**2
        weights[rows] -= _LEARNING_RATE * (1 - step / len(batches)) * gradient / np.sqrt(squares[rows])
    return weights


def _pruned(weights: Float[np.ndarray, "features targets"], features: list[str]) -> dict[str, dict[int, float]]:
    kept = np.abs(weights) >= _LEAST_WEIGHT
    return {
        feature: {int(column): round(float(row[column]), 3) for column in np.flatnonzero(keep)}
        for feature, row, keep in zip(features, weights, kept, strict=True)
        if keep.any()
    }


def _commonest(totals: Counter[Any], least: float, most: int) -> list[Any]:
    return [name for name, total in totals.most_common(most) if total >= least]


def _matrices(rows: Iterable[Sequence[Mapping[Any, float]]], names: list[list[Any]], count: int) -> list[csr_array]:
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


def _examples(dialog: Dialog, finder: PhraseFinder[Target]) -> Iterator[_Example]:
    """One for each label. Unless it has the true acts, all the turns since the last label count as one."""
    before, features, opinion = Label({}), Counter[str](), Counter[Target]()
    for turn, label in zip(dialog.turns, dialog.labels or (), strict=False):
        if turn.restart or (label and label.acts is not None):
            before, features, opinion = Label({}), Counter(), Counter()
        prompt = system_features(turn.system)
        asked = prompt.context.slot
        if sentences := sentences_of(turn.asr):
            hypotheses = ranked_hypotheses(turn.user, prompt.context)
            features |= Counter(ngram_features(sentences, hypotheses, prompt))
            opinion |= Counter(first_opinion(hypotheses, matches_of(finder, sentences, hypotheses).evidence, asked))
        if label and features:
            if label.acts is None:
                said = _inferred(before, label, opinion, asked)
            else:
                said = dict.fromkeys(targets_of(user_features(label.acts, prompt.context), asked), 1.0)
            said |= {Target("request", fold(slot)): 1.0 for slot in label.requested or ()}
            yield _Example(fold_of(dialog, FOLDS), dict(features), said, dict(opinion) | said)
        if label:
            before, features, opinion = label, Counter(), Counter()


def _inferred(before: Label, label: Label, opinion: Mapping[Target, float], asked: str | None) -> dict[Target, float]:
    """Stands in for the true acts: what has changed was said, and where the label cannot tell, `opinion` stands."""
    untold = ("act", "method") if label.requested is not None else ("act", "method", "request")
    said = {target: p for target, p in opinion.items() if target.kind in untold}
    if label.method and label.method != before.method:
        said[Target("method", fold(label.method))] = 1.0
    for slot, values in label.goal.items():
        for value in values:
            for target in (Target("slot", fold(slot)), value_target(fold(slot), fold(value), asked)):
                p = opinion.get(target, 0.0) if value in before.goal.get(slot, ()) else 1.0
                said[target] = max(p, said.get(target, 0.0))
    return said
