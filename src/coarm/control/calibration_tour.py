"""The poses through which the arm goes for a hand-eye calibration."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from coarm.arm.inverse import inverse
from coarm.arm.limiter import Limiter
from coarm.cell.cell import Cell
from coarm.control.mover import Mover
from coarm.control.paths import joint_line, why_blocked
from coarm.errors import InputError
from coarm.vision.hand_eye import LEAST_POSES
from coarm.vision.poses import make_pose

TILT_DEG, TWIST_DEG, SHIFT = 18.0, 20.0, 0.06
_FARTHEST_JOINT = 0.9  # radians from the middle pose
_SETTLE = 0.3  # seconds for a board on the tool to stop swaying


@dataclass(frozen=True, eq=False)
class Tour:
    stops: list[np.ndarray]
    """Joints. The first is the middle pose, around which the others lie."""
    limiter: Limiter

    def go(self, mover: Mover, at_stop: Callable[[int, np.ndarray], None] = lambda *_: None) -> None:
        """Call `at_stop(number, measured joints)` at rest at each stop, and end at home."""
        for number, joints in enumerate(self.stops, start=1):
            mover.move_joints(joints, limiter=self.limiter, name=f"go to pose {number}")
            mover.wait(_SETTLE)
            at_stop(number, mover.state.joints)
        mover.go_home(limiter=self.limiter)


def plan_tour(cell: Cell, limiter: Limiter, middle: np.ndarray, count: int, pivot: float) -> Tour:
    """Tilts, twists and shifts of the pose at the joints `middle`, each a clear straight move from the last.

    The tool turns about a point `pivot` ahead of it, so that a camera on the wrist keeps the board in view.
    """
    pose, stops, reason = cell.kinematics.tool_pose(middle), [middle], None
    for step in range(count - 1):
        around = 2 * np.pi * step / (count - 1)
        turn = np.radians(
            [TILT_DEG * np.cos(around), TILT_DEG * np.sin(around), TWIST_DEG * np.cos(3 * around)]
        )
        shift = SHIFT * np.array([np.cos(2 * around), np.sin(2 * around), np.sin(3 * around)])
        for share in (1, 0.7):
            offset = make_pose(np.add(share * shift, (0, 0, pivot)), share * turn) @ make_pose((0, 0, -pivot))
            joints = inverse(cell.kinematics, pose @ offset, middle)
            if not np.abs(joints - middle).max() < _FARTHEST_JOINT:
                reason = "they are out of reach, or too near a singularity"
            elif blocked := why_blocked(limiter, joint_line(stops[-1], joints)):
                reason = blocked
            else:
                stops.append(joints)
                break
    if len(stops) < max(LEAST_POSES, 2 * count // 3):
        raise InputError(
            f"only {len(stops)} of {count} calibration poses are clear: {reason}. Jog the arm to a freer "
            "place where the camera sees the board, or give a smaller --overhang if the board is smaller."
        )
    return Tour(stops, limiter)
