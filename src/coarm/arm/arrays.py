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


def cross(a: Array, b: Array) -> Array:
    rows = [a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in ((1, 2), (2, 0), (0, 1))]
    return namespace(a, b).stack(rows, axis=-1)


@jax.custom_jvp
def with_slopes(values: Array, slopes: Array, joints: Array) -> Array:
    """`values`, whose derivative by `joints` is declared to be `slopes` (values x joints).

    Geometry gives these slopes directly. The chain rule through six links takes five times the code,
    and compiling is much of a short run.
    """
    return values


with_slopes.defjvp(
    lambda primals, tangents: (primals[0], (primals[1] * tangents[2][..., None, :]).sum(axis=-1))
)
