"""Trains the bundled model: launch/bundled.flags, on DSTC2 and on a sample of SGD that a recogniser has misheard."""

from itertools import islice

from experiment import DSTC2_FLAGS, Experiment

import jaxdst
from jaxdst.commands.flags import Flag
from jaxdst.simulation import misheard

SGD_FLAG = Flag("sgd_train", "text", "The training set of Schema-Guided Dialogue.", "sgd_train")
DIALOGS_PER_SERVICE = 60
MOST_SLOTS, MOST_REQUESTS = 6, 8
"""Every training dialog has as many rows as the largest ontology needs, so larger services would slow all of them."""
UNSPOILT = 4
"""One dialog in this many keeps its true acts."""


def main() -> None:
    experiment = Experiment(__doc__, [DSTC2_FLAGS[0], SGD_FLAG], seeds=1, parts=[])
    run = experiment.train("bundled", training_sets(experiment))
    print(f"Trained in {run.cpu_seconds:.0f} CPU s. To bundle one, copy it to jaxdst/runtime/bundled.safetensors:")
    print(*run.seeds, sep="\n")


def training_sets(experiment: Experiment) -> list[str]:
    """The names of the datasets. Each service's sample is written as a plain file."""
    datasets = [experiment.options.train]
    for service in experiment.read(experiment.options.sgd_train).parts():
        ontology = service.ontology
        if len(ontology.slots) <= MOST_SLOTS:
            sample = enumerate(islice(service, DIALOGS_PER_SERVICE))
            dialogs = [misheard(dialog, ontology) if number % UNSPOILT else dialog for number, dialog in sample]
            datasets.append(str(experiment.out / f"{service.name.replace(' ', '.')}.jsonl"))
            kept = jaxdst.Ontology(ontology.informable, ontology.requestable[:MOST_REQUESTS])
            jaxdst.write_plain(datasets[-1], dialogs, kept)
    return datasets


if __name__ == "__main__":
    main()
