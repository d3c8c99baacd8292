"""Dialog state tracking in JAX."""
