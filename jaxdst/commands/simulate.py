"""Writes labelled, noisy, simulated dialogs in the plain format."""

import jaxdst
from jaxdst.commands.common import SEED
from jaxdst.commands.flags import Flag, Options
from jaxdst.simulation import EXAMPLE_ONTOLOGY, Noise

FLAGS = [
    Flag("ontology", "text", "A file of slots or a schema. By default, the demo's hotel rooms.", file="input"),
    Flag("output", "text", "The plain file to write.", required=True, file="output"),
    Flag("dialogs", "integer", "How many to simulate.", 500),
    SEED,
    Flag("error_rate", "number", f"How often the best hypothesis is wrong, in place of {Noise().error_rate}."),
    Flag("varied", "switch", "Give each dialog its own system and, without --error_rate, recogniser.", False),
]


def run(options: Options) -> None:
    noise = None if options.error_rate is None else Noise(error_rate=options.error_rate)
    ontology = EXAMPLE_ONTOLOGY if options.ontology is None else options.ontology
    corpus = jaxdst.simulate(ontology, options.dialogs, options.seed, noise=noise, varied=options.varied)
    jaxdst.write_plain(options.output, corpus)
