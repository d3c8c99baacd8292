"""Turns and labels as fixed-size arrays. Needs numpy, but not JAX."""
