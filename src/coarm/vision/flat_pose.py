"""The pose of something flat. Seen from afar it has two, tilted opposite ways, that look almost alike."""

from dataclasses import dataclass

import cv2
import numpy as np

from coarm.vision.intrinsics import Intrinsics
from coarm.vision.poses import make_pose, transform, turn_deg

_SAME_DEG = 5.0


@dataclass(frozen=True, eq=False)
class FlatPose:
    camera_from_object: np.ndarray
    rms_px: float
    rival: np.ndarray | None = None
    """The other pose, where the picture cannot rule it out. Its position is nearly the same."""


def flat_pose(
    points: np.ndarray,
    pixels: np.ndarray,
    lens: Intrinsics,
    facing: np.ndarray | None = None,
    noise_px: float = 0.3,
) -> FlatPose:
    """From points (n, 3) with z = 0. `facing`, a rough z axis in the camera frame, breaks a tie."""
    poses = _both_poses(points.astype(float), pixels.astype(float), lens)
    errors = [float(np.sum((lens.project(transform(pose, points)) - pixels) ** 2)) for pose in poses]
    best, other = (poses[index] for index in np.argsort(errors)[[0, -1]])
    rms_px = np.sqrt(np.sort(errors) / len(points))
    # Chance alone makes the wrong pose win by this much about once in ten thousand times.
    decided = max(errors) - min(errors) > 14 * max(noise_px, rms_px[0]) ** 2
    apart_deg = turn_deg(best, other)
    if decided or apart_deg < _SAME_DEG:
        return FlatPose(best, float(rms_px[0]))
    if facing is not None:
        off_deg = np.degrees(np.arccos(np.clip([best[:3, 2] @ facing, other[:3, 2] @ facing], -1, 1)))
        if off_deg.min() < 0.4 * apart_deg:
            return FlatPose((best, other)[off_deg.argmin()], float(rms_px[[0, -1]][off_deg.argmin()]))
    return FlatPose(best, float(rms_px[0]), other)


def _both_poses(points: np.ndarray, pixels: np.ndarray, lens: Intrinsics) -> list[np.ndarray]:
    model = (points, pixels, lens.matrix, lens.coefficients)
    _, turns, shifts, _ = cv2.solvePnPGeneric(*model, flags=cv2.SOLVEPNP_IPPE)
    # IPPE breaks down on an exactly head-on view, which has only one pose. SQPnP does not.
    starts = [(turn, shift) for turn, shift in zip(turns, shifts, strict=True) if np.isfinite(turn).all()]
    starts.append(cv2.solvePnP(*model, flags=cv2.SOLVEPNP_SQPNP)[1:])
    poses = [make_pose(*cv2.solvePnPRefineLM(*model, turn, shift)[::-1]) for turn, shift in starts]
    poses.sort(key=lambda pose: np.sum((lens.project(transform(pose, points)) - pixels) ** 2))
    return [poses[0], next((pose for pose in poses if turn_deg(poses[0], pose) >= _SAME_DEG), poses[0])]
