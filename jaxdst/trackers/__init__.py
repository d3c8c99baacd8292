"""The learned trackers, a folder each. Start with `lee_kim`, the system that this project is built around.

    lee_kim     Lee and Kim (2016): partitions of the joint goal, LSTM histories and the cascading gradient
    henderson   Henderson, Thomson and Young (2013): a network that scores each value from a window of turns
    dynamic     the default: Lee and Kim's filter with goals that can change

A folder's `spec.py` is all that the rest of the package knows of it.
"""
