"""The schemas that users already have, each read into an ontology's own written form."""
