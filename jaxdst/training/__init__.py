"""Fitting a model to labelled dialogs."""
