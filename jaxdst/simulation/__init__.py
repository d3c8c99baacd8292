"""Seeded noisy dialogs for any ontology."""

from jaxdst.simulation.dialogs import simulate
from jaxdst.simulation.example import EXAMPLE_ONTOLOGY
from jaxdst.simulation.settings import Noise, Style

__all__ = ["EXAMPLE_ONTOLOGY", "Noise", "Style", "simulate"]
