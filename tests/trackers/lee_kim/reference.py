"""Lee and Kim's tracker in plain Python: Algorithm 1 on lists and dicts, and the exact posterior by enumeration.

A goal or a partition is a dict from slots to values, and leaves its open slots out. A history is the tuple of the
LSTM's inputs so far. With the tensors this shares only what an act string means and what its weights are called.
"""

import itertools
import math
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from jaxdst.features.acts import ValueFeature, ranked_hypotheses, system_features
from jaxdst.trackers.lee_kim.components import MOST_ODDS
from jaxdst.trackers.lee_kim.model import LEAST_MASS
from jaxdst.trackers.lee_kim.partitions import WORKSPACE
from jaxdst.trackers.lee_kim.patterns import OFFLIST, Patterns, patterns_of, system_shape, user_shape


class UserAct(NamedTuple):
    score: float
    gives: dict
    about: dict
    names: Patterns


class Heard(NamedTuple):
    """A turn: the pairs that the system stated, the user's acts with the off-list one last, and all their pairs."""

    stated: list
    acts: list
    pairs: list


def read(turn, settings, vocabulary):
    prompt = system_features(turn.system)
    system = system_shape(prompt, frozenset(vocabulary.system_types))
    stated = [(slot, value) for (slot, value), _ in prompt.values]
    acts, pairs = [], list(stated)
    for score, _, marks in ranked_hypotheses(turn.user, prompt.context):
        giving = (ValueFeature.INFORMED, ValueFeature.AFFIRMED)
        gives = {slot: value for (slot, value), feature in marks.values if feature in giving}
        mentions = [(slot, value) for (slot, value), _ in marks.values]
        acts.append(
            UserAct(score, gives, dict(mentions) | gives, patterns_of(user_shape(marks), system, settings.names))
        )
        pairs += mentions
    left = 1.0 - sum(act.score for act in acts)
    return Heard(stated, [*acts, UserAct(left, {}, {}, patterns_of(OFFLIST, system, settings.names))], pairs)


def sigmoid(x):
    return 1.0 / (1.0 + np.exp(-x))


def weights_of(table, names, name):
    """A name that training never met has none."""
    return table[names.index(name)] if name in names else np.zeros(table.shape[1:])


