"""Where a marker is in the base frame, surely enough to move the arm to it."""

from typing import NamedTuple

import numpy as np

from coarm.control.camera_lookout import Lookout
from coarm.errors import CoarmError, InputError
from coarm.robots.cameras import live_frames
from coarm.vision.frame import Frame
from coarm.vision.marker_pose import MarkerPose, locate_marker
from coarm.vision.markers import Marker, find_markers
from coarm.vision.poses import format_point
from coarm.vision.table import MAX_OFFSET

FRAMES = 3
MAX_TILT_DEG = 20.0
_MAX_DRIFT = 0.003
"""Radians between frames, as the camera sees it: 3 mm at a metre."""


class Sighting(NamedTuple):
    id: int
    pose: np.ndarray
    size: float

    @property
    def position(self) -> np.ndarray:
        return self.pose[:3, 3]


def sight_marker(lookout: Lookout, marker_id: int, joints: np.ndarray) -> Sighting:
    """In the base frame, for a marker that lies still and face up."""
    frames, base_from_camera = lookout.look(joints, FRAMES)
    located = [_locate(frame, lookout, marker_id, up=base_from_camera[2, :3]) for frame in frames]
    seen = np.array([each.camera_from_object for each in located])
    directions = seen[:, :3, 3] / np.linalg.norm(seen[:, :3, 3], axis=1, keepdims=True)
    if np.ptp(directions, axis=0).max() > _MAX_DRIFT:
        raise CoarmError(f"marker {marker_id} is moving. Let it come to rest.")
    poses = base_from_camera @ seen
    pose = poses[poses[:, 2, 2].argmax()]
    pose[:3, 3] = poses[:, :3, 3].mean(axis=0)
    _require_above_table(lookout, marker_id, pose[:3, 3])
    if (tilt_deg := np.degrees(np.arccos(min(pose[2, 2], 1)))) > MAX_TILT_DEG:
        raise CoarmError(f"marker {marker_id} is tilted by {tilt_deg:.0f} degrees. Lay it flat and face up.")
    return Sighting(marker_id, pose, located[0].size)


def marker_position(lookout: Lookout, frame: Frame, marker_id: int) -> np.ndarray | None:
    """In the base frame, by one frame of a fixed camera. None if that does not show it."""
    matches = [marker for marker in _markers(frame, lookout) if marker.id == marker_id]
    if not matches:
        return None
    base_from_camera = lookout.pose.matrix
    located = _locate(frame, lookout, marker_id, base_from_camera[2, :3], matches)
    position = (base_from_camera @ located.camera_from_object)[:3, 3]
    _require_above_table(lookout, marker_id, position)
    return position


def is_in_view(lookout: Lookout, marker_id: int) -> bool:
    """Whether fresh frames show it. A frozen picture is an error, not an answer."""
    return any(
        marker.id == marker_id for frame in live_frames(lookout.camera) for marker in _markers(frame, lookout)
    )


def _require_above_table(lookout: Lookout, marker_id: int, position: np.ndarray) -> None:
    if (depth := lookout.cell.table.height - position[2]) > MAX_OFFSET:
        raise InputError(
            f"marker {marker_id} comes out at {format_point(position)}, {depth * 1000:.0f} mm "
            "under the table. Check camera.marker_size against the print, and table.height."
        )


def _markers(frame: Frame, lookout: Lookout) -> list[Marker]:
    return find_markers(frame.require_color(), lookout.cell.camera.dictionary, frame.intrinsics)


def _locate(
    frame: Frame, lookout: Lookout, marker_id: int, up: np.ndarray, matches: list[Marker] | None = None
) -> MarkerPose:
    matches = matches or [marker for marker in _markers(frame, lookout) if marker.id == marker_id]
    if len(matches) != 1:
        shown = [f"{marker.id} ({marker.dictionary})" for marker in find_markers(frame.require_color())]
        fault = (
            f"is in view {len(matches)} times. Remove the others, or set camera.dictionary."
            if matches
            else "is not in view. Is the arm in the way?"
        )
        raise CoarmError(
            f"marker {marker_id} {fault} The camera sees {', '.join(shown[:12]) or 'no markers'}."
        )
    located = locate_marker(frame, matches[0], lookout.cell.camera.marker_size, up)
    if located is None:
        raise InputError(
            "without depth, a marker's distance needs its size. Set camera.marker_size in the cell."
        )
    return located
