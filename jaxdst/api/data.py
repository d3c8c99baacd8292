"""Reading, simulating and writing dialogs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from jaxdst.api.arguments import OntologyLike, as_ontology
from jaxdst.corpora import corpus, plain
from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.turns import Dialog
from jaxdst.files import PathLike

if TYPE_CHECKING:
    from jaxdst.simulation import Noise, Style


def read(
    dataset: PathLike, dataroot: PathLike | Sequence[PathLike] = (), ontology: OntologyLike | None = None
) -> Corpus:
    """Opens a DSTC dataset by its name, or a plain file by its path. Dialogs are read when they are reached.

    Args:
        dataroot: Where to look for a name: folders or archives. By default, the download cache.
        ontology: Takes the place of the dataset's own.
    """
    return corpus.read(dataset, dataroot, None if ontology is None else as_ontology(ontology))


def simulate(
    ontology: OntologyLike,
    dialogs: int,
    seed: int = 0,
    *,
    noise: "Noise | None" = None,
    style: "Style | None" = None,
    varied: bool = False,
) -> Corpus:
    """A corpus of labelled, noisy dialogs. It holds none of them: each pass makes the same ones again.

    Args:
        varied: Draw whichever of `noise` and `style` is not given afresh for each dialog.
    """
    from jaxdst import simulation
    from jaxdst.simulation.multivalued import with_values_added

    domain = as_ontology(ontology)

    def source(labels: bool, asr: bool) -> Iterator[Dialog]:
        made = simulation.simulate(domain, dialogs, seed, noise=noise, style=style, varied=varied, asr=asr)
        return (with_values_added(dialog, domain) for dialog in made) if domain.multivalued else made

    source(False, False)  # Bad arguments fail here, and not at first use.
    return Corpus("simulated", "plain", domain, source)


def write_plain(path: PathLike, dialogs: Iterable[Dialog], ontology: OntologyLike | None = None) -> None:
    """Writes dialogs as JSON Lines. A corpus brings its own ontology."""
    own = dialogs.ontology if isinstance(dialogs, Corpus) else None
    plain.write_plain(path, dialogs, own if ontology is None else as_ontology(ontology))
