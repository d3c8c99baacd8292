"""The bundled model on Schema-Guided Dialogue, from its true acts and from misheard ones, beside a rule."""

from collections.abc import Iterator
from functools import partial

from experiment import Experiment, Row, altered, with_interval

import jaxdst
from jaxdst.commands.flags import Flag
from jaxdst.corpora.corpus import Joined
from jaxdst.dialog.acts import parse_acts
from jaxdst.simulation import Noise, misheard

# `Noise.draw`, which training uses, gives no closed-vocabulary recogniser that confuses so much.
INPUTS = {
    "true acts": None,
    "light noise": Noise(error_rate=0.15, confusion=0.9, depth=4, sharpness=0.7, jitter=0.4),
    "heavy noise": Noise(error_rate=0.3, confusion=0.95, depth=6, lists_null=False),
}
FLAGS = [Flag("sgd", "text", "The dataset.", "sgd_dev"), Flag("model", "text", "The model.", "bundled", file="input")]


def main() -> None:
    experiment = Experiment(__doc__, FLAGS, seeds=1, parts=INPUTS)
    corpus = experiment.read(experiment.options.sgd)
    table: list[Row] = []
    for name in experiment.wanted(INPUTS):
        heard = with_noise(corpus, name, noise) if (noise := INPUTS[name]) else corpus
        rule = jaxdst.score(corpus, track_by_rule(heard))
        model = experiment.score(experiment.options.model, corpus, heard)
        errors = [1.0 - scores.get("joint", "acc") for scores in (model, rule)]
        table.append(
            {
                "input": name,
                "rule": with_interval(rule, "joint", "acc"),
                "model": with_interval(model, "joint", "acc"),
                "errors saved": f"{1.0 - errors[0] / errors[1]:.0%}",
                "L2, rule": rule.get("joint", "l2"),
                "L2, model": model.get("joint", "l2"),
                "ECE, model": model.get("joint", "ece"),
            }
        )
    experiment.publish("conversations", table)


def with_noise(corpus: jaxdst.Corpus, name: str, noise: Noise) -> jaxdst.Corpus:
    parts = [
        altered(part, name, partial(map, partial(misheard, ontology=part.ontology, noise=noise, seed=1)))
        for part in corpus.parts()
    ]
    return Joined(f"{corpus.name}.{name.replace(' ', '_')}", parts)


def track_by_rule(corpus: jaxdst.Corpus) -> Iterator[tuple[str, list[jaxdst.Belief]]]:
    """What a bot's builder would write: of the best hypothesis, an inform sets, and a yes takes the last proposal."""
    for part in corpus.parts():
        for dialog in part.dialogs():
            goal, offer, beliefs = {}, {}, []
            for turn in dialog.turns:
                offer = _pairs(turn.system, "offer") or offer
                best = max(turn.user, key=lambda hypothesis: hypothesis[1])[0] if turn.user else ""
                if any(act.type == "affirm" for act in parse_acts(best)):
                    goal |= _pairs(turn.system, "expl-conf") or offer
                    offer = {}
                goal |= _pairs(best, "inform")
                slots = {slot: {value: 1.0} for slot, value in goal.items() if slot in part.ontology.informable}
                beliefs.append(jaxdst.Belief(slots, ontology=part.ontology))
            yield dialog.id, beliefs


def _pairs(acts: str, act_type: str) -> dict[str, str]:
    return {slot: value for act in parse_acts(acts) if act.type == act_type for slot, value in act.pairs if value}


if __name__ == "__main__":
    main()
