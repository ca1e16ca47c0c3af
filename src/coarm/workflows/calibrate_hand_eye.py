"""`coarm calibrate hand-eye`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from coarm.errors import InputError, require_range
from coarm.vision.hand_eye import solve_hand_eye
from coarm.vision.hand_eye_file import read_pairs
from coarm.vision.pictures import hand_eye_picture
from coarm.vision.pose_file import UNKNOWN_TCP, CameraPose, Mount
from coarm.vision.poses import make_pose
from coarm.workflows.camera_placement import Placement, placement_path, save_placement


@dataclass(frozen=True)
class HandEye(Placement):
    scatter_mm: float
    scatter_deg: float
    poses: int
    bad_poses: dict[int, float]
    """Each pose that was left out, counted from 1, and how many millimetres off it is."""

    def findings(self) -> list[str]:
        used = self.poses - len(self.bad_poses)
        return [
            f"{used} poses scatter by {self.scatter_mm:.1f} mm and {self.scatter_deg:.2f} degrees.",
            *(
                f"Left out pose {number}: it disagrees with the rest ({mm:.1f} mm)."
                for number, mm in self.bad_poses.items()
            ),
        ]


def calibrate_hand_eye(
    csv: Path,
    /,
    *,
    mount: Mount,
    tcp: tuple[float, float, float] | None = None,
    out: Path | None = None,
) -> HandEye:
    """Find where a camera is, from poses of the arm and of a marker or board that the camera sees.

    Args:
        csv: Columns tool_x, tool_y, tool_z, tool_rx, tool_ry, tool_rz (the tool in the base frame) and the
            same for marker_ (the marker in the camera frame): metres, and rotation vectors in radians.
        mount: Whether the camera stands still, with the marker on the tool, or rides on the wrist.
        tcp: The TCP that the pendant had when the CSV was recorded, for a camera on the wrist.
        out: A new JSON file. Left out: camera-pose.json, or camera-pose-2.json and so on.
    """
    out = placement_path(out)
    for offset in tcp or ():
        require_range("--tcp, in metres,", offset, -2, 2)
    tools, markers = read_pairs(Path(csv))
    return _solved(tools, markers, mount, tcp, out, source=Path(csv))


def _solved(
    tools: np.ndarray,
    markers: np.ndarray,
    mount: Mount,
    tcp: tuple[float, float, float] | None,
    out: Path,
    source: Path,
    view: np.ndarray | None = None,
) -> HandEye:
    try:
        fit = solve_hand_eye(tools, markers, mount)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    if mount == "fixed":
        pose = CameraPose(fit.camera)
    else:
        pose = CameraPose(make_pose(tcp or (0, 0, 0)) @ fit.camera, mount, "tool0" if tcp else UNKNOWN_TCP)
    return HandEye(
        **save_placement(out, pose, hand_eye_picture(fit), view),
        scatter_mm=fit.scatter_mm,
        scatter_deg=fit.scatter_deg,
        poses=len(tools),
        bad_poses={int(index) + 1: float(fit.errors_mm[index]) for index in np.flatnonzero(~fit.used)},
    )
