"""Where a camera is: a 4x4 matrix, an easy_handeye file, or what `coarm calibrate` writes."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from scipy.spatial.transform import Rotation

from coarm.errors import InputError
from coarm.vision.documents import find, numbers, read_document
from coarm.vision.poses import format_point, make_pose

Mount = Literal["fixed", "wrist"]
FARTHEST = 10.0
# ROS's base_link is the controller's base turned half a turn about z; its flange has x, not z, outwards.
_BASE_FROM_BASE_LINK = np.diag([-1.0, -1.0, 1.0, 1.0])
_TOOL0_FROM_FLANGE = np.array([[0, 1, 0, 0], [0, 0, 1, 0], [1, 0, 0, 0], [0, 0, 0, 1.0]])
_ROS_FRAMES = {
    "fixed": {"base": np.eye(4), "base_link": _BASE_FROM_BASE_LINK},
    "wrist": {
        "tool0": np.eye(4),
        "wrist_3_link": np.eye(4),
        "flange": _TOOL0_FROM_FLANGE,
        "ee_link": _TOOL0_FROM_FLANGE,
    },
}
UNKNOWN_TCP = "the pendant's TCP"


@dataclass(frozen=True, eq=False)
class CameraPose:
    """The camera's optical frame in `parent`: the base for a fixed camera, tool0 for one on the wrist."""

    matrix: np.ndarray
    mount: Mount = "fixed"
    parent: str = "base"
    source: str = "the camera pose"

    def base_from_camera(self, base_from_tool0: np.ndarray | None = None) -> np.ndarray:
        if self.mount == "wrist" and base_from_tool0 is None:
            raise InputError(
                f"{self.source}: is of a camera on the wrist, given in {self.parent} and not in the base "
                "frame. Give the 4x4 camera-to-base matrix at the time of the picture."
            )
        if self.parent != ("base" if self.mount == "fixed" else "tool0"):
            fix = (
                "again with --tcp"
                if self.parent == UNKNOWN_TCP
                else f"against {' or '.join(_ROS_FRAMES[self.mount])}"
            )
            raise InputError(
                f"{self.source}: gives the camera in {self.parent}, and where that is on the arm is unknown. "
                f"Calibrate {fix}."
            )
        return (
            self.matrix if base_from_tool0 is None or self.mount == "fixed" else base_from_tool0 @ self.matrix
        )


def read_pose(path: Path | str) -> CameraPose:
    document = read_document(Path(path))
    try:
        if isinstance(document, np.ndarray):
            return CameraPose(rigid_pose(document), source=str(path))
        if find(document, "transformation", "transform") is not None and "mount" not in document:
            return _from_easy_handeye(document, str(path))
        parent = str(document.get("parent", "")).strip()
        mount = str(document.get("mount", "fixed" if parent in ("", "base") else "wrist")).strip().lower()
        if mount not in _ROS_FRAMES:
            raise InputError(f"mount is {mount!r}, but must be fixed or wrist.")
        stored = find(document, "matrix", "base_from_camera", "pose")
        if stored is None:
            raise InputError("has no pose. It needs a 4x4 matrix, or easy_handeye's transformation.")
        if mount == "wrist":
            return CameraPose(rigid_pose(stored), "wrist", parent or "tool0", str(path))
        return CameraPose(rigid_pose(stored), "fixed", parent or "base", str(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def pose_json(pose: CameraPose, **more: Any) -> str:
    fields = {"mount": pose.mount, "parent": pose.parent, "matrix": pose.matrix.tolist(), **more}
    return json.dumps(fields, indent=2) + "\n"


def rigid_pose(stored: Any) -> np.ndarray:
    values = numbers(stored, "the pose", 16, 12)
    pose = np.append(values, [0, 0, 0, 1])[:16].reshape(4, 4)
    if not np.allclose(pose[3], [0, 0, 0, 1], atol=1e-6):
        raise InputError("the pose's last row must be 0 0 0 1. Is the matrix transposed?")
    rotation = pose[:3, :3]
    if not np.allclose(rotation.T @ rotation, np.eye(3), atol=5e-3) or np.linalg.det(rotation) < 0:
        raise InputError("the pose's top left 3x3 is not a rotation: it scales, shears or mirrors.")
    if np.abs(pose[:3, 3]).max() > FARTHEST:
        raise InputError(f"the pose puts the camera at {format_point(pose[:3, 3])}. It must be in metres.")
    pose[:3, :3] = Rotation.from_matrix(rotation).as_matrix()
    return pose


def _from_easy_handeye(document: dict[str, Any], source: str) -> CameraPose:
    settings, stored = document.get("parameters", document), find(document, "transformation", "transform")
    if not isinstance(settings, dict) or not isinstance(stored, dict):
        raise InputError("easy_handeye's parameters and transformation must each be a mapping.")
    kind = str(find(settings, "eye_on_hand", "calibration_type")).strip().lower()
    if kind not in ("true", "eye_in_hand", "false", "eye_on_base"):
        raise InputError("eye_on_hand must be true or false, to say where the camera is mounted.")
    mount: Mount = "wrist" if kind in ("true", "eye_in_hand") else "fixed"
    camera_frame = str(settings.get("tracking_base_frame", "optical")).strip()
    if camera_frame.lower().endswith("_link"):
        raise InputError(
            f"tracking_base_frame is {camera_frame}, the camera's body. Calibrate its colour optical frame."
        )
    pose = _quaternion_pose(stored)
    parent = str(settings.get("robot_effector_frame" if mount == "wrist" else "robot_base_frame"))
    ours_from_parent = _ROS_FRAMES[mount].get(parent.strip(" /").lower())
    if ours_from_parent is None:
        return CameraPose(pose, mount, parent, source)
    return CameraPose(ours_from_parent @ pose, mount, "tool0" if mount == "wrist" else "base", source)


def _quaternion_pose(stored: dict[str, Any]) -> np.ndarray:
    position, turn = stored.get("translation"), stored.get("rotation")
    if isinstance(position, dict) and isinstance(turn, dict):
        stored = position | {f"q{axis}": value for axis, value in turn.items()}
    keys = ("x", "y", "z", "qx", "qy", "qz", "qw")
    values = np.concatenate([numbers(stored.get(key), f"transformation.{key}", 1) for key in keys])
    if abs(np.linalg.norm(values[3:]) - 1) > 0.01:
        raise InputError("the transformation's quaternion does not have length 1.")
    return rigid_pose(make_pose(values[:3], Rotation.from_quat(values[3:]).as_rotvec()))
