"""Scores as matplotlib figures, to restyle and save."""

from jaxdst.reports.plots import accuracy_by_turn_plot, line_plot, reliability_plot, roc_plot

__all__ = ["accuracy_by_turn_plot", "line_plot", "reliability_plot", "roc_plot"]
