"""Track files, and the official scores of both challenges."""
