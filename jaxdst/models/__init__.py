"""The learned trackers, as pure functions of fixed-size arrays."""
