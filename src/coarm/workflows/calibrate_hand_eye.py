"""`coarm calibrate hand-eye`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from coarm.errors import InputError, require_range, unknown_name
from coarm.vision.boards import Board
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
    csv: Path | None = None,
    /,
    *,
    mount: Mount,
    tcp: tuple[float, float, float] | None = None,
    robot: str | None = None,
    cell: Path | None = None,
    board: str = "9x6",
    square: float = 0.025,
    poses: int = 15,
    overhang: float | None = None,
    speed: float | None = None,
    step: bool = False,
    yes: bool = False,
    out: Path | None = None,
) -> HandEye:
    """Find where a camera is, from a CSV of poses, or by driving the arm through poses with a board in view.

    Args:
        csv: Columns tool_x, tool_y, tool_z, tool_rx, tool_ry, tool_rz (the tool in the base frame) and the
            same for marker_ (the marker in the camera frame): metres, and rotation vectors in radians.
        mount: Whether the camera stands still, with the board on the tool, or rides on the wrist.
        tcp: The TCP that the pendant had when the CSV was recorded, for a camera on the wrist.
        robot: In place of a CSV, drive this arm: sim, ur://HOST or ros2://. Jog it first until the camera
            sees the board; from home, a board on the tool is taken to the middle of the workspace.
        cell: The cell, whose [camera] section names the camera and its intrinsics.
        board: A chessboard's inner corners, or a ChArUco board's squares.
        square: The side of a square, in metres.
        poses: How many to drive through.
        overhang: How far the board, or a wrist camera, reaches from the tool point. Left out: the board's
            diagonal, or 0.15.
        speed: A fraction of the cell's limits. Left out, a real arm moves at 0.25.
        step: Ask before each move.
        yes: Do not ask before the arm starts.
        out: A new JSON file. Left out: camera-pose.json, or camera-pose-2.json and so on.
    """
    if (csv is None) == (robot is None):
        raise InputError("give either a CSV of poses, or --robot to drive the arm through some.")
    if mount not in ("fixed", "wrist"):
        raise unknown_name("mount", mount, ("fixed", "wrist"))
    out, view = placement_path(out), None
    for offset in tcp or ():
        require_range("--tcp, in metres,", offset, -2, 2)
    if robot is not None:
        from coarm.cell.loading import choose_cell
        from coarm.workflows.calibration_drive import collect_pairs

        require_range("--poses", poses, 8, 60)
        require_range("--overhang, in metres,", 0.1 if overhang is None else overhang, 0.01, 1)
        stated, pattern, csv = (
            choose_cell(cell=cell),
            Board.parse(board, square),
            out.with_suffix(".poses.csv"),
        )
        tcp = stated.tool.tcp
        view = collect_pairs(
            robot,
            stated,
            mount,
            pattern,
            csv,
            poses=poses,
            overhang=overhang,
            speed=speed,
            step=step,
            yes=yes,
        )
    return _solved(Path(csv or ""), mount, tcp, out, view)


def _solved(
    source: Path, mount: Mount, tcp: tuple[float, float, float] | None, out: Path, view: np.ndarray | None
) -> HandEye:
    tools, markers = read_pairs(source)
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
