"""Adam and Muon, with their state split into the moments, which consensus mixes, and the count."""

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


def plain_step(
    weights: PyTree, gradient: PyTree, moments: Moments, count: Array, rate: Array
) -> tuple[PyTree, Moments]:
    return jax.tree.map(lambda weight, slope: weight - rate * slope, weights, gradient), moments


def new_muon_moments(weights: PyTree) -> Moments:
    """Matrices need no second moment, which saves a third of what consensus sends."""
    mean, square = new_moments(weights)
    return Moments(mean, jax.tree.map(lambda leaf: leaf[:0] if _is_matrix(leaf) else leaf, square))


def muon_step(
    weights: PyTree, gradient: PyTree, moments: Moments, count: Array, rate: Array
) -> tuple[PyTree, Moments]:
    """Matrices move along their orthogonalised momentum, and the rest by Adam.

    An update costs more than Adam's, but gets further when gradients have little noise, as with many agents.
    """
    muon = optax.contrib.scale_by_muon(ns_steps=4, beta=0.9, nesterov=False)

    def one(weight: Array, slope: Array, mean: Array, square: Array) -> tuple[Array, Array, Array]:
        if not _is_matrix(weight):
            weight, own = adam_step(weight, slope, Moments(mean, square), count, rate)
            return weight, *own
        direction, state = muon.update(slope, muon.init(weight)._replace(count=count, mu=mean))
        # An orthogonal matrix has small entries. This brings them to the size of Adam's steps.
        return weight - rate * np.sqrt(max(weight.shape)) * direction, state.mu, square

    stepped = jax.tree.map(one, weights, gradient, *moments)
    weights, mean, square = jax.tree.transpose(jax.tree.structure(weights), None, stepped)
    return weights, Moments(mean, square)


def _is_matrix(leaf: Array) -> bool:
    return np.ndim(leaf) == 2 and min(leaf.shape) > 1
