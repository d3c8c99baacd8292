"""Seeded noisy dialogs for any ontology, and a caller for any bot."""

from jaxdst.simulation.caller import Caller
from jaxdst.simulation.degrade import miscalibrated, misheard, one_best
from jaxdst.simulation.dialogs import simulate
from jaxdst.simulation.example import EXAMPLE_ONTOLOGY
from jaxdst.simulation.settings import Noise, Style

__all__ = ["EXAMPLE_ONTOLOGY", "Caller", "Noise", "Style", "miscalibrated", "misheard", "one_best", "simulate"]
