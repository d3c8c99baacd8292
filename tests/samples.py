"""Seeded random dialogs, and models with random weights to run on them."""

from functools import cached_property
from random import Random

import jax
import numpy as np

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.meaning import interpret, read_utterance
from jaxdst.dialog.ontology import METHODS, Ontology
from jaxdst.dialog.turns import Dialog, Label, Turn
from jaxdst.features.dialogs import PADDING, encode_dialogs
from jaxdst.features.labels import EncodedLabel, label_layout
from jaxdst.features.turn import Capacity, EncodedTurn
from jaxdst.filtering.scan import filter_batch
from jaxdst.runtime import xla
from jaxdst.runtime.model_file import TrainedModel
from jaxdst.runtime.packing import unpack, words_of
from jaxdst.trackers.registry import make_settings, spec_of
from jaxdst.training.preparation import prepare

CAFE = Ontology(
    {
        "drink": ["tea", "café crème", "cocoa", "juice", "milk", "cola", "water", "chai", "mate"],
        "size": ["small", "medium", "large", "huge"],
        "seat": ["inside", "terrace", "at the bar"],
    },
    ["price", "wifi"],
    METHODS,
)
TINY = {
    "dynamic": {"candidates": 5, "mentions": 3, "units": 3, "width": 6},
    "dnn": {"candidates": 5, "mentions": 3, "window": 2, "hidden": (3,), "features": "F4", "initialisation": "shared"},
    "sc": {"candidates": 5, "mentions": 3, "partitions": 6, "hypotheses": 4},
    "lsc": {"candidates": 5, "mentions": 3, "partitions": 6, "hypotheses": 4, "histories": 2, "units": 3, "inputs": 20},
}

READINGS = {
    "tuned": {
        "consistency": "slot",
        "prior": "value",
        "pruned_histories": "moved",
        "unheard": True,
    },
    "literal": {
        "consistency": "act",
        "prior": "counts",
        "pruned_histories": "dropped",
        "unheard": False,
    },
}
"""Between them, two sides of each choice that Lee and Kim leave open."""


def tiny_settings(tracker, **changes):
    reading = READINGS["tuned"] if tracker in ("sc", "lsc") else {}
    return make_settings(tracker, **{"names": True, **TINY[tracker], **reading, **changes})


def random_dialogs(count, turns, seed=0, ontology=CAFE, pool=3, depth=4, untidy=False):
    """Labelled dialogs in which a turn brings up at most `pool` values a slot, in at most `depth` hypotheses.

    Scores are distinct and exact in float32. `untidy` adds what real logs have: restarts, dialogs of any length down to
    none, repeated hypotheses, scores of 0 and totals over 1.
    """
    dialogs = []
    for index in range(count):
        rng, goal, made, labels = Random(f"{seed} {index}"), {}, [], []
        for _ in range(rng.randint(0, turns) if untidy else turns):
            made.append(_random_turn(rng, ontology, pool, depth, untidy))
            acts = rng.choice(made[-1].user)[0] if made[-1].user else ""
            said = interpret(acts, read_utterance(made[-1].system).context)
            goal = ({} if made[-1].restart else goal) | {slot: (value,) for slot, value in said.sets.items()}
            labels.append(Label(goal, said.utterance.requests, said.method))
        dialogs.append(Dialog(f"random-{seed}-{index}", made, labels))
    return dialogs


def _random_turn(rng, ontology, pool, depth, untidy):
    values = {slot: rng.sample([*listed, "dontcare"], pool) for slot, listed in ontology.informable.items()}

    def pair(slot=None):
        slot = slot or rng.choice(list(values))
        return f"{slot}={rng.choice(values[slot])}"

    slot, other = rng.sample(list(values), 2)
    request = rng.choice(ontology.requestable)
    system = rng.choice(
        [
            *("", "hello()", f"request({slot})", f"request({slot})", f"expl-conf({pair(slot)})"),
            *(f"impl-conf({pair(other)})|request({slot})", f"select({pair(slot)})|select({pair(slot)})"),
            *(f"canthelp({pair(slot)}, {pair(other)})", f"inform({pair(slot)})|inform({request}=3)"),
        ]
    )
    choices = [
        *(f"inform({pair()})" for _ in range(3)),
        *(f"inform({pair(slot)})", f"inform({pair(slot)}, {pair(other)})", f"negate()|inform({pair(slot)})"),
        *("affirm()", "negate()", "goback()", f"deny({pair()})", f"confirm({pair()})", f"request({request})"),
        *("reqalts()", "inform(this=dontcare)" if "dontcare" in values[slot] else "bye()"),
    ]
    count = rng.randint(0, depth) if rng.random() < 0.2 else depth
    heard = rng.choices(choices, k=count) if untidy else rng.sample(choices, count)
    top = 4096 // depth * (3 if untidy and rng.random() < 0.2 else 1)
    user = [(acts, score / 4096) for acts, score in zip(heard, rng.sample(range(1, top), count), strict=True)]
    if untidy and rng.random() < 0.1:
        user.append((f"inform({pair()})", 0.0))
    asr = [(acts.replace("=", " ").replace("(", " ").replace(")", ""), score) for acts, score in user]
    return Turn(system, user, asr, restart=untidy and rng.random() < 0.08)


