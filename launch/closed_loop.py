"""Whole calls with simulated callers: the turns that each bot needs, at an equal share of failed bookings.

Each bot's knobs are tuned for each recogniser on two development domains, at several prices of a failure. The settings
that win are run on other callers in a third domain, and the turns at a share of failures are read off their curve.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from hashlib import sha256
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from experiment import Experiment, Row
from jaxtyping import Float
from scripted_bots import ConfirmAll, SumScores

import jaxdst
from jaxdst.api.tracking import RULE_TRACKERS
from jaxdst.commands.flags import Flag
from jaxdst.deciding.decision import DEFAULT_COST, DEFAULT_TRIES
from jaxdst.files import atomic_write
from jaxdst.simulation import EXAMPLE_ONTOLOGY, Caller, Noise

FLAGS = [
    Flag("model", "text", "The tracker whose beliefs `decide` gets.", "bundled"),
    Flag("dev_calls", "integer", "Calls for each finalist, after a fifth for all. Baselines get twice these.", 1000),
    Flag("test_calls", "integer", "Calls for each setting that won.", 3000),
    Flag("scripts", "integer", "How many settings of the summing script are drawn.", 100),
]
NOISES = {
    "default": Noise(),
    "confusing": Noise(error_rate=0.25, confusion=0.6),
    "overconfident": Noise(error_rate=0.15, confusion=0.6, depth=3, sharpness=2.5, jitter=0.7, lists_null=False),
}
DEV_DOMAINS = (
    EXAMPLE_ONTOLOGY,
    jaxdst.Ontology({"from": [], "to": [], "class": ["second", "first"], "hour": range(6, 22), "seats": range(1, 7)}),
)
TEST_DOMAIN = jaxdst.Ontology(
    {
        "doctor": [],
        "day": ["monday", "tuesday", "wednesday", "thursday", "friday"],
        "time": [f"{hour}:{minute}" for hour in range(8, 18) for minute in ("00", "30")],
        "visit": ["checkup", "vaccination", "test results"],
    }
)
FIRST_TEST_SEED = 1_000_000
PRICES = (3, 6, 12, 25, 50, 100, 400)
"""Of a failure, in turns."""
SHARES = (("confirm", 400), ("script", 25), ("script", 400))
"""The bots are compared at the share of failures of these winners."""
FINALISTS = 3
RESAMPLES = 1000

Outcomes = Float[np.ndarray, "*settings calls 3"]
"""For each call: its turns, whether it failed, and whether it failed by giving up."""


@dataclass(frozen=True)
class Decide:
    """Giving up is counted as a failure here, so like the scripts it accepts any whole booking at the end."""

    model: str
    cost: float
    tries: int
    give_up_cost: float = 1e9

    def start(self, ontology: jaxdst.Ontology) -> Callable[[jaxdst.Turn], jaxdst.Decision]:
        tracker, turns = _tracker(self.model, ontology), []
        state = tracker.init()

        def respond(turn: jaxdst.Turn) -> jaxdst.Decision:
            nonlocal state
            turns.append(turn)
            state, belief = tracker.step(state, turn)
            return jaxdst.decide(belief, turns, cost=self.cost, tries=self.tries, give_up_cost=self.give_up_cost)

        return respond


Setting = Decide | ConfirmAll | SumScores
_tracker = cache(jaxdst.load)


def main() -> None:
    experiment = Experiment(__doc__, FLAGS, seeds=1, parts=NOISES)
    options, table, curves = experiment.options, [], []
    seeds = range(FIRST_TEST_SEED, FIRST_TEST_SEED + options.test_calls)
    untuned = Decide(options.model, DEFAULT_COST, DEFAULT_TRIES, 0.0)
    for name in experiment.wanted(NOISES):
        tested, run = {}, partial(kept_calls, experiment.out, NOISES[name])
        for bot, candidates in settings(options.model, options.scripts).items():
            print(f"{name}: {bot}", file=sys.stderr)
            winners = tuned(candidates, run, options.dev_calls * (1 if bot == "decide" else 2))
            tested[bot] = np.array([run(each, [TEST_DOMAIN], seeds) for each in winners])
            for setting in dict.fromkeys([*winners, untuned] if bot == "decide" else winners):
                turns, failed, gave_up = run(setting, [TEST_DOMAIN], seeds).mean(axis=0)
                curves.append({"noise": name, "setting": setting, "turns": turns, "failed": failed, "gave up": gave_up})
        table += [{"noise": name, **row} for row in compared(tested)]
    experiment.publish("closed_loop_settings", curves)
    experiment.publish("closed_loop", table)


def settings(model: str, scripts: int) -> dict[str, list[Setting]]:
    rng, tries = Random(0), (4, 6, 12)
    knobs = {
        "tries": (4, 6, 12, 12),
        "lift_ban": (1, 2, 2, 99),
        "forget": (0.2, 0.5, 0.9),
        "rival": (0.0, 0.5, 1.0),
        "ask_below": (0.0, 0.0, 0.1, 0.25),
        "confirm_below": (0.0, 0.0, 0.0, 0.4),
        "accept_from": (0.0, 0.5, 0.7, 0.85, 0.95, 1.5, 99.0),
        "answer_from": (0.1, 0.3, 0.5, 0.7),
        "yes_adds": (0.5, 1.0, 2.0),
    }
    drawn: list[dict[str, Any]] = [{name: rng.choice(values) for name, values in knobs.items()} for _ in range(scripts)]
    return {
        "confirm": [ConfirmAll(*each) for each in product(tries, (1, 2, 99), (False, True))],
        "script": [SumScores(**each) for each in drawn],
        "decide": [Decide(model, *each) for each in product((3, 5, 8, 12, 20, 50, 150), tries)],
    }


def calls(setting: Setting, domains: Sequence[jaxdst.Ontology], noise: Noise, seeds: range) -> Outcomes:
    """Every bot opens with the same greeting, which counts as a turn."""
    outcomes = []
    for seed in seeds:
        ontology = domains[seed % len(domains)]
        caller, respond = Caller(ontology, seed, noise=noise), setting.start(ontology)
        turns, decision = 1, respond(caller.reply("welcomemsg()"))
        while decision.act:
            turns, decision = turns + 1, respond(caller.reply(decision.act))
        gave_up = decision.kind == "give_up"
        outcomes.append((turns, gave_up or not caller.wants(decision.values), gave_up))
    return np.array(outcomes, float)


def kept_calls(
    folder: Path, noise: Noise, setting: Setting, domains: Sequence[jaxdst.Ontology], seeds: range
) -> Outcomes:
    model = _identity(setting.model) if isinstance(setting, Decide) else ""
    identity = repr([jaxdst.__version__, model, noise, setting, [each.to_dict() for each in domains], seeds])
    path = folder / "calls" / f"{type(setting).__name__}-{sha256(identity.encode()).hexdigest()[:16]}.npy"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        with atomic_write(path) as file:
            np.save(file, calls(setting, domains, noise, seeds))
    return np.load(path)


@cache
def _identity(model: str) -> str:
    return model if model in RULE_TRACKERS else jaxdst.TrainedModel.load(model).checksum


def tuned(candidates: list[Setting], run: Callable[..., Outcomes], count: int) -> list[Setting]:
    """The cheapest setting at each of `PRICES`, found in two rounds."""
    for seeds, kept in ((range(count // 5), FINALISTS), (range(count // 5, count // 5 + count), 1)):
        candidates = list(dict.fromkeys(candidates))
        turns, failed, _ = np.array([run(each, DEV_DOMAINS, seeds).mean(axis=0) for each in candidates]).T
        ranked = [np.argsort(turns + price * failed, kind="stable") for price in PRICES]
        candidates = [candidates[index] for order in ranked for index in order[:kept]]
    return candidates


def turns_at(share: float, points: Float[np.ndarray, "settings 3"]) -> float:
    """The fewest mean turns with at most this share of failures, from one setting or a random mix of two."""
    within, beyond = points[points[:, 1] <= share], points[points[:, 1] > share]
    mixes = [a[0] + (b[0] - a[0]) * (share - a[1]) / (b[1] - a[1]) for a in within for b in beyond]
    return float(min([*within[:, 0], *mixes], default=np.inf))


def compared(tested: dict[str, Outcomes]) -> list[Row]:
    """A row for each of `SHARES`, with paired 95% bootstrap intervals over the calls."""
    count = tested["decide"].shape[1]
    weights = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    weights = np.vstack([np.ones(count), weights])  # The calls as they are come first.
    means = {bot: np.einsum("rc,scf->rsf", weights, outcomes) / count for bot, outcomes in tested.items()}
    rows = []
    for bot, price in SHARES:
        shares = means[bot][:, PRICES.index(price), 1]
        turns = {name: np.array(list(map(turns_at, shares, points))) for name, points in means.items()}
        row = {"failures of": f"{bot}, price {price}", "failed": f"{shares[0]:.1%}"}
        row |= {name: _with_interval(each, ".2f") for name, each in turns.items()}
        for baseline in ("confirm", "script"):
            with np.errstate(invalid="ignore"):
                change = np.where(np.isfinite(turns[baseline]), turns["decide"] / turns[baseline] - 1, -np.inf)
            row[f"against {baseline}"] = _with_interval(change, "+.0%")
        rows.append(row)
    return rows


def _with_interval(resampled: Float[np.ndarray, " resamples"], form: str) -> str:
    """A dash stands for a share of failures that a bot does not get down to."""
    bounds = np.quantile(resampled[1:], (0.025, 0.975), method="nearest")
    value, low, high = (format(each, form) if np.isfinite(each) else "-" for each in (resampled[0], *bounds))
    return "-" if value == "-" else f"{value} ({low} to {high})"


if __name__ == "__main__":
    main()
