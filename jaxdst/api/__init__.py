"""The public functions. They take names, paths and plain Python values, and import only what they use."""