class Bench:
    """A model whose vocabulary is that of some random dialogs, with arrays and weights to run it on."""

    def __init__(self, settings, ontology=CAFE):
        self.settings, self.ontology = settings, ontology
        prepared = prepare(settings, [Corpus.of(random_dialogs(40, 8, "census", ontology), ontology)])
        self.vocabulary, self._blank_turn = prepared.vocabulary, prepared.training.blank_turn()
        self.model = spec_of(settings.tracker).model(settings, self.vocabulary)

    def params(self, seed=0, dtype=np.float32, scale=0.5):
        """Weights none of which is zero, so that every path through the model counts."""
        random = np.random.default_rng(seed)
        return jax.tree.map(lambda leaf: np.asarray(random.normal(0, scale, leaf.shape), dtype), self._shapes)

    def trained(self, *seeds):
        """A model of these seeds' weights: with several, an ensemble."""
        members = [self.params(seed) for seed in seeds]
        params = jax.tree.map(lambda *arrays: np.stack(arrays), *members) if len(seeds) > 1 else members[0]
        return TrainedModel(self.settings, self.vocabulary, params, len(seeds))

    def encode(self, dialogs, dtype=np.float32, capacity=None, padding=0):
        """Turns and labels with a row for each dialog, and the names of each row's turns."""
        capacity = capacity or Capacity.least_for(self.ontology)
        encoder = spec_of(self.settings.tracker).encoder(self.settings, self.vocabulary, self.ontology, capacity)
        labels = label_layout(capacity, 2)
        encoded = encode_dialogs(dialogs, encoder, labels)
        lengths = np.array([len(dialog.turns) for dialog in dialogs])
        real = np.arange(lengths.max() + padding) < lengths[:, None]
        indices = np.full(real.shape, PADDING)
        indices[real] = np.arange(lengths.sum())
        turns = unpack(encoder.layout, words_of(encoded.turns)[indices])
        return (
            EncodedTurn(
                **{name: each.astype(dtype) if each.dtype.kind == "f" else each for name, each in turns.items()}
            ),
            EncodedLabel(**unpack(labels, words_of(encoded.labels)[indices])),
            [[encoded.symbols[index] for index in row[row != PADDING]] for row in indices],
        )

    def reports(self, params, dialogs):
        """For each dialog, each turn's (report, names) in the precision of `params`."""
        dtype = jax.tree.leaves(params)[0].dtype
        turns, _, names = self.encode(dialogs, dtype)
        with jax.enable_x64(dtype == np.float64):
            reports = jax.device_get(self._filter(params, turns))
        return [
            [(at(reports, row, index), each) for index, each in enumerate(row_names)]
            for row, row_names in enumerate(names)
        ]

    @cached_property
    def _shapes(self):
        return jax.eval_shape(self.model.init_params, jax.random.key(0), self._blank_turn)

    @cached_property
    def _filter(self):
        return xla.jit(lambda params, turns: filter_batch(self.model, params, turns))


def at(arrays, *index):
    return jax.tree.map(lambda array: array[index], arrays)


def slot_beliefs(report, names):
    """A report's probability of each (slot, value), with None for "unsaid or unheard"."""
    beliefs = {(slot, None): report.unsaid[row] + report.unheard[row] for slot, row in names.slot_rows.items()}
    for slot, row in names.slot_rows.items():
        held = zip(report.value_ids[row], report.values[row], strict=True)
        beliefs |= {(slot, names.values[number]): p for number, p in held if number}
    return beliefs


def joint_beliefs(report, names):
    """A report's probability of each joint goal, a frozenset of (slot, value)."""
    beliefs = {}
    for pattern, p in zip(report.joint_goals.astype(int), report.joint, strict=True):
        goal = frozenset(
            (slot, names.values[report.value_ids[row, pattern[row] - 1]])
            for slot, row in names.slot_rows.items()
            if pattern[row]
        )
        assert not (p and goal in beliefs), "a goal is listed twice"
        beliefs[goal] = beliefs.get(goal, 0.0) + p
    return beliefs


def distance(first, second):
    """The largest difference between two maps to probabilities, in which a missing key has 0. NaN if either has one."""
    return np.max([abs(first.get(key, 0.0) - second.get(key, 0.0)) for key in {*first, *second}], initial=0.0)
