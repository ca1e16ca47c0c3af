"""Goals with an orientation, as poses of the tool, and the joints that hold the tool there."""

import numpy as np
from jaxtyping import Float
from scipy.spatial.transform import Rotation

from coarm.arm.arrays import Array
from coarm.arm.inverse import inverse, tool_down
from coarm.cell.cell import Cell
from coarm.cell.reachability import describe, is_clear, require_in_workspace, why_not_clear, why_unreachable
from coarm.errors import InputError
from coarm.tasks.reach.episodes import usable

MAX_TILT_DEG = 45.0
DOWN = (0.0, 0.0, -1.0)

Poses = Float[np.ndarray, "... 4 4"]


def goal_poses(
    cell: Cell,
    positions: Float[Array, "goals 3"],
    directions: Float[Array, "goals 3"] | None = None,
    turns: Float[Array, "goals"] | None = None,
) -> Poses:
    """The tool points down with its x axis `turns` from the base's, then tips straight to its direction.

    Without turns it is turned as at home, and goes round with the base.
    """
    poses = tool_down(cell.kinematics, positions, cell.home)
    if turns is not None:
        extra = turns - np.arctan2(poses[:, 1, 0], poses[:, 0, 0])
        poses[:, :3, :3] = Rotation.from_rotvec(np.outer(extra, (0, 0, 1))).as_matrix() @ poses[:, :3, :3]
    if directions is not None:
        unit = directions / np.linalg.norm(directions, axis=-1, keepdims=True)
        halfway = np.column_stack([np.cross(DOWN, unit), 1 - unit[:, 2] + 1e-12])
        poses[:, :3, :3] = Rotation.from_quat(halfway).as_matrix() @ poses[:, :3, :3]
    return poses


def joints_for(cell: Cell, poses: Poses) -> Float[Array, "... 6"]:
    """Bent as at home, and so never winding a cable by more than half a turn where the ranges allow that."""
    joints, limits = inverse(cell.kinematics, poses, cell.home), cell.limiter.limits
    turned = joints + 2 * np.pi * ((joints < limits.lower) * 1.0 - (joints > limits.upper))
    return np.where((turned >= limits.lower) & (turned <= limits.upper), turned, joints)


def draw_poses(cell: Cell, random: np.random.Generator, count: int) -> Poses:
    """Evenly over the workspace, the cone of directions and the whole turn, wherever the arm is clear."""

    def draw(size: int) -> Poses:
        down = random.uniform(np.cos(np.radians(MAX_TILT_DEG)), 1, size)
        around, turns = random.uniform(-np.pi, np.pi, (2, size))
        aside = np.sqrt(1 - down**2)
        directions = np.column_stack([aside * np.cos(around), aside * np.sin(around), -down])
        positions = random.uniform(cell.workspace.min, cell.workspace.max, (size, 3))
        return goal_poses(cell, positions, directions, turns)

    return usable(draw, lambda poses: is_clear(cell, joints_for(cell, poses)), count)


def checked_poses(
    cell: Cell, source: str, positions: Array, directions: Array | None = None, turns: Array | None = None
) -> Poses:
    """Refuse the first goal at which the arm cannot stand, and say why."""
    require_in_workspace(cell, positions, source)
    if turns is not None and not np.isfinite(turns).all():
        raise InputError(f"{source}: the turn is not finite.")
    for direction in () if directions is None else directions:
        tilt_deg = np.degrees(np.arctan2(np.hypot(*direction[:2]), -direction[2]))
        if not (tilt_deg <= MAX_TILT_DEG + 0.01 and 1e-6 < np.linalg.norm(direction) < 1e6):
            raise InputError(
                f"{source}: the direction {describe(direction)} is not within {MAX_TILT_DEG:g} degrees of "
                "straight down, which is 0 0 -1."
            )
    poses = goal_poses(cell, positions, directions, turns)
    joints = joints_for(cell, poses)
    if not (clear := is_clear(cell, joints)).all():
        first = clear.argmin()
        reason = "is out of the arm's reach with the tool pointing that way"
        if np.isfinite(joints[first]).all():
            reason = f"cannot be reached: {why_not_clear(cell, joints[first])}"
        elif directions is None:
            reason = why_unreachable(cell, positions[first]) or reason
        raise InputError(f"{source}: the goal {describe(positions[first])} {reason}.")
    return poses
