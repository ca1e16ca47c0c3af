"""The process that feeds a controller at its own rate. It imports no JAX, and outlives a crashed policy."""
