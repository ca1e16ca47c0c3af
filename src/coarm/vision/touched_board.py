"""Where a fixed camera is, from a board that it sees and that the tool has touched at three corners."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from coarm.errors import InputError
from coarm.vision.boards import Board, Corners
from coarm.vision.flat_pose import flat_pose
from coarm.vision.intrinsics import Intrinsics
from coarm.vision.poses import make_pose, transform
from coarm.vision.table import MAX_TILT_DEG

MAX_TOUCH_MM = 2.0
MAX_RMS_PX = 1.0
TOUCH_ORDER = "the top left, top right and bottom left inner corners of the print"


@dataclass(frozen=True, eq=False)
class TableFit:
    base_from_camera: np.ndarray
    base_from_board: np.ndarray
    touch_errors_mm: np.ndarray
    rms_px: float
    tilt_deg: float


def solve_table(board: Board, corners: Corners, lens: Intrinsics, touched: np.ndarray) -> TableFit:
    """`touched` is (3, 3): `board.touch_points` in the base frame."""
    base_from_board, errors_mm = _place_board(board, touched)
    # The board's z axis points into the paper.
    tilt_deg = float(np.degrees(np.arccos(np.clip(-base_from_board[2, 2], -1, 1))))
    if tilt_deg > 90:
        raise InputError(f"these touches put the board face down. Touch {TOUCH_ORDER}, in that order.")
    if tilt_deg > MAX_TILT_DEG:
        raise InputError(
            f"the touched board is tilted by {tilt_deg:.1f} degrees, and the limit is {MAX_TILT_DEG:g}. "
            "Lay it flat on the table, and touch each corner with the tool pointing the same way."
        )
    seen = flat_pose(corners.points, corners.pixels, lens)
    if seen.rival is not None:
        raise InputError("the board is too small in the picture to tell its tilt. Print a larger one.")
    if seen.rms_px > MAX_RMS_PX * max(1, (lens.width or 0) / 1000):
        raise InputError(
            f"the board's corners are {seen.rms_px:.1f} px from where these intrinsics put them. "
            "Check that they are this camera's, and that the board is flat."
        )
    base_from_camera = base_from_board @ np.linalg.inv(seen.camera_from_object)
    return TableFit(base_from_camera, base_from_board, errors_mm, seen.rms_px, tilt_deg)


def _place_board(board: Board, touched: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    printed = board.touch_points
    if touched.shape != (3, 3) or not np.isfinite(touched).all():
        raise InputError(f"this needs three touched points of x, y and z: {TOUCH_ORDER}.")
    sides_mm = [
        1000 * np.linalg.norm(points - np.roll(points, -1, axis=0), axis=1) for points in (touched, printed)
    ]
    if np.abs(sides_mm[0] - sides_mm[1]).max() > MAX_TOUCH_MM:
        spelled = [", ".join(f"{side:.1f}" for side in sides) for sides in sides_mm]
        raise InputError(
            f"touches 1-2, 2-3 and 3-1 are {spelled[0]} mm apart, and on the board {spelled[1]} mm "
            f"(they must agree within {MAX_TOUCH_MM:g}). Give {TOUCH_ORDER}, in that order and in metres. "
            "Check --square with a ruler: printers shrink pages."
        )
    turn, _ = Rotation.align_vectors(touched - touched.mean(axis=0), printed - printed.mean(axis=0))
    base_from_board = make_pose(touched.mean(axis=0) - turn.apply(printed.mean(axis=0)), turn.as_rotvec())
    return base_from_board, 1000 * np.linalg.norm(transform(base_from_board, printed) - touched, axis=1)
