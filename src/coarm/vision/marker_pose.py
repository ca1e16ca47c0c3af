"""Where a marker is: from its size in the picture, or from depth where there is some."""

from dataclasses import dataclass

import cv2
import numpy as np

from coarm.errors import InputError
from coarm.vision.flat_pose import FlatPose, flat_pose
from coarm.vision.frame import Frame
from coarm.vision.intrinsics import pixel_rays
from coarm.vision.markers import Marker

MAX_SIZE_ERROR = 0.05


@dataclass(frozen=True, eq=False, kw_only=True)
class MarkerPose(FlatPose):
    size: float


def locate_marker(
    frame: Frame, marker: Marker, size: float | None, up: np.ndarray | None = None
) -> MarkerPose | None:
    """Its frame has x to the print's right, y up it and z out of it. None with neither size nor depth.

    `up`, in the camera frame, says which way it faces when it is too small for the picture to show that.
    """
    surface, lens = _surface_under(frame, marker.corners), frame.require_intrinsics()
    if surface is None:
        if size is None:
            return None
        return MarkerPose(
            **vars(flat_pose(square_points(size), marker.corners, lens, up, marker.noise_px)), size=size
        )
    middle, normal = surface
    unit = flat_pose(square_points(1.0), marker.corners, lens, normal, marker.noise_px)
    measured = np.linalg.norm(middle) / np.linalg.norm(unit.camera_from_object[:3, 3])
    if size is not None and abs(measured / size - 1) > MAX_SIZE_ERROR:
        raise InputError(
            f"by depth, marker {marker.id} is {measured * 1000:.1f} mm across, and its stated size is "
            f"{size * 1000:g} mm. Measure its black square, and check the depth unit."
        )
    for pose in (unit.camera_from_object, unit.rival):
        if pose is not None:
            pose[:3, 3] = middle
    return MarkerPose(**vars(unit), size=float(measured))


def square_points(size: float) -> np.ndarray:
    """A marker's corners in its own frame: x to the right, y up and z out of the print."""
    return np.array([[-1, 1, 0], [1, 1, 0], [1, -1, 0], [-1, -1, 0]]) * size / 2


def _surface_under(frame: Frame, corners: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The middle and the normal of the square with these corners, by depth. None without enough readings."""
    if frame.depth is None:
        return None
    lens, inside = frame.require_intrinsics(), np.zeros(frame.depth.shape, np.uint8)
    cv2.fillConvexPoly(inside, np.rint(corners).astype(np.int32), 1)
    read = (inside > 0) & np.isfinite(frame.depth)
    if read.sum() < max(30, 0.3 * inside.sum()):
        return None
    rays, inverse = pixel_rays(lens)[read].astype(float), 1 / frame.depth[read]
    # On a plane, the inverse of depth is linear in the ray.
    error = np.abs(inverse - np.median(inverse))
    for _ in range(3):
        keep = error <= 4 * np.median(error)
        plane = np.linalg.lstsq(rays[keep], inverse[keep])[0]
        error = np.abs(inverse - rays @ plane)
    outline = lens.rays(corners)
    return (outline / (outline @ plane)[:, None]).mean(axis=0), -plane / np.linalg.norm(plane)
