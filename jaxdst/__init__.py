"""Dialog state tracking in JAX, after Lee and Kim (2016), whose tracker is in `trackers/lee_kim`.

Each name is imported when it is first used, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

_HOMES = {
    "api.data": ("read", "simulate", "write_plain"),
    "api.grids": ("grid",),
    "api.results": ("compare", "report", "score"),
    "api.tracking": ("load", "track"),
    "api.training": ("train",),
    "corpora.converters.extractor": ("from_extractor",),
    "corpora.converters.lex": ("from_lex",),
    "corpora.converters.rasa": ("from_rasa",),
    "corpora.corpus": ("Corpus",),
    "deciding.decision": ("Decision", "decide"),
    "dialog.belief": ("Belief",),
    "dialog.ontology": ("Ontology",),
    "dialog.turns": ("Dialog", "Label", "Turn"),
    "errors": ("JaxdstError", "SchemaWarning"),
    "reports.tables": ("comparison_table", "featured_table"),
    "reports.terminal": ("show_dialog",),
    "runtime.model_file": ("TrainedModel",),
    "scoring.comparison": ("Comparison",),
    "scoring.scores": ("Scores",),
    "scoring.trackfile": ("TrackFile", "write_trackfile"),
    "tracker": ("Tracker",),
}
_MODULES = ("extend", "plots", "pure", "rules", "simulation")

if TYPE_CHECKING:
    from jaxdst.api.data import read as read
    from jaxdst.api.data import simulate as simulate
    from jaxdst.api.data import write_plain as write_plain
    from jaxdst.api.grids import grid as grid
    from jaxdst.api.results import compare as compare
    from jaxdst.api.results import report as report
    from jaxdst.api.results import score as score
    from jaxdst.api.tracking import load as load
    from jaxdst.api.tracking import track as track
    from jaxdst.api.training import train as train
    from jaxdst.corpora.converters.extractor import from_extractor as from_extractor
    from jaxdst.corpora.converters.lex import from_lex as from_lex
    from jaxdst.corpora.converters.rasa import from_rasa as from_rasa
    from jaxdst.corpora.corpus import Corpus as Corpus
    from jaxdst.deciding.decision import Decision as Decision
    from jaxdst.deciding.decision import decide as decide
    from jaxdst.dialog.belief import Belief as Belief
    from jaxdst.dialog.ontology import Ontology as Ontology
    from jaxdst.dialog.turns import Dialog as Dialog
    from jaxdst.dialog.turns import Label as Label
    from jaxdst.dialog.turns import Turn as Turn
    from jaxdst.errors import JaxdstError as JaxdstError
    from jaxdst.errors import SchemaWarning as SchemaWarning
    from jaxdst.reports.tables import comparison_table as comparison_table
    from jaxdst.reports.tables import featured_table as featured_table
    from jaxdst.reports.terminal import show_dialog as show_dialog
    from jaxdst.runtime.model_file import TrainedModel as TrainedModel
    from jaxdst.scoring.comparison import Comparison as Comparison
    from jaxdst.scoring.scores import Scores as Scores
    from jaxdst.scoring.trackfile import TrackFile as TrackFile
    from jaxdst.scoring.trackfile import write_trackfile as write_trackfile
    from jaxdst.tracker import Tracker as Tracker
else:
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            return import_module(f"jaxdst.{name}")
        for module, names in _HOMES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f"jaxdst.{module}"), name))
        raise AttributeError(f"module 'jaxdst' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
