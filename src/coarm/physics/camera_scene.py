"""The stand-in camera of a cell: its lens, where it stands, and the prints that it sees."""

import numpy as np

from coarm.cell.cell import Cell
from coarm.physics.camera import RayCamera
from coarm.physics.camera_sheets import Sheet
from coarm.vision.boards import Board
from coarm.vision.intrinsics import Intrinsics
from coarm.vision.pose_file import CameraPose, Mount
from coarm.vision.poses import frame_along, look_at, make_pose
from coarm.vision.printing import Artwork, board_artwork, marker_artwork

# Much like a RealSense D435, with some distortion added so that code which ignores it fails.
LENS = Intrinsics(921.3, 922.1, 643.2, 356.9, (0.09, -0.16, 0.0008, -0.0005, 0.0), 1280, 720)
SENSOR = RayCamera(LENS, baseline=0.015)
MARKER_SIZE = 0.05
MARKER_DICTIONARY = "DICT_ARUCO_ORIGINAL"
_MARGIN = 0.01


def stand_in_pose(cell: Cell, mount: Mount = "fixed") -> CameraPose:
    """Fixed: across the table from the base, so that it looks under the arm at home. Or beside the tool."""
    if mount == "wrist":
        return CameraPose(
            make_pose((0.01, -cell.tool.radius - 0.05, 0.02), (0.03, -0.02, 0.01)), "wrist", "tool0"
        )
    low, high = np.array(cell.workspace.min[:2]), np.array(cell.workspace.max[:2])
    middle = np.append((low + high) / 2, cell.table.height)
    outwards = (
        np.append(middle[:2], 0) / np.hypot(*middle[:2]) if middle[:2].any() else np.array([-1.0, 0, 0])
    )
    span = max(*(high - low), 0.75)
    position = middle + span * (0.4 * outwards + (0, 0, 1.1))
    return CameraPose(look_at(position, middle, right=np.cross((0, 0, 1), outwards)))


def landmark_sheets(cell: Cell) -> list[Sheet]:
    """Markers stuck on the table beside the workspace, by which a moved camera can be told."""
    (x0, y0, _), (x1, y1, _) = cell.workspace.min, cell.workspace.max
    spots = [(x, y) for x in (x0 - 0.09, x1 + 0.09) for y in np.linspace(y0, y1, 4)]
    return [
        marker_sheet(index, make_pose((x, y, cell.table.height)), dictionary="DICT_6X6_50")
        for index, (x, y) in enumerate(spots)
    ]


def sample_sheets(cell: Cell) -> list[Sheet]:
    """Something to try the commands on: marker 582 and a chessboard, lying in the workspace."""
    return [
        marker_sheet(582, on_table(cell, 0.45, 0.7, turn=0.4)),
        board_sheet(Board(9, 6, 0.025), on_table(cell, 0.35, 0.3, turn=-np.pi / 2)),
    ]


def under_home(cell: Cell) -> np.ndarray:
    """A pose on the table that a camera on the wrist sees from home."""
    x, y, _ = (cell.kinematics.frames(cell.home)[5] @ stand_in_pose(cell, "wrist").matrix)[:3, 3]
    return make_pose((x, y, cell.table.height), (0, 0, np.pi / 2))


def held_out(cell: Cell, board: Board) -> np.ndarray:
    """In tool0: like a paddle, face up and pointing away from the base when the arm is at home."""
    tool0 = cell.kinematics.frames(cell.home)[5]
    reach = cell.tool.radius + 0.04 + (board.rows + 1) * board.square / 2
    outwards = np.append(tool0[:2, 3], 0) / np.hypot(*tool0[:2, 3])
    return np.linalg.inv(tool0) @ frame_along(
        (0, 0, 1), np.cross(outwards, (0, 0, 1)), tool0[:3, 3] + reach * outwards
    )


def on_table(cell: Cell, along_x: float, along_y: float, turn: float = 0.0) -> np.ndarray:
    """A pose on the table, at these shares of the way across the workspace."""
    low, high = np.array(cell.workspace.min[:2]), np.array(cell.workspace.max[:2])
    return make_pose((*(low + (high - low) * (along_x, along_y)), cell.table.height), (0, 0, turn))


def marker_sheet(
    marker_id: int,
    pose: np.ndarray,
    body: int | str = 0,
    size: float = MARKER_SIZE,
    dictionary: str = MARKER_DICTIONARY,
) -> Sheet:
    return _with_margin(marker_artwork(dictionary, marker_id, size, cell_px=40), pose, body)


def board_sheet(board: Board, pose: np.ndarray, body: int | str = 0) -> Sheet:
    return _with_margin(board_artwork(board, square_px=140), pose, body)


def _with_margin(artwork: Artwork, pose: np.ndarray, body: int | str) -> Sheet:
    pixel = artwork.width / artwork.image.shape[1]
    image = np.pad(artwork.image, round(_MARGIN / pixel), constant_values=255)
    return Sheet(image, image.shape[1] * pixel, pose, body)
