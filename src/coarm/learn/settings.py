"""What the learners' settings share."""

from functools import partial
from itertools import pairwise
from typing import Annotated, Literal

import jax
import jax.numpy as jnp
from jaxtyping import PyTree
from pydantic import Field

from coarm.cell.section import Section
from coarm.learn.networks import Layer, Network
from coarm.learn.protocol import LearnerState, Spaces

Widths = Annotated[tuple[Annotated[int, Field(ge=1, le=4096)], ...], Field(min_length=1, max_length=8)]


class LearnerSettings(Section):
    """A built-in learner is its own settings, which the `[learner]` table of a settings file can set."""

    hidden: Widths = (64, 64)
    frozen: dict[Literal["actor", "critic"], Annotated[int, Field(ge=0)]] = Field({})  # first layers

    def numbers_held(self, spaces: Spaces) -> int:
        """At least this many in memory, for each agent: the actor, its gradient and its moments."""
        sizes = (spaces.observation_size, *self.hidden, spaces.action_size)
        return 4 * sum(inputs * outputs for inputs, outputs in pairwise(sizes))

    def trained(self, weights: dict[str, PyTree]) -> dict[str, PyTree]:
        """The weights' form, with False in the frozen layers and True elsewhere."""

        def marked(part: PyTree, frozen: int) -> PyTree:
            if not isinstance(part, Network):
                return True
            layers = tuple(Layer(*[index >= frozen] * 2) for index in range(len(part.layers)))
            return Network(layers, part.activation)

        frozen: dict[str, int] = {str(name): count for name, count in self.frozen.items()}
        return {
            name: jax.tree.map(
                partial(marked, frozen=frozen.get(name, 0)), part, is_leaf=lambda it: isinstance(it, Network)
            )
            for name, part in weights.items()
        }

    def started(self, state: LearnerState, earlier: dict[str, PyTree]) -> LearnerState:
        """From an earlier run's weights. If layers are frozen, only those come from it."""
        if any(self.frozen.values()):
            earlier = jax.tree.map(
                lambda learns, new, old: new if learns else old, self.trained(earlier), state.weights, earlier
            )
        return state._replace(weights=earlier)

    def without_frozen(self, gradient: dict[str, PyTree]) -> dict[str, PyTree]:
        return jax.tree.map(
            lambda learns, part: part if learns else jnp.zeros_like(part), self.trained(gradient), gradient
        )
