"""What the system hears: each act may be lost or mistaken, others creep in, and the combinations make the list."""

from random import Random

from jaxdst.dialog.acts import DONTCARE, THIS, Act
from jaxdst.simulation.domain import Domain, act, stable_hash
from jaxdst.simulation.scores import distort
from jaxdst.simulation.settings import Noise

Hypothesis = tuple[Act, ...]
_Options = list[tuple[Act | None, float]]
"""What one stretch of speech may have been, with None for nothing. The scores total 1."""

_SMALLEST_SCORE = 0.01
_FILLERS = [Act(name) for name in ("affirm", "affirm", "ack", "hello", "negate", "reqalts", "thankyou", "repeat")]
_OPPOSITES = {"affirm": Act("negate"), "negate": Act("affirm")}


class Recogniser:
    """Hears one caller. Some callers are harder than others, and an act that fails once tends to fail again."""

    def __init__(self, domain: Domain, slots: list[str], noise: Noise, rng: Random) -> None:
        self._domain, self._slots, self._noise, self._rng = domain, slots, noise, rng
        self._error_rate = self._rate_near(noise.error_rate, 8.0)
        self._error_rates: dict[Act, float] = {}
        self._unknown: dict[Act, bool] = {}

    def hear(self, said: list[Act], asked: bool) -> list[tuple[Hypothesis, float]]:
        """The N-best list, best first. `asked` tells that the system has just asked about a slot."""
        noise = self._noise
        beam: dict[Hypothesis, float] = {(): 1.0}
        for options in [*self._insertions(said), *self._false_dontcare(said, asked), *map(self._options, said)]:
            beam = _extend(beam, options)
        total = sum(beam.values())
        ranked = sorted(beam, key=beam.__getitem__, reverse=True)
        ranked = ranked if noise.lists_null else [hypothesis for hypothesis in ranked if hypothesis]
        scores = [beam[hypothesis] / total for hypothesis in ranked]
        if noise.sharpness != 1.0 or noise.jitter:
            scores = distort(scores, noise.sharpness, noise.jitter, self._rng)
        return list(zip(ranked, scores, strict=True))[: noise.depth]

    def _options(self, truth: Act) -> _Options:
        rng = self._rng
        if truth not in self._error_rates:
            self._error_rates[truth] = self._rate_near(self._error_rate, 2.5)
        error_rate = self._error_rates[truth]
        if self._noise.open_vocabulary:
            return self._open_options(truth, error_rate)
        order: list[Act | None]
        if rng.random() < error_rate:
            order = [self._mistake(truth) for _ in range(rng.randint(1, 3))]
            if rng.random() < 0.35:
                order.insert(rng.choice((1, 1, 1, 2)), truth)
            top = rng.uniform(0.85, 1.0) if rng.random() < 0.3 else rng.uniform(0.35, 0.85)
            order.append(None)
        elif rng.random() < error_rate + 1.3 * self._error_rate:
            order = [truth, *[self._mistake(truth) for _ in range(rng.randint(1, 3))]]
            top = 1.0 - 0.6 * rng.random() ** 2
        else:
            return [(truth, 1.0)]
        order = list(dict.fromkeys(order))
        scores, left = [top], 1.0 - top
        for _ in order[2:]:
            scores.append(left * rng.uniform(0.4, 0.9))
            left -= scores[-1]
        scores = sorted([*scores, left], reverse=True) if len(order) > 1 else [1.0]
        return list(zip(order, scores, strict=True))

    def _open_options(self, truth: Act, error_rate: float) -> _Options:
        """Draws the scores first, and then the truth's place by them. None takes what they leave."""
        rng, is_value = self._rng, bool(truth.pairs and truth.pairs[0][1] and truth.pairs[0][0] != THIS)
        scores = [max(0.02, 1.0 - self._rate_near(error_rate if is_value else error_rate / 3, 4.0))]
        for _ in range(rng.randint(0, 5) if is_value else 1):
            scores.append(min(scores[-1], 1.0 - sum(scores)) * rng.uniform(0.05, 0.7))
        scores.append(max(0.0, 1.0 - sum(scores)))
        place = rng.choices(range(len(scores)), scores)[0]
        if is_value and self._unknown.setdefault(truth, rng.random() < self._noise.unknown_values):
            lowered = rng.uniform(0.3, 1.0)
            scores = [score * lowered for score in scores[:-1]]
            scores.append(1.0 - sum(scores))
            place = len(scores) - 1
        options: dict[Act | None, float] = {None: scores[-1]}
        for index, score in enumerate(scores[:-1]):
            if index == place:
                heard: Act | None = truth
            elif is_value:
                slot, value = truth.pairs[0]
                heard = act(truth.type, slot, self._domain.other_value(rng, slot, value or ""))
            else:
                heard = self._mistake(truth)
            options[heard] = options.get(heard, 0.0) + score
        return list(options.items())

    def _mistake(self, truth: Act) -> Act | None:
        rng, domain = self._rng, self._domain
        if rng.random() >= self._noise.confusion:
            return None
        if not truth.pairs or truth.pairs[0][0] == THIS:
            other = _OPPOSITES[truth.type] if truth.type in _OPPOSITES and rng.random() < 0.4 else rng.choice(_FILLERS)
        elif (value := truth.pairs[0][1]) is None:
            other = act("request", rng.choice(domain.ontology.requestable))
        else:
            slot, kind = truth.pairs[0][0], rng.random()
            if kind < 0.12:
                other = act(rng.choice(("confirm", "deny")) if truth.type == "inform" else "inform", slot, value)
            elif kind < 0.24 and (sharing := domain.slots_sharing(slot, value)):
                other = act(truth.type, rng.choice(sharing), value)
            elif kind < 0.35:
                other = act(truth.type, slot, domain.other_value(rng, slot, value))
            else:
                other = act(truth.type, slot, domain.sounds_like(slot, value, rng.choice((0, 0, 0, 0, 1, 1, 2))))
        return None if other == truth else other

    def _insertions(self, said: list[Act]) -> list[_Options]:
        """Acts that nobody said. Most score low, and the same words tend to bring on the same value."""
        rng, domain = self._rng, self._domain
        found: list[_Options] = []
        is_calibrated = self._noise.open_vocabulary
        while rng.random() < min(0.7, (1.0 if is_calibrated else 3.4) * self._error_rate):
            kind = rng.random() * (0.4 if is_calibrated else 1.0)
            if kind < 0.22:
                words = repr(said[-1:])
                slot = self._slots[stable_hash(words) % len(self._slots)]
                value = domain.sounds_like(slot, words, 0) if kind < 0.1 else domain.draw_value(rng, slot)
                if any(slot == named for _, pairs in said for named, _ in pairs):
                    continue
                extra = act("inform", slot, value)
            elif kind < 0.35 and domain.ontology.requestable:
                extra = act("request", rng.choice(domain.ontology.requestable))
            else:
                extra = rng.choice(_FILLERS)
            if extra not in said:
                confident_share = 0.0 if is_calibrated else 0.12 if extra.pairs else 0.04
                found.append(self._inserted(extra, confident_share, faintness=8.0 if is_calibrated else 30.0))
        return found

    def _false_dontcare(self, said: list[Act], asked: bool) -> list[_Options]:
        """Mumbled answers are easily taken for "any"."""
        rng = self._rng
        if not asked or self._noise.open_vocabulary or any(v == DONTCARE for _, pairs in said for _, v in pairs):
            return []
        if rng.random() >= 1.5 * self._error_rate:
            return []
        return [self._inserted(act("inform", THIS, DONTCARE), confident_share=0.15, faintness=20.0)]

    def _inserted(self, extra: Act, confident_share: float, faintness: float) -> _Options:
        rng = self._rng
        score = rng.uniform(0.1, 1.0) if rng.random() < confident_share else 0.012 + rng.expovariate(faintness) % 0.3
        return [(None, 1.0 - score), (extra, score)]

    def _rate_near(self, mean: float, concentration: float) -> float:
        if not 0.0 < mean < 1.0:
            return mean
        return self._rng.betavariate(mean * concentration, (1.0 - mean) * concentration)


def _extend(beam: dict[Hypothesis, float], options: _Options) -> dict[Hypothesis, float]:
    extended: dict[Hypothesis, float] = {}
    for hypothesis, score in beam.items():
        for option, share in options:
            longer = hypothesis if option is None or option in hypothesis else (*hypothesis, option)
            extended[longer] = extended.get(longer, 0.0) + score * share
    floor = _SMALLEST_SCORE * max(extended.values())
    return {hypothesis: score for hypothesis, score in extended.items() if score >= floor}
