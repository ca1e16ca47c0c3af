"""Mixing rules: how an agent moves towards what its neighbours have sent."""

from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
from jaxtyping import Bool, Float, PyTree

from coarm.arm.arrays import Array
from coarm.learn.protocol import LearnerState


class Links(NamedTuple):
    """One entry for each row of `heard`. A row that did not arrive repeats the agent's own message."""

    arrived: Bool[Array, "neighbours"]
    shares: Float[Array, "neighbours"]  # for a mean that is stable on any graph; 0 where nothing arrived
    exchange: Array  # how many exchanges came before this one


class Mixer(Protocol):
    """Pure JAX functions of one agent, so they run unchanged in the compiled loop and on Ray."""

    def message(self, state: LearnerState) -> PyTree:
        """All that the agent sends."""

    def mix(self, own: PyTree, heard: PyTree, links: Links) -> PyTree:
        """The agent's own message, mixed. Each leaf of `heard` has one row for each neighbour."""

    def take_in(self, state: LearnerState, mixed: PyTree) -> LearnerState: ...


def move_towards(own: PyTree, heard: PyTree, shares: Float[Array, "neighbours"]) -> PyTree:
    """w + the sum of share * (neighbour's w - w), for every leaf."""

    def one(mine: Array, theirs: Array) -> Array:
        return mine + jnp.sum(shares.reshape(-1, *[1] * mine.ndim) * (theirs - mine), axis=0)

    return jax.tree.map(one, own, heard)


class Average:
    """The default: a weighted mean of the weights, and of the optimiser's moments.

    A rule of your own can derive from this and replace `mix` alone.
    """

    def __init__(self, moments: bool = True) -> None:
        self.moments = moments

    def message(self, state: LearnerState) -> PyTree:
        return {"weights": state.weights} | ({"moments": state.moments} if self.moments else {})

    def mix(self, own: PyTree, heard: PyTree, links: Links) -> PyTree:
        return move_towards(own, heard, links.shares)

    def take_in(self, state: LearnerState, mixed: PyTree) -> LearnerState:
        return state._replace(**mixed)


class Laplacian:
    """Liu's rule (2023, chapter 5): w <- memory * w + coupling * gain * sum of (neighbour's w - w).

    Only weights travel, and of those only the ones that `shared` marks. With a `half_life`, in exchanges,
    the gain fades more slowly than a learning rate would: the two-time-scale baseline.
    """

    def __init__(self, step: float, memory: float, shared: PyTree, half_life: float | None = None) -> None:
        self.step, self.memory, self.shared, self.half_life = step, memory, shared, half_life

    def message(self, state: LearnerState) -> PyTree:
        return jax.tree.map(lambda sent, leaf: leaf if sent else None, self.shared, state.weights)

    def mix(self, own: PyTree, heard: PyTree, links: Links) -> PyTree:
        step = self.step / (1 + links.exchange / self.half_life) if self.half_life else self.step
        moved = move_towards(own, heard, step * links.arrived)
        return jax.tree.map(lambda new, old: new - (1 - self.memory) * old, moved, own)

    def take_in(self, state: LearnerState, mixed: PyTree) -> LearnerState:
        def chosen(sent: bool, old: Array, new: Any) -> Array:
            return new if sent else old

        return state._replace(weights=jax.tree.map(chosen, self.shared, state.weights, mixed))