class Components:
    """Section 3."""

    def __init__(self, settings, vocabulary, params, slots):
        self.settings, self.vocabulary, self.params, self.slots = settings, vocabulary, params, slots
        self._memories = {}

    def observation(self, act):
        """Equation 6."""
        weights = self.params["observation"]
        by_type = sum(weights_of(weights["by_type"], self.vocabulary.types, name) for name in act.names.types)
        weight, bias = weights["shared"] + by_type
        by_value = sum(weights_of(weights["by_value"], self.vocabulary.values, pair) for pair in act.about.items())
        return math.exp(by_value) * (math.exp(weight) * act.score + math.exp(bias - 5.0))

    def unheard_odds(self, odds, heard, slot):
        weights, vocabulary = self.params["unheard"], self.vocabulary
        odds = max(odds, math.exp(weights["shared"] + weights_of(weights["by_slot"], vocabulary.slots, slot) - 2.0))
        for act in heard.acts:
            for name in act.names.slots.get(slot, ()):
                weight = weights_of(weights["by_pattern"], vocabulary.slot_patterns, name)
                odds *= math.exp(weight if act is heard.acts[-1] else weight * act.score)
        return min(odds, MOST_ODDS)

    def prior(self, slot, value):
        """Equation 7, or the learned ratio."""
        weights, vocabulary = self.params["prior"], self.vocabulary
        if self.settings.prior != "counts":
            logit = weights["shared"] + weights_of(weights["by_slot"], vocabulary.slots, slot) - 2.0
            logit += weights_of(weights["by_value"], vocabulary.values, (slot, value))
            return sigmoid(logit) / (self.settings.candidates + 1)
        epsilon = sigmoid(weights["epsilon"])
        share = weights_of(np.array(vocabulary.value_shares), vocabulary.values, (slot, value))
        return epsilon * share + (1 - epsilon) / vocabulary.slot_sizes[vocabulary.slots.index(slot)]

    def memory(self, history):
        """Equations 9 to 14: the cell and the output after a history."""
        if not history:
            return np.zeros(self.settings.units), np.zeros(self.settings.units)
        if history not in self._memories:
            (cell, output), (patterns, consistency) = self.memory(history[:-1]), history[-1]
            weights = self.params["lstm"]
            by_pattern = weights["compressing"].reshape(-1, 4, self.settings.units)
            x = np.zeros(self.settings.units)
            x += sum(weights_of(by_pattern, self.vocabulary.patterns, name)[consistency] for name in patterns)
            w_i, w_f, w_c, w_o = np.split(weights["from_input"]["kernel"], 4, 1)
            u_i, u_f, u_c, u_o = np.split(weights["from_output"]["kernel"], 4, 1)
            b_i, b_f, b_c, b_o = np.split(weights["from_input"]["bias"], 4)
            v_i, v_f, v_o = weights["peepholes"]
            input_gate = sigmoid(x @ w_i + output @ u_i + v_i * cell + b_i)
            forget_gate = sigmoid(x @ w_f + output @ u_f + v_f * cell + b_f)
            cell = input_gate * np.tanh(x @ w_c + output @ u_c + b_c) + forget_gate * cell
            self._memories[history] = cell, sigmoid(x @ w_o + output @ u_o + v_o * cell + b_o) * np.tanh(cell)
        return self._memories[history]

    def outcomes(self, heard, partition, history):
        """For each act, the history that it leads to, and Pr(o | u) times equation 15."""
        histories, odds = zip(*(self._act(heard, act, partition, history) for act in heard.acts), strict=True)
        return [
            (after, self.observation(act) * each / sum(odds))
            for act, after, each in zip(heard.acts, histories, odds, strict=True)
        ]

    def _act(self, heard, act, partition, history):
        weights, vocabulary = self.params["user_action"], self.vocabulary
        user_agrees = all(partition.get(slot) == value for slot, value in act.about.items())
        spoken_of = [(slot, value) for slot, value in partition.items() if slot in dict(heard.stated)]
        rivals = [pair for pair in spoken_of if pair not in heard.stated and pair[1] != "dontcare"]
        system_agrees = any(pair in heard.stated for pair in spoken_of) and not rivals
        consistency = user_agrees + 2 * system_agrees

        patterns = tuple(name for name in act.names.acts if name in vocabulary.patterns)
        logit = sum(weights_of(weights["direct"], vocabulary.patterns, name)[consistency] for name in patterns)
        if self.settings.has_lstm:
            history = (*history, (patterns, consistency))
            logit += weights["readout"] @ self.memory(history)[1]
        if self.settings.consistency == "slot":
            for slot in act.names.slots.keys() & self.slots:
                value = partition.get(slot)
                kind = 4 if value is None else (act.about.get(slot) == value) + 2 * ((slot, value) in heard.stated)
                for name in act.names.slots[slot]:
                    logit += weights_of(weights["direct_by_slot"], vocabulary.slot_patterns, name)[kind]
        return history, math.exp(logit)


def exact_posteriors(components, turns):
    """After each turn, equation 4 summed over every goal and every sequence of user acts.

    A goal's value looks like any other of the rest until the user may have given it.
    """
    dialog = [read(turn, components.settings, components.vocabulary) for turn in turns]
    ever_given = {pair for heard in dialog for act in heard.acts for pair in act.gives.items()}
    choices = []
    for slot in components.slots:
        priors = {pair: components.prior(*pair) for pair in ever_given if pair[0] == slot}
        choices.append([*priors.items(), (None, 1.0 - sum(priors.values()))])
    paths = [
        ({pair for pair, _ in goal}, (), math.prod(prior for _, prior in goal)) for goal in itertools.product(*choices)
    ]
    given = set()
    for heard in dialog:
        given |= {pair for act in heard.acts for pair in act.gives.items()}
        longer = []
        for goal, history, mass in paths:
            outcomes = components.outcomes(heard, dict(goal & given), history)
            if not components.settings.has_lstm:  # The acts leave no trace, so their sum can be taken at once.
                outcomes = [((), sum(likelihood for _, likelihood in outcomes))]
            longer += [(goal, after, mass * likelihood) for after, likelihood in outcomes]
        paths = longer
        posterior, total = defaultdict(float), sum(mass for _, _, mass in paths)
        for goal, _, mass in paths:
            posterior[frozenset(goal & given)] += mass / total
        yield posterior


class Piece(NamedTuple):
    """Part of the `parent`-th partition. `excluded` has the pairs that have been split off it."""

    named: dict
    excluded: set
    parent: int


