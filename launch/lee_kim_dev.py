"""What the LSTM and the simple gradient add over many seeds, and what new system acts cost: on dev."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from statistics import mean, stdev

from experiment import DSTC2_FLAGS, Experiment, Row, altered
from msgspec.structs import replace

from jaxdst import Dialog, Turn
from jaxdst.dialog.acts import DONTCARE, THIS, Act, format_acts, parse_acts

# The LSTM's stage is four more passes, so `sc` is also given those.
COMPARED = {"c": ["c"], "sc": ["sc"], "sc-longer": ["sc", "--iterations=12"], "lc": ["lc"], "lsc": ["lsc"]}
OTHERS = ("dnn", "dynamic", "dynamic_asr")


def with_unknown_act(turn: Turn, _: Turn) -> str:
    return f"{turn.system}|thankyou()"


def with_implicit_confirmation(turn: Turn, last: Turn) -> str:
    """A lone request also confirms what the likeliest hypothesis has just informed, as the test set's system does."""
    if [act.type for act in parse_acts(turn.system)] != ["request"] or not last.user:
        return turn.system
    heard = parse_acts(max(last.user, key=lambda hypothesis: hypothesis[1])[0])
    informed = [pair for act in heard if act.type == "inform" for pair in act.pairs]
    confirmations = [Act("impl-conf", (pair,)) for pair in informed if pair[0] != THIS and pair[1] != DONTCARE]
    return format_acts([*confirmations, *parse_acts(turn.system)])


def with_repeat(turn: Turn, last: Turn) -> str:
    """An offer that is made again becomes a request to repeat."""
    return "repeat()" if turn.system == last.system and "offer(" in turn.system else turn.system


SHIFTS = {"unknown": with_unknown_act, "impl-conf": with_implicit_confirmation, "repeat": with_repeat}


def main() -> None:
    experiment = Experiment(__doc__, DSTC2_FLAGS[:2], seeds=8, parts=[*COMPARED, *OTHERS])
    train, dev = [experiment.options.train], experiment.read(experiment.options.dev)
    by_seeds: list[Row] = []
    models = {}
    for name in experiment.wanted(COMPARED):
        tracker, *flags = COMPARED[name]
        run = experiment.train(f"dstc2_{tracker}", train, *flags)
        scores = [experiment.score(seed, dev) for seed in run.seeds]
        figures = {stat: summary([each.get("joint", stat) for each in scores]) for stat in ("acc", "l2")}
        by_seeds.append({"tracker": name, "seeds": len(scores), **figures, "objective": summary(run.objectives)})
        if not flags:
            models[name] = run.model
    experiment.publish("lee_kim_dev", by_seeds)

    models |= {name: experiment.train(f"dstc2_{name}", train, seeds=1).model for name in experiment.wanted(OTHERS)}
    copies = {"as logged": dev} | {name: altered(dev, name, partial(shifted, each)) for name, each in SHIFTS.items()}
    by_shift: list[Row] = []
    for name, model in models.items():
        scored = {shift: experiment.score(model, dev, copy) for shift, copy in copies.items()}
        cells = {key: f"{each.get('joint', 'acc'):.3f} / {each.get('joint', 'l2'):.3f}" for key, each in scored.items()}
        by_shift.append({"tracker": name, **cells})
    experiment.publish("lee_kim_shifts", by_shift)


def shifted(system_of: Callable[[Turn, Turn], str], dialogs: Iterable[Dialog]) -> Iterator[Dialog]:
    for dialog in dialogs:
        pairs = zip(dialog.turns, [Turn(), *dialog.turns], strict=False)
        yield replace(dialog, turns=[Turn(system_of(turn, last), turn.user, turn.asr) for turn, last in pairs])


def summary(values: Sequence[float]) -> str:
    """The mean, and the standard deviation between seeds."""
    return f"{mean(values):.4f}" + (f" ± {stdev(values):.4f}" if len(values) > 1 else "")


if __name__ == "__main__":
    main()
