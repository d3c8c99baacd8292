"""What all learned trackers have in common: the model protocol, the scan, a slot's candidates and the posterior."""
