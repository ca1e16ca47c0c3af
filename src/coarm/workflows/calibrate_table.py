"""`coarm calibrate table`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from coarm.errors import InputError
from coarm.tables import read_columns
from coarm.vision.boards import Board, why_not_found
from coarm.vision.image_files import intrinsics_beside, read_frame
from coarm.vision.pictures import touches_picture
from coarm.vision.pose_file import CameraPose
from coarm.vision.poses import transform
from coarm.vision.table import MAX_OFFSET
from coarm.vision.touched_board import TOUCH_ORDER, solve_table
from coarm.workflows.camera_placement import Placement, placement_path, save_placement

if TYPE_CHECKING:
    from coarm.cell.cell import Cell


@dataclass(frozen=True)
class TableCalibration(Placement):
    rms_px: float
    touch_errors_mm: np.ndarray
    tilt_deg: float
    table_height: float

    def findings(self) -> list[str]:
        errors = ", ".join(f"{error:.1f}" for error in self.touch_errors_mm)
        return [
            f"The board's corners fit to {self.rms_px:.2f} px, and touches 1, 2 and 3 to {errors} mm.",
            f"It lies at z = {round(self.table_height, 4) + 0:.4f} m, tilted by {self.tilt_deg:.2f} degrees.",
            "Check in the picture that the three circles are the corners you touched.",
        ]


def calibrate_table(
    image: Path,
    /,
    *,
    intrinsics: Path | None = None,
    board: str = "9x6",
    square: float = 0.025,
    touch: tuple[tuple[float, float, float], ...] = (),
    touches: Path | None = None,
    robot: str | None = None,
    cell: Path | None = None,
    out: Path | None = None,
) -> TableCalibration:
    """Find where a fixed camera is, from a board on the table that the tool has touched at three corners.

    Args:
        image: The camera's picture of the board, with the arm at home.
        intrinsics: The camera's file, as for `coarm camera`. Left out: the cell's, or what
            `coarm capture` saved with the picture.
        board: A chessboard's inner corners, or a ChArUco board's squares.
        square: The side of a square, in metres.
        touch: The tool's x, y and z in the base frame, in metres. Give it three times: for the inner corners
            that `coarm board` marks 1, 2 and 3 (top left, top right, bottom left).
        touches: Or a CSV file of those three, with columns x, y, z.
        robot: Or read them from this arm as you jog it there: ur://HOST or ros2://. It needs --cell.
        cell: A cell file, whose table height the touches must agree with.
        out: A new JSON file. Left out: camera-pose.json, or camera-pose-2.json and so on.
    """
    out, table_height = placement_path(out), None
    if bool(touch) + (touches is not None) + (robot is not None) != 1 or (robot and cell is None):
        raise InputError(
            f"give --touch X Y Z three times, --touches CSV, or --robot and --cell, for {TOUCH_ORDER}."
        )
    if cell is not None:
        from coarm.cell.loading import load_cell

        stated = load_cell(cell)
        intrinsics = intrinsics or stated.camera.intrinsics
        table_height = None if "table.height" in stated.unstated else stated.table.height
    frame = read_frame(color=image, intrinsics=intrinsics or intrinsics_beside(Path(image)))
    color, lens = frame.require_color(), frame.require_intrinsics()
    pattern = Board.parse(board, square).as_pictured(color)
    pattern.require_one_way_up()
    corners = pattern.find(color)
    if corners is None:
        raise InputError(f"{image}: {why_not_found(pattern, color)}")
    if robot is not None:
        touched = _jogged(robot, stated)
    else:
        touched = np.array(touch, float) if touches is None else read_columns(touches, ["x", "y", "z"])
    fit = solve_table(pattern, corners, lens, touched)
    height = float(touched[:, 2].mean())
    if table_height is not None and abs(height - table_height) > MAX_OFFSET:
        raise InputError(
            f"the touches are at a height of {height:.3f} m, and {cell} has table.height = {table_height:g}. "
            "Check that, and that the pendant's TCP is the tip that touched."
        )
    touch_pixels = lens.project(transform(np.linalg.inv(fit.base_from_camera), touched))
    picture = touches_picture(
        color, corners, touch_pixels, "The circles must be the three corners that you touched."
    )
    return TableCalibration(
        **save_placement(out, CameraPose(fit.base_from_camera), picture, color),
        rms_px=fit.rms_px,
        touch_errors_mm=fit.touch_errors_mm,
        tilt_deg=fit.tilt_deg,
        table_height=height,
    )


def _jogged(address: str, cell: "Cell") -> np.ndarray:
    from coarm.control.checks import check_geometry, require_passed
    from coarm.control.jogging import collect_points
    from coarm.workflows.teach import robot_to_jog

    with robot_to_jog(address, cell) as robot:
        require_passed(robot, check_geometry(robot, cell))
        return collect_points(robot, cell, f"Touch {TOUCH_ORDER} with the tool's tip.", 3, 3)