class Filter:
    """Algorithm 1. `partitions` lists (pattern, {history: belief}); `limits` counts how often each limit has bound.

    `tied` is set once two partitions have had the same mass, after which rounding decides what is kept.
    """

    def __init__(self, components):
        self.components, self.settings = components, components.settings
        self.partitions = [({}, {(): 1.0})]
        self.held = {slot: ["dontcare"] for slot in components.slots}
        self.odds = dict.fromkeys(components.slots, 0.0)
        self.limits, self.tied = Counter(), False

    def step(self, turn):
        heard = read(turn, self.settings, self.components.vocabulary)
        if self.settings.unheard:
            self.odds = {slot: self.components.unheard_odds(odds, heard, slot) for slot, odds in self.odds.items()}
        for slot in self.held:
            self._make_room(slot, list(dict.fromkeys(value for name, value in heard.pairs if name == slot)))
        updated = []
        for pattern, belief in self._split(heard):
            new = defaultdict(float)
            for history, mass in belief.items():
                for after, likelihood in self.components.outcomes(heard, pattern, history):
                    new[after] += likelihood * mass
            updated.append((pattern, new))
        self.partitions = self._recombine(self._prune_histories(updated))
        return {frozenset(pattern.items()): sum(belief.values()) for pattern, belief in self.partitions}

    def _make_room(self, slot, mentioned):
        """A new value takes a free place, or that of the least likely value that is not in this turn."""
        held = self.held[slot]

        def belief_in(value):
            return sum(sum(belief.values()) for pattern, belief in self.partitions if pattern.get(slot) == value)

        for value in [value for value in mentioned if value not in held]:
            if len(held) < self.settings.candidates:
                held.append(value)
                continue
            loser = min((other for other in held if other not in [*mentioned, "dontcare"]), key=belief_in)
            self.limits["candidates"] += belief_in(loser) > 0
            held[held.index(loser)] = value
            for pattern, _ in self.partitions:
                if pattern.get(slot) == loser:
                    del pattern[slot]

    def _split(self, heard):
        patterns = [pattern for pattern, _ in self.partitions]
        pieces = []
        for index, pattern in enumerate(patterns):
            children = [
                other for other in patterns if pattern.items() < other.items() and len(other) == len(pattern) + 1
            ]
            pieces.append(
                Piece(pattern, {pair for child in children for pair in child.items() - pattern.items()}, index)
            )
        for slot, value in dict.fromkeys(pair for act in heard.acts for pair in act.gives.items()):
            for piece in [piece for piece in pieces if slot not in piece.named and (slot, value) not in piece.excluded]:
                if len(pieces) == WORKSPACE * self.settings.partitions:
                    self.limits["workspace"] += 1
                    break
                pieces.append(Piece(piece.named | {slot: value}, set(piece.excluded), piece.parent))
                piece.excluded.add((slot, value))
        totals = defaultdict(float)
        for piece in pieces:
            totals[piece.parent] += self._prior(piece)
        for piece in pieces:
            share = self._prior(piece) / totals[piece.parent]  # Equation 8.
            yield piece.named, {history: share * mass for history, mass in self.partitions[piece.parent][1].items()}

    def _prior(self, piece):
        prior = self.components.prior
        return math.prod(
            prior(slot, piece.named[slot])
            if slot in piece.named
            else 1.0 - sum(prior(*pair) for pair in piece.excluded if pair[0] == slot)
            for slot in self.held
        )

    def _prune_histories(self, pieces):
        masses = Counter()
        for _, belief in pieces:
            masses.update(belief)
        best = dict(masses.most_common(self.settings.histories))
        self.limits["histories"] += len(masses) > len(best)
        pruned = []
        for pattern, belief in pieces:
            moved = sum(mass for history, mass in belief.items() if history not in best)
            share = moved / sum(best.values()) if self.settings.pruned_histories == "moved" else 0.0
            pruned.append((pattern, {history: belief[history] + share * mass for history, mass in best.items()}))
        return pruned

    def _recombine(self, pieces):
        masses = defaultdict(float)
        for pattern, belief in pieces:
            masses[frozenset(pattern.items())] += sum(belief.values())
        ranked = sorted(masses, key=lambda pattern: (not pattern, masses[pattern]), reverse=True)
        self.limits["partitions"] += len(ranked) > self.settings.partitions
        contenders = [masses[pattern] for pattern in ranked[1 : self.settings.partitions + 1] if masses[pattern]]
        self.tied |= any(itertools.starmap(math.isclose, itertools.pairwise(contenders)))
        kept = {pattern: dict.fromkeys(pieces[0][1], LEAST_MASS) for pattern in ranked[: self.settings.partitions]}
        for pattern, belief in pieces:
            home = max((other for other in kept if other <= pattern.items()), key=len)
            for history, mass in belief.items():
                kept[home][history] += mass / sum(masses.values())
        return [(dict(pattern), belief) for pattern, belief in kept.items()]
