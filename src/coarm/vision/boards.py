"""Calibration boards: drawing them, and finding their corners."""

import re
from dataclasses import dataclass, replace

import cv2
import numpy as np

from coarm.errors import InputError, require_range
from coarm.vision.chessboards import any_grid_shape, find_grid
from coarm.vision.dictionaries import dictionary_name, largest_holding, load_dictionary
from coarm.vision.markers import Marker, find_markers

_LEAST_CORNERS = 8


@dataclass(frozen=True, eq=False)
class Corners:
    points: np.ndarray
    """(n, 3) in the board's frame: from the print's top left inner corner, x to the right and y down."""
    pixels: np.ndarray


@dataclass(frozen=True)
class Board:
    """As OpenCV counts: a chessboard by its inner corners, a ChArUco board by its squares."""

    columns: int
    rows: int
    square: float
    marker: float | None = None
    """The side of a ChArUco board's markers. None for a chessboard."""
    dictionary: str = "DICT_5X5_1000"

    def __post_init__(self) -> None:
        require_range("the board's shorter side", min(self.columns, self.rows), 3, 40)
        require_range("the board's longer side", max(self.columns, self.rows), 4, 40)
        require_range("--square, in metres,", self.square, 0.002, 0.5)
        if self.marker is None:
            return
        require_range(
            "--marker-size, in metres,", self.marker, round(0.3 * self.square, 6), round(0.9 * self.square, 6)
        )
        if self.columns * self.rows // 2 > len(load_dictionary(self.dictionary).bytesList):
            raise InputError(f"{self.dictionary} has too few markers for a {self.columns}x{self.rows} board.")

    @classmethod
    def parse(
        cls, counts: str, square: float, marker: float | None = None, dictionary: str | None = None
    ) -> "Board":
        match = re.fullmatch(r"\s*(\d{1,3})\s*[x\u00d7*,]\s*(\d{1,3})\s*", counts, re.IGNORECASE)
        if match is None:
            raise InputError(f"--board is {counts!r}, but must be two counts, such as 9x6.")
        return cls(
            int(match[1]), int(match[2]), square, marker, dictionary_name(dictionary or cls.dictionary)
        )

    def __str__(self) -> str:
        if self.marker is None:
            return f"chessboard of {self.columns}x{self.rows} inner corners"
        return f"ChArUco board of {self.columns}x{self.rows} squares ({self.dictionary})"

    @property
    def inner_corners(self) -> tuple[int, int]:
        return (self.columns, self.rows) if self.marker is None else (self.columns - 1, self.rows - 1)

    @property
    def touch_points(self) -> np.ndarray:
        """The top left, top right and bottom left inner corners, in the board's frame."""
        across, down = self.inner_corners
        return np.array([[0, 0, 0], [across - 1, 0, 0], [0, down - 1, 0]]) * self.square

    def require_one_way_up(self) -> None:
        if self.marker is None and (self.columns + self.rows) % 2 == 0:
            raise InputError(
                f"a {self} looks the same upside down, so it has no one pose. "
                "Use one with an odd and an even count, such as 9x6, or a ChArUco board."
            )

    def draw(self, square_px: int) -> np.ndarray:
        """Grey, with no margin. The top left square is black."""
        if self.marker is not None:
            return self._charuco().generateImage((self.columns * square_px, self.rows * square_px))
        white = np.indices((self.rows + 1, self.columns + 1)).sum(axis=0) % 2
        return np.kron(255 * white, np.ones((square_px, square_px))).astype(np.uint8)

    def find(self, color: np.ndarray) -> Corners | None:
        grey = cv2.cvtColor(color, cv2.COLOR_RGB2GRAY)
        if min(grey.shape) < 32:
            return None
        return self._find_chessboard(grey) if self.marker is None else self._find_charuco(grey)

    def as_pictured(self, color: np.ndarray) -> "Board":
        """This board, with the dictionary and the size of the markers that it shows, if it has any."""
        markers = [m for m in find_markers(color) if m.id < self.columns * self.rows // 2]
        for dictionary in sorted({marker.dictionary for marker in markers}):
            own = [marker for marker in markers if marker.dictionary == dictionary]
            board = replace(self, marker=0.7 * self.square, dictionary=largest_holding(dictionary))
            side = board._marker_side(own, legacy=False) or board._marker_side(own, legacy=True)
            if side is not None and replace(board, marker=side).find(color) is not None:
                return replace(board, marker=side)
        return self

    def _marker_side(self, markers: list[Marker], legacy: bool) -> float | None:
        """Markers sit in the middles of their squares whatever their size, which fixes the scale."""
        if len(markers) < _LEAST_CORNERS:
            return None
        outlines, ids = np.array([marker.corners for marker in markers]), [marker.id for marker in markers]
        centres = np.mean(self._charuco(legacy).getObjPoints(), axis=1)[ids, :2]
        board_from_picture, _ = cv2.findHomography(
            outlines.mean(axis=1), centres, cv2.RANSAC, 0.1 * self.square
        )
        if board_from_picture is None:
            return None
        flat = cv2.perspectiveTransform(outlines, board_from_picture)
        low, side, high = np.percentile(np.linalg.norm(flat - np.roll(flat, 1, axis=1), axis=2), [25, 50, 75])
        return float(side) if high < 1.2 * low and 0.31 < side / self.square < 0.89 else None

    def _charuco(self, legacy: bool = False) -> cv2.aruco.CharucoBoard:
        size = (self.columns, self.rows)
        board = cv2.aruco.CharucoBoard(size, self.square, self.marker or 0, load_dictionary(self.dictionary))
        board.setLegacyPattern(legacy)
        return board

    def _find_charuco(self, grey: np.ndarray) -> Corners | None:
        # Before OpenCV 4.6, a board with an even number of rows began with a white square.
        for board in (self._charuco(), self._charuco(legacy=True)):
            pixels, ids, _, _ = cv2.aruco.CharucoDetector(board).detectBoard(grey)
            if ids is not None and len(ids) >= _LEAST_CORNERS and not board.checkCharucoCornersCollinear(ids):
                points = np.array(board.getChessboardCorners(), float)[np.ravel(ids)] - (
                    self.square,
                    self.square,
                    0,
                )
                return Corners(points, pixels.reshape(-1, 2).astype(float))
        return None

    def _find_chessboard(self, grey: np.ndarray) -> Corners | None:
        grid = find_grid(grey, self.columns, self.rows)
        if grid is None:
            return None
        rows, columns = np.indices(grid.shape[:2]).reshape(2, -1)
        return Corners(np.column_stack([columns, rows, 0 * rows]) * self.square, grid.reshape(-1, 2))


def why_not_found(board: Board, color: np.ndarray) -> str:
    """With the size of whatever chessboard the picture does show, for someone who has miscounted."""
    shape = any_grid_shape(cv2.cvtColor(color, cv2.COLOR_RGB2GRAY))
    if not shape and len(find_markers(color)) >= _LEAST_CORNERS:
        advice = "If it is a ChArUco board, give --board as its squares across by its squares down."
    elif shape:
        advice = f"One of {max(shape)}x{min(shape)} seems to: count where four squares meet."
    else:
        advice = "All of it must be in view and sharp, with a white margin."
    return f"no {board} shows. {advice}"
