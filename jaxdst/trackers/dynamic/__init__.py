"""The default tracker: a Bayesian filter in which goals can change. `update.py` is the filter itself."""
