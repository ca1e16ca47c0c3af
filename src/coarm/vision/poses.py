"""Rigid poses as 4x4 matrices. `a_from_b` takes a point in frame b to frame a."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation


def make_pose(translation: ArrayLike = (0, 0, 0), rotation_vector: ArrayLike = (0, 0, 0)) -> np.ndarray:
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_rotvec(np.array(rotation_vector, float).ravel()).as_matrix()
    pose[:3, 3] = np.ravel(translation)
    return pose


def rotation_vector(pose: np.ndarray) -> np.ndarray:
    return Rotation.from_matrix(pose[..., :3, :3]).as_rotvec()


def turn_deg(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The angle between the orientations of two poses, or of two stacks of them."""
    trace = np.einsum("...ij,...ij->...", first[..., :3, :3], second[..., :3, :3])
    return np.degrees(np.arccos(np.clip((trace - 1) / 2, -1, 1)))


def transform(pose: np.ndarray, points: ArrayLike) -> np.ndarray:
    """Move points of shape (..., 3)."""
    return np.asarray(points) @ pose[:3, :3].T + pose[:3, 3]


def frame_along(z_axis: ArrayLike, x_hint: ArrayLike, origin: ArrayLike) -> np.ndarray:
    """The pose with this z axis whose x axis is nearest to `x_hint`."""
    z = np.asarray(z_axis, float) / np.linalg.norm(z_axis)
    y = np.cross(z, np.asarray(x_hint, float))
    y /= np.linalg.norm(y)
    pose = np.eye(4)
    pose[:3] = np.column_stack([np.cross(y, z), y, z, origin])
    return pose


def look_at(position: ArrayLike, target: ArrayLike, right: ArrayLike = (1, 0, 0)) -> np.ndarray:
    """`base_from_camera` of an optical frame: z forward, x to the picture's right, y down."""
    return frame_along(np.subtract(target, position), right, position)


def format_point(point: ArrayLike, digits: int = 3) -> str:
    return "(" + ", ".join(f"{round(value, digits) + 0:.{digits}f}" for value in np.ravel(point)) + ")"
