"""Whether the arm can stand at home, and hold the tool down at a point, without touching anything."""

import itertools

import numpy as np
from jaxtyping import Bool, Float

from coarm.arm.arrays import Array
from coarm.arm.inverse import beyond_reach, inverse, tool_down
from coarm.arm.models import JOINT_NAMES
from coarm.cell.cell import Cell
from coarm.errors import InputError


def is_clear(cell: Cell, joints: Float[Array, "... 6"]) -> Bool[Array, "..."]:
    """Within the joint ranges, and with the cell's clearance all round."""
    limits = cell.limiter.limits
    in_range = ((joints >= limits.lower) & (joints <= limits.upper)).all(axis=-1)
    return in_range & (cell.limiter.gaps(joints).min(axis=-1) >= limits.clearance)


def joints_at(cell: Cell, points: Float[Array, "... 3"]) -> Float[Array, "... 6"]:
    """The joints that hold the tool down at each point, bent as at home. NaN where it is out of reach."""
    return inverse(cell.kinematics, tool_down(cell.kinematics, points, cell.home), cell.home)


def why_not_clear(cell: Cell, joints: Float[Array, "6"]) -> str | None:
    limits = cell.limiter.limits
    for name, angle, low, high in zip(JOINT_NAMES, joints, limits.lower, limits.upper, strict=True):
        if not low <= angle <= high:
            return (
                f"{name} would be at {np.degrees(angle):.0f} degrees, outside its range of "
                f"{np.degrees(low):.0f} to {np.degrees(high):.0f}"
            )
    gaps = cell.limiter.gaps(joints)
    if gaps.min() >= limits.clearance:
        return None
    part, other = cell.limiter.collision.gap_names()[gaps.argmin()]
    if gaps.min() <= 0:
        return f"the {part} would touch {other}"
    return (
        f"the {part} would be {gaps.min() * 1000:.0f} mm from {other}, "
        f"and limits.clearance is {limits.clearance * 1000:.0f} mm"
    )


def why_unreachable(cell: Cell, point: Float[Array, "3"]) -> str | None:
    joints = joints_at(cell, point)
    if np.isfinite(joints).all():
        reason = why_not_clear(cell, joints)
        return reason and f"cannot be reached with the tool down: {reason}"
    excess = beyond_reach(cell.kinematics, tool_down(cell.kinematics, point, cell.home), cell.home)
    if excess > -0.01:
        return (
            f"is {max(excess, 0.01):.2f} m beyond a {cell.arm_name}'s reach with the tool down. "
            "Move it closer to the base, or choose a longer arm"
        )
    return f"is too close to the base for a {cell.arm_name} with the tool down. Move it further out"


def require_clear_home(cell: Cell, source: str) -> None:
    if reason := why_not_clear(cell, cell.home):
        raise InputError(f"{source}: at arm.home_deg {reason}. Choose another home.")


def require_reachable_workspace(cell: Cell, source: str) -> None:
    """Obstacles may stand in the workspace, since goals are drawn around them. Nothing else may."""
    bare = cell.changed(obstacles=()) if cell.obstacles else cell
    spans = list(zip(cell.workspace.min, cell.workspace.max, strict=True))
    corners = np.array(list(itertools.product(*spans)))
    corners = corners[np.argsort(-np.linalg.norm(corners, axis=-1), kind="stable")]
    grid = np.array(list(itertools.product(*(np.linspace(low, high, 7) for low, high in spans))))
    points = np.concatenate([corners, grid])
    reachable = is_clear(bare, joints_at(bare, points))
    if not reachable.all():
        first = int(reachable.argmin())
        kind = "corner" if first < len(corners) else "point"
        reason = why_unreachable(bare, points[first])
        raise InputError(f"{source}: workspace: the {kind} {describe(points[first])} {reason}.")


def require_goals(cell: Cell, goals: Float[Array, "goals 3"], source: str) -> None:
    """Refuse the first goal at which the arm cannot hold the tool down."""
    require_in_workspace(cell, goals, source)
    if not (clear := is_clear(cell, joints_at(cell, goals))).all():
        goal = goals[clear.argmin()]
        raise InputError(f"{source}: the goal {describe(goal)} {why_unreachable(cell, goal)}.")


def require_in_workspace(cell: Cell, goals: Float[Array, "goals 3"], source: str) -> None:
    """Refuse the first goal that is not finite, lies outside the workspace, or is inside an obstacle."""
    low, high = np.array(cell.workspace.min), np.array(cell.workspace.max)

    def refuse(bad: np.ndarray, reason: str) -> None:
        if bad.any():
            raise InputError(f"{source}: the goal {describe(goals[bad.argmax()])} {reason}.")

    refuse(~np.isfinite(goals).all(axis=-1), "is not finite")
    refuse(
        ((goals < low - 1e-9) | (goals > high + 1e-9)).any(axis=-1),
        f"lies outside the workspace, {describe(low)} to {describe(high)}. "
        "Goals are in metres, in the controller's base frame",
    )
    for index, box in enumerate(cell.obstacles):
        refuse(((goals >= box.min) & (goals <= box.max)).all(axis=-1), f"is inside obstacles[{index}]")


def describe(point: Float[Array, "3"]) -> str:
    return f"({', '.join(f'{value:.4g}' for value in point)})"
