"""What a reach policy sees. Training, MuJoCo and the real arm all call `observe`."""

import jax
import jax.numpy as jnp
from jaxtyping import Float

from coarm.arm.arrays import Array, length
from coarm.arm.kinematics import Kinematics
from coarm.arm.spline import DECISION_PERIOD

OBSERVATION_SIZE = 33

# Smaller scales invite gains so high that the command flutters at the goal.
_NEAR = 0.08  # metres
_NEAR_TILT = 0.2  # radians
_LEAD_SECONDS = 0.2


def observe(
    kinematics: Kinematics,
    home: Float[Array, "6"],
    speed: Float[Array, "6"],
    knots: Float[Array, "3 6"],
    measured: Float[Array, "6"],
    goal: Float[Array, "3"],
) -> Float[Array, "observation"]:
    """`home` and the speed limit are those of training. `knots` are the last three that were committed.

    Errors come plain, to steer by, and magnified near zero, to settle by. The magnified ones come for the
    command too: it shows at once where the arm will be after its delay.
    """
    positions, axes = jax.vmap(kinematics.moving_tool)(jnp.stack([measured, knots[2]]))
    errors, tilts = goal - positions, tilt_error(axes)
    return jnp.concatenate(
        [
            measured - home,
            (knots[2] - knots[1]) / (DECISION_PERIOD * speed),
            (knots[2] - measured) / (_LEAD_SECONDS * speed),
            3 * errors[0],
            2 * tilts[0, :2],
            (errors / (length(errors)[:, None] + _NEAR)).ravel(),
            (tilts[:, :2] / (length(tilts)[:, None] + _NEAR_TILT)).ravel(),
        ]
    )


def tilt_error(axis: Float[Array, "... 3"]) -> Float[Array, "... 3"]:
    """From the tool's direction to straight down. Its length is the angle, for small angles."""
    return axis + jnp.array([0.0, 0.0, 1.0])
