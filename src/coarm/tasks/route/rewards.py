"""The named terms of the reward for one route."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from coarm.arm.arrays import Array
from coarm.tasks.protocol import Reward

_MARGIN = 0.03  # metres beyond the clearance, midway: the guard lets an arm that far off go at full speed


class Route(NamedTuple):
    """What a reward term may look at. The points leave out both ends, which no action moves."""

    detour: Float[Array, "controls 6"]
    shares: Float[Array, "points"]  # of the way
    effort: Float[Array, "steps"]  # about the time of each step, in radians at full speed
    tool_positions: Float[Array, "points 3"]
    slack: Float[Array, "points gaps"]  # each gap, less the clearance
    way_out: Float[Array, "2"]  # up, and towards the base

    @property
    def weights(self) -> Float[Array, "points"]:
        """By the length that a point stands for, so that hurrying through a wall does not pay."""
        return (self.effort[1:] + self.effort[:-1]) / 2 + 1 / len(self.shares)


def time(route: Route) -> Array:
    return -route.effort.sum()


def smoothness(route: Route) -> Array:
    return -(jnp.diff(route.detour, 2, axis=0) ** 2).sum()


def clearance(route: Route) -> Array:
    margin = 0.002 + _MARGIN * jnp.sin(np.pi * route.shares)
    lacking = jnp.maximum(margin[:, None] - route.slack, 0).sum(axis=-1)
    return -(route.weights * jnp.log1p(lacking / 0.02)).sum()


def escape(route: Route) -> Array:
    """Always zero, but with a slope: a thin wall only pushes a route along itself, and this pushes it out."""
    x, y, z = route.tool_positions.T
    outwards = route.way_out[0] * z - route.way_out[1] * jnp.hypot(x, y)
    depth = route.weights * jnp.clip(-(route.slack.min(axis=-1) + 0.01) / 0.03, 0, 1)
    return (jax.lax.stop_gradient(depth) * (outwards - jax.lax.stop_gradient(outwards))).sum()


REWARDS = {
    "time": Reward(time, 1.0),
    "smoothness": Reward(smoothness, 0.5),
    "clearance": Reward(clearance, 4.0),
    "escape": Reward(escape, 30.0),
}
