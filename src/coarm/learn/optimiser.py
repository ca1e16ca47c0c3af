"""Adam, with its state split into the part that consensus mixes and the part that it must not."""

from typing import NamedTuple

import jax
import numpy as np
import optax
from jaxtyping import PyTree

from coarm.arm.arrays import Array


class Moments(NamedTuple):
    mean: PyTree
    square: PyTree


def new_moments(weights: PyTree) -> Moments:
    return Moments(jax.tree.map(np.zeros_like, weights), jax.tree.map(np.zeros_like, weights))


def adam_step(
    weights: PyTree, gradient: PyTree, moments: Moments, count: Array, rate: Array, decay: float = 0.999
) -> tuple[PyTree, Moments]:
    """One step downhill. `count` is the number of steps before this one."""
    direction, state = optax.scale_by_adam(b2=decay).update(gradient, optax.ScaleByAdamState(count, *moments))
    return jax.tree.map(lambda weight, step: weight - rate * step, weights, direction), Moments(*state[1:])
