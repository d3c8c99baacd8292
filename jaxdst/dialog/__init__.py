"""What every other part speaks in: acts, turns, labels, ontologies and beliefs."""
