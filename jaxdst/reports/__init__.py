"""Scores and beliefs for people: text tables, the terminal view, SVG plots and the HTML report."""
