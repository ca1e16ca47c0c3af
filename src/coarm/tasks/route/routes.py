"""What a route policy sees, and the routes that its action stands for. Training and running share both."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from coarm.arm.arrays import Array, namespace
from coarm.arm.limiter import Limiter
from coarm.arm.shaping import Limits
from coarm.cell.cell import Cell

ROUTES = 2  # in one action
BENDS = 5  # free control points of each
ACTION_SIZE = ROUTES * BENDS * 5  # the last joint only turns the tool, and goes straight
OBSERVATION_SIZE = 40

_REACH = 1.2  # radians by which a control point can leave the straight line
_NEAR = (0.03, 0.08)  # metres: the scales at which the policy feels what is beside the arm
_KNOTS = np.r_[0, 0, 0, np.linspace(0, 1, BENDS), 1, 1, 1]
_STRAIGHT = np.convolve(_KNOTS[1:-1], np.ones(3) / 3, "valid")  # control points of an even line


class Bearings(NamedTuple):
    """Of the cell in training, by which the policy's inputs are scaled."""

    home: Float[Array, "6"]
    middle: Float[Array, "3"]
    size: Float[Array, ""]

    @classmethod
    def of(cls, cell: Cell) -> "Bearings":
        low, high = np.array(cell.workspace.min), np.array(cell.workspace.max)
        return cls(cell.home, (low + high) / 2, np.array(max((high - low).max(), 0.3)))


def sense(limiter: Limiter, bearings: Bearings, joints: Float[Array, "... 6"]) -> Float[Array, "... 20"]:
    """One end of a route: where the arm is, and which way its joints would turn to get more room."""
    xp, collision = namespace(joints), limiter.collision
    frames = limiter.kinematics.frames(joints)
    position, axis = limiter.kinematics.tool(frames)
    slack, slopes = (
        collision.gaps(collision.ends(frames)) - limiter.limits.clearance,
        collision.slopes(frames),
    )
    nearness = [xp.exp(-xp.maximum(slack, 0) / scale)[..., None] for scale in _NEAR]
    away = [4 * (near * slopes[..., :5]).sum(axis=-2) / (1 + near.sum(axis=-2)) for near in nearness]
    place = 5 * (position - bearings.middle) / bearings.size
    return xp.concatenate([2 * (joints - bearings.home)[..., :5], place, 2 * axis[..., :2], *away], axis=-1)


def detours(action: Float[Array, "action"]) -> Float[Array, "routes controls 6"]:
    """How far each control point lies from the straight line between the start and the goal."""
    return _REACH * jnp.pad(action.reshape(ROUTES, BENDS, 5), ((0, 0), (1, 1), (0, 1)))


def control_points(
    limits: Limits, start: Array, goal: Array, detour: Array
) -> Float[Array, "... controls 6"]:
    """A spline stays among its control points, and so within each joint's range."""
    points = start + _STRAIGHT[:, None] * (goal - start) + detour
    return jnp.clip(points, jnp.minimum(limits.lower, start), jnp.maximum(limits.upper, start))


def basis(shares: Float[Array, "..."]) -> Float[Array, "... controls"]:
    """Times the control points, this gives a route's joints at these shares of the way."""
    from scipy.interpolate import BSpline  # slow to import, and a standard policy has no use for it

    return BSpline(_KNOTS, np.eye(BENDS + 2), 3)(shares)
