"""The default tracker: a Bayesian filter in which goals can change."""
