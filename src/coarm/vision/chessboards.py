"""Finding a chessboard's corners in a grey picture."""

import cv2
import numpy as np

from coarm.vision.markers import shrunk

_LONGEST_SIDE = 1400  # Larger pictures are searched at this size, and measured at their own.
_REFINE_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-3)


def find_grid(grey: np.ndarray, columns: int, rows: int) -> np.ndarray | None:
    """(rows, columns, 2) pixels, numbered as on the print whichever way round the picture shows it."""
    grid = _corners(grey, columns, rows)
    if grid is None:
        return None
    if np.linalg.det([grid[0, -1] - grid[0, 0], grid[-1, 0] - grid[0, 0]]) < 0:
        grid = grid[:, ::-1]
    u, v = np.rint((grid[:-1, :-1] + grid[1:, 1:]) / 2).astype(int).transpose(2, 0, 1)
    should_be_white = np.indices(u.shape).sum(axis=0) % 2 == 1
    if grey[v, u][should_be_white].mean() < grey[v, u][~should_be_white].mean():
        grid = grid[::-1, ::-1]
    return grid


def any_grid_shape(grey: np.ndarray) -> tuple[int, int] | None:
    """Of whatever chessboard the picture shows."""
    small, _ = shrunk(grey, _LONGEST_SIDE)
    tries = (cv2.CALIB_CB_LARGER, cv2.CALIB_CB_LARGER | cv2.CALIB_CB_NORMALIZE_IMAGE)
    searches = (cv2.findChessboardCornersSBWithMeta(small, (5, 4), flags) for flags in tries)
    return next((layout.shape for found, _, layout in searches if found), None)


def _corners(grey: np.ndarray, columns: int, rows: int) -> np.ndarray | None:
    small, shrink = shrunk(grey, _LONGEST_SIDE)
    flags = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
    found, pixels = cv2.findChessboardCorners(small, (columns, rows), flags=flags)
    if not found:
        found, pixels = cv2.findChessboardCornersSB(small, (columns, rows))
    if not found:
        return None
    grid = (pixels.reshape(rows, columns, 2) + 0.5) * shrink - 0.5
    spacing = min(np.linalg.norm(np.diff(grid, axis=axis), axis=2).min() for axis in (0, 1))
    window = (int(np.clip(0.35 * spacing, 2, 11 * shrink)),) * 2
    refined = cv2.cornerSubPix(
        grey, grid.reshape(-1, 1, 2).astype(np.float32), window, (-1, -1), _REFINE_UNTIL
    )
    return refined.reshape(grid.shape).astype(float)
