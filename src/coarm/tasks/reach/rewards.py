"""The named terms of the reach reward."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Float

from coarm.arm.arrays import Array
from coarm.tasks.protocol import Reward


class Situation(NamedTuple):
    """What a reward term may look at: the arm's true state after a step."""

    joints: Float[Array, "6"]
    home: Float[Array, "6"]
    frames: Float[Array, "6 4 4"]  # each link in the base frame
    tool_position: Float[Array, "3"]
    goal: Float[Array, "3"]
    distance: Float[Array, ""]
    tilt: Float[Array, ""]  # radians from straight down
    action: Float[Array, "6"]
    speed: Float[Array, "6"]  # as commanded, in fractions of the limit
    previous_speed: Float[Array, "6"]  # likewise, a step earlier
    gaps: Float[Array, "gaps"]  # metres to the table, the obstacles and the arm itself
    clearance: Float[Array, ""]  # the gap that the guard insists on


def distance(now: Situation) -> Array:
    """In log distance, halving the error pays the same at a metre as at a few millimetres."""
    return -jnp.log1p(now.distance / 0.007)


def tilt(now: Situation) -> Array:
    return -jnp.log1p(now.tilt / 0.025)


def smoothness(now: Situation) -> Array:
    """On the change asked for, not the one allowed, which has no slope once the limiter cuts it."""
    return -jnp.sum((now.action - now.previous_speed) ** 2)


def stillness(now: Situation) -> Array:
    """A flutter of a millimetre costs `smoothness` nothing, and lag hides it, yet a real arm would buzz."""
    return -jnp.log1p(-smoothness(now) / 1e-4)


def wrist(now: Situation) -> Array:
    """No goal constrains the last joint, which would otherwise drift and wind up the tool's cable."""
    return -((now.joints[5] - now.home[5]) ** 2) - now.speed[5] ** 2


def clearance(now: Situation) -> Array:
    """Keeps the policy from where the guard would brake. The log spares critics a crash's huge values."""
    return -jnp.log1p(jnp.sum(jnp.maximum(now.clearance + 0.01 - now.gaps, 0)) / 0.01)


REWARDS = {
    "distance": Reward(distance, 1.0),
    "tilt": Reward(tilt, 1.0),
    "smoothness": Reward(smoothness, 1.0),
    "stillness": Reward(stillness, 0.02),
    "wrist": Reward(wrist, 0.5),
    "clearance": Reward(clearance, 0.5),
}
