"""Small dense networks."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from coarm.arm.arrays import Array

ACTIVATIONS = {"relu": jax.nn.relu, "tanh": jnp.tanh}


class Layer(NamedTuple):
    weight: Float[Array, "inputs outputs"]
    bias: Float[Array, "outputs"]


class Network(eqx.Module):
    layers: tuple[Layer, ...]
    activation: str = eqx.field(static=True)

    def __call__(self, inputs: Float[Array, "... inputs"]) -> Float[Array, "... outputs"]:
        for layer in self.layers[:-1]:
            inputs = ACTIVATIONS[self.activation](inputs @ layer.weight + layer.bias)
        return inputs @ self.layers[-1].weight + self.layers[-1].bias


class Policy(eqx.Module):
    """From observations to actions between -1 and 1. Outputs past the first `action_size` are not used."""

    network: Network
    action_size: int = eqx.field(static=True)

    def __call__(self, observations: Float[Array, "... observation"]) -> Float[Array, "... action"]:
        return jnp.tanh(self.network(observations)[..., : self.action_size])


def new_network(
    random: np.random.Generator, sizes: Sequence[int], activation: str = "relu", last_scale: float = 0.1
) -> Network:
    """Drawn by NumPy, which saves compiling a program that would run once."""
    layers = []
    for index, (inputs, outputs) in enumerate(pairwise(sizes), start=2):
        scale = (last_scale if index == len(sizes) else 1.0) / np.sqrt(inputs)
        weight = random.normal(0, scale, (inputs, outputs)).astype(np.float32)
        layers.append(Layer(weight, np.zeros(outputs, np.float32)))
    return Network(tuple(layers), activation)
