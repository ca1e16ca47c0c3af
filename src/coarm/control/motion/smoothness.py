"""How smooth and how direct a commanded motion is."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from coarm.arm.arrays import Array
from coarm.arm.spline import DECISION_PERIOD
from coarm.arm.timing import SEVERE_JERK
from coarm.cell.cell import Cell


class Smoothness(NamedTuple):
    """One row a path. Jerk is in rad/s^3."""

    peak_jerk: Float[Array, "paths"]  # on any one joint
    rms_jerk: Float[Array, "paths"]  # of all joints together, while the arm moves
    severe: Bool[Array, "paths"]
    path_ratio: Float[Array, "paths"]  # the tool's path against the straight line between its ends


def smoothness(cell: Cell, joints: Float[Array, "paths steps 6"], period: float) -> Smoothness:
    """Of joint commands `period` seconds apart."""
    jerk = np.diff(joints, 3, axis=1) / period**3
    peak, moving = (
        np.abs(jerk).max(axis=(1, 2)),
        (np.abs(np.diff(joints, axis=1)) > 1e-3 * period).any(axis=-1),
    )
    rms = np.sqrt((jerk**2).sum(axis=(1, 2)) / np.maximum(moving.sum(axis=1), 1))
    tool = cell.kinematics.tool_position(joints[:, :: max(round(DECISION_PERIOD / period), 1)])
    straight = np.linalg.norm(tool[:, -1] - tool[:, 0], axis=-1)
    ratio = np.linalg.norm(np.diff(tool, axis=1), axis=-1).sum(axis=1) / np.maximum(straight, 1e-3)
    return Smoothness(peak, rms, peak > SEVERE_JERK * cell.limits.jerk, ratio)
