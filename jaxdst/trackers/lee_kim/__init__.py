"""Lee and Kim (2016): a Bayesian filter over partitions of the joint goal, with LSTM histories.

Start at `LeeKimModel.step` in `model.py`, which is their Algorithm 1. Formulas use the paper's letters: ψ is a
partition, h a history, u the user's act, a the system's, o what was heard and b the belief.
"""
