"""The arm's geometry is written once for NumPy, which needs no compiling, and for JAX."""

from types import ModuleType
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

Array: TypeAlias = Any  # a NumPy or a JAX array


def namespace(*arrays: Array) -> ModuleType:
    return jnp if any(isinstance(array, jax.Array) for array in arrays) else np


def dot(a: Array, b: Array) -> Array:
    """Of 3-vectors. Written out, because XLA fuses sums of products but not reductions."""
    return a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1] + a[..., 2] * b[..., 2]


def length(vectors: Array) -> Array:
    """Of 3-vectors, with a finite gradient at zero."""
    return (dot(vectors, vectors) + 1e-20) ** 0.5


def weighted_sum(weights: Array, rows: Array) -> Array:
    """`weights @ rows` for a few rows. Written out, a batch of these is twenty times faster in XLA."""
    return sum(weights[..., row, None] * rows[..., row, :] for row in range(weights.shape[-1]))
