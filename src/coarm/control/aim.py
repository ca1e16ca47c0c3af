"""A goal, and whether an arm has reached it."""

from typing import NamedTuple

import numpy as np

from coarm.arm.inverse import pose_error
from coarm.arm.kinematics import tilt_of
from coarm.cell.cell import Cell
from coarm.tasks.reach.task import TILT_DEG, TOLERANCE
from coarm.tasks.route.goals import goal_poses


class Outcome(NamedTuple):
    """Measured with the arm at rest."""

    goal: np.ndarray
    reached: bool
    error_mm: float
    tilt_deg: float
    seconds: float


class Aim(NamedTuple):
    tolerance: float = TOLERANCE
    tilt_deg: float = TILT_DEG

    def judge(self, cell: Cell, joints: np.ndarray, goal: np.ndarray, seconds: float = 0.0) -> Outcome:
        """For a goal that is a 4x4 pose, the tool's whole rotation from it counts as tilt."""
        frames = cell.kinematics.frames(joints)
        position, axis = cell.kinematics.tool(frames)
        error, tilt = float(np.linalg.norm(position - position_of(goal))), tilt_of(axis)
        if np.ndim(goal) == 2:
            tilt = np.linalg.norm(pose_error(cell.kinematics, frames, goal)[3:])
        tilt_deg = float(np.degrees(tilt))
        reached = error <= self.tolerance and tilt_deg <= self.tilt_deg
        return Outcome(position_of(goal), reached, 1000 * error, tilt_deg, seconds)


def position_of(goal: np.ndarray) -> np.ndarray:
    return goal[:3, 3] if np.ndim(goal) == 2 else np.asarray(goal, float)


def as_pose(cell: Cell, goal: np.ndarray) -> np.ndarray:
    return goal if np.ndim(goal) == 2 else goal_poses(cell, position_of(goal)[None])[0]
