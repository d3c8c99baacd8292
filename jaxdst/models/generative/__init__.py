"""Lee and Kim (2016): a Bayesian filter over partitions of the joint goal, with LSTM histories."""
