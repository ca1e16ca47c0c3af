"""What a reach policy sees. Training, MuJoCo and the real arm all call `observe`."""

import jax.numpy as jnp
from jaxtyping import Float

from coarm.arm.arrays import Array, length
from coarm.arm.kinematics import Kinematics
from coarm.arm.spline import DECISION_PERIOD

_NEAR = 0.03  # metres
_NEAR_TILT = 0.1  # radians
_LEAD_SECONDS = 0.2


def observe(
    kinematics: Kinematics,
    home: Float[Array, "6"],
    speed: Float[Array, "6"],
    knots: Float[Array, "3 6"],
    measured: Float[Array, "6"],
    goal: Float[Array, "3"],
) -> Float[Array, "observation"]:
    """Each error comes twice: plain, to steer by, and magnified near zero, to settle by.

    `home` and the speed limit are those of training. `knots` are the last three that were committed.
    """
    position, axis = kinematics.tool(kinematics.frames(measured))
    error, tilt = goal - position, tilt_error(axis)
    return jnp.concatenate(
        [
            measured - home,
            (knots[2] - knots[1]) / (DECISION_PERIOD * speed),
            # How far the command runs ahead of the arm tells of the delay.
            (knots[2] - measured) / (_LEAD_SECONDS * speed),
            3 * error,
            error / (length(error) + _NEAR),
            2 * tilt[:2],
            tilt[:2] / (length(tilt) + _NEAR_TILT),
        ]
    )


def tilt_error(axis: Float[Array, "... 3"]) -> Float[Array, "... 3"]:
    """From the tool's direction to straight down. Its length is the angle, for small angles."""
    return axis + jnp.array([0.0, 0.0, 1.0])
