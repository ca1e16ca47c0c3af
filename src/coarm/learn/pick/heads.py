"""What a Q network gives for each cell, and what the learner needs of one."""

from typing import NamedTuple, Protocol

from jaxtyping import Float, PyTree

from coarm.arm.arrays import Array
from coarm.tasks.pick.sight import Sight


class Heads(NamedTuple):
    """The chances are logits. A preset with one scalar reward uses `value` alone."""

    seals: Float[Array, " cells"]
    value: Float[Array, " cells"]  # the chance that a sealed object survives the lift, or a preset's Q
    clean: Float[Array, " cells"]  # the chance of no collision
    off_centre: Float[Array, " cells"]  # in cm


class QNetwork(Protocol):
    """Also a pytree, so that compiled functions take it as an argument."""

    @property
    def reach(self) -> int | None:
        """How many cells around a cell it reads, or None for the whole map."""

    @property
    def cells_at_once(self) -> int: ...

    def init(self, seed: int) -> PyTree: ...

    def apply(self, weights: PyTree, sight: Sight, key: Array | None = None) -> Heads:
        """With a key, the input is varied at random, for training."""
