"""Differential inverse kinematics: each decision heads straight for where the goal is, or will be."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Bool, Float

from coarm.arm.arrays import Array
from coarm.arm.inverse import joint_change, pose_error
from coarm.arm.limiter import Limiter
from coarm.arm.shaping import Limits
from coarm.arm.spline import DECISION_PERIOD
from coarm.arm.timing import gentle, gently
from coarm.cell.cell import Cell
from coarm.compiling import jit
from coarm.control.paths import PathBlocked
from coarm.robots.protocol import Plan

_DAMPING = 1e-4
_BRAKING_USED = 0.6
_LOOKS = np.linspace(0.2, 1, 5)[:, None]
_PATIENCE = 20  # decisions without headway


class Pursued(NamedTuple):
    plan: Float[Array, "knots 6"]
    refused: Bool[Array, ""]
    blocked: Bool[Array, ""]  # something is in the way, and the arm brakes
    distance: Float[Array, ""]  # radians still to go, on the joint with the most


def pursue(
    limiter: Limiter, limits: Limits, plan: Array, pose: Array, velocity: Array, gain: Array
) -> Pursued:
    """`pose` is where the last knot should be. `gain` is the share of a small error mended each time."""
    knots = plan[1:4]
    frames = limiter.kinematics.frames(knots[2])
    errors = jnp.stack([pose_error(limiter.kinematics, frames, pose), jnp.pad(velocity, (0, 3))], axis=-1)
    change, feed = joint_change(limiter.kinematics, frames, errors, _DAMPING).T
    distance = abs(change).max()
    braking = _BRAKING_USED * limits.acceleration
    reaction = braking * DECISION_PERIOD / gain
    closing = jnp.sqrt(reaction**2 + 2 * braking * distance) - reaction
    wanted = feed + change * jnp.where(distance > 1e-3, closing / distance, gain / DECISION_PERIOD)

    # It looks as far ahead as a gentle stop takes, so that the guard need not make a hard one.
    speed = (knots[2] - knots[1]) / DECISION_PERIOD
    stop = speed * (abs(speed).max() / (2 * limits.acceleration) + 2 * DECISION_PERIOD)
    way = jnp.concatenate([_LOOKS * stop, _LOOKS * change * jnp.minimum(1, 0.05 / distance)])
    gaps = limiter.gaps(knots[2] + jnp.pad(way, ((1, 0), (0, 0))))
    margin = limits.clearance + 0.02 * abs(speed).max()
    blocked = ((gaps[1:] < margin) & (gaps[1:] < gaps[0] - 1e-5)).any()
    return Pursued(*gently(limiter, limits, plan, jnp.where(blocked, 0, wanted)), blocked, distance)


class Pursuit:
    """For goals that stand still."""

    def __init__(self, cell: Cell, gain: float = 0.7) -> None:
        limiter, limits = cell.limiter, gentle(cell.limiter.limits)
        self.step = jit(lambda plan, pose: pursue(limiter, limits, plan, pose, jnp.zeros(3), gain))
        jax.block_until_ready(self.step(limiter.at_rest(cell.home), np.eye(4)))


class PursuitPilot:
    def __init__(self, pursuit: Pursuit, pose: np.ndarray) -> None:
        self._pursuit, self._pose = pursuit, pose
        self._idle = 0

    def decide(self, plan: Plan, measured: np.ndarray) -> tuple[Plan, bool] | None:
        pursued = Pursued(*map(np.asarray, self._pursuit.step(plan, self._pose)))
        if pursued.distance < 1e-5 and np.ptp(plan[1:], axis=0).max() < 1e-5:
            return None
        self._idle = 0 if np.abs(plan[3] - plan[2]).max() > 1e-4 else self._idle + 1
        if self._idle > _PATIENCE:
            raise PathBlocked("the arm has stalled, with something in the way.")
        return pursued.plan, bool(pursued.refused)
