"""Checked paths in joint space: straight for the joints, straight for the tool, or up and over."""

from collections.abc import Iterator

import numpy as np
from jaxtyping import Float
from scipy.spatial.transform import Rotation, Slerp

from coarm.arm.inverse import inverse
from coarm.arm.kinematics import Kinematics
from coarm.arm.limiter import Limiter
from coarm.arm.models import JOINT_NAMES
from coarm.errors import CoarmError

Path = Float[np.ndarray, "points 6"]

SPACING = 0.01  # radians between the points of a path
_LINE_SPACING = 0.002  # metres
_LARGEST_STEP = 0.05  # radians for one such step: more means a singularity
_LIFTS = (0.05, 0.15, 0.3)


class PathBlocked(CoarmError):
    """There is no clear way. The arm is at rest, and may be given another move."""


class Stalled(CoarmError):
    """A policy does not get to its goal. The arm is at rest."""


def joint_line(start: np.ndarray, end: np.ndarray) -> Path:
    return np.linspace(start, end, int(np.abs(end - start).max() / SPACING) + 2)


def tool_line(kinematics: Kinematics, start: np.ndarray, pose: Float[np.ndarray, "4 4"]) -> Path:
    """The tool goes straight, and turns evenly on the way."""
    first = kinematics.tool_pose(start)
    ends = Rotation.from_matrix([first[:3, :3], pose[:3, :3]])
    distance, turn = np.linalg.norm(pose[:3, 3] - first[:3, 3]), (ends[0].inv() * ends[1]).magnitude()
    if not distance < 5:
        raise PathBlocked("the line leaves the arm's reach.")
    shares = np.linspace(0, 1, int(max(distance / _LINE_SPACING, turn / SPACING)) + 2)
    poses = np.tile(np.eye(4), (len(shares), 1, 1))
    poses[:, :3, :3] = Slerp([0, 1], ends)(shares).as_matrix()
    poses[:, :3, 3] = first[:3, 3] + shares[:, None] * (pose[:3, 3] - first[:3, 3])
    path = np.unwrap(np.vstack([start, inverse(kinematics, poses[1:], start)]), axis=0)
    if not np.abs(np.diff(path, axis=0)).max() <= _LARGEST_STEP:
        raise PathBlocked("the line leaves the arm's reach, or passes too near a singularity.")
    return path


def why_blocked(limiter: Limiter, path: Path) -> str | None:
    """As for the guard, an arm that starts too close to something may stay as close, but no closer."""
    limits = limiter.limits
    outside = (path < np.minimum(limits.lower, path[0])) | (path > np.maximum(limits.upper, path[0]))
    if outside.any():
        return f"{JOINT_NAMES[outside.any(axis=0).argmax()]} would leave its range"
    gaps = limiter.gaps(path)
    room = np.where(gaps > 0, gaps - np.minimum(limits.clearance, gaps[0] - 1e-5), gaps - 1).min(axis=0)
    if (room >= 0).all():
        return None
    part, other = limiter.collision.gap_names()[room.argmin()]
    return f"the {part} would come too close to {other}"


def find_route(
    limiter: Limiter, start: np.ndarray, end: np.ndarray, way_back: Path | None = None
) -> list[Path]:
    """Clear legs from start to end, with a stop between them. `way_back` is a last resort from `start`."""
    if not np.isfinite(end).all():
        raise PathBlocked("the pose is out of the arm's reach.")
    for route in _routes(limiter.kinematics, start, end, way_back):
        if not any(why_blocked(limiter, leg) for leg in route):
            return route
    raise PathBlocked(f"there is no clear path: {why_blocked(limiter, joint_line(start, end))}.")


def _routes(
    kinematics: Kinematics, start: np.ndarray, end: np.ndarray, way_back: Path | None
) -> Iterator[list[Path]]:
    yield [joint_line(start, end)]
    for height in _LIFTS:
        try:
            up = _lift(kinematics, start, height)
            yield [up, joint_line(up[-1], end)]
        except PathBlocked:
            up = joint_line(start, start)
        try:
            down = _lift(kinematics, end, height)[::-1]
        except PathBlocked:
            continue
        yield [joint_line(start, down[0]), down]
        yield [up, joint_line(up[-1], down[0]), down]
    for corner in (np.r_[start[0], end[1:]], np.r_[end[0], start[1:]]):
        yield [joint_line(start, corner), joint_line(corner, end)]
    if way_back is not None:
        yield [np.vstack([start, way_back]), joint_line(way_back[-1], end)]


def _lift(kinematics: Kinematics, joints: np.ndarray, height: float) -> Path:
    pose = kinematics.tool_pose(joints)
    pose[2, 3] += height
    return tool_line(kinematics, joints, pose)
