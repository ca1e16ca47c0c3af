"""What plain geometry says about the faces in a heightmap."""

import cv2
import numpy as np
from jaxtyping import Float

from coarm.tasks.pick.view import CELL, THINNEST

_STEP = 0.007  # over three cells, which is more than any face that can be picked rises
_WHOLE_FACE = 12  # cells


def room_map(heights: Float[np.ndarray, "rows columns"]) -> Float[np.ndarray, "rows columns"]:
    """Metres from each cell to the edge of its face. Off the objects it is 0."""
    unseen = np.isnan(heights)
    if unseen.all():
        return np.zeros_like(heights)
    # Holes lie along edges, so the nearest reading fills them up to about the edge itself.
    nearest = cv2.distanceTransformWithLabels(
        unseen.astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )[1]
    filled = cv2.medianBlur(heights[~unseen][nearest - 1], 3)
    steps = cv2.morphologyEx(filled, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    on_face = (steps < _STEP) & (filled > THINNEST)
    return CELL * cv2.distanceTransform(on_face.astype(np.uint8), cv2.DIST_L2, 5)


def face_fit(heights: np.ndarray, room: np.ndarray, cell: np.ndarray) -> tuple[np.ndarray, float]:
    """The normal of the whole face around a cell, and the unevenness that no smooth curve explains.

    They are NaN where the face is too small to tell.
    """
    faces = cv2.connectedComponents((room > 2 * CELL).astype(np.uint8), connectivity=4)[1]
    cells = np.argwhere((faces == faces[tuple(cell)]) & (faces > 0) & np.isfinite(heights))
    cells = cells[np.hypot(*(cells - cell).T) <= 1.5 * _WHOLE_FACE]
    if len(cells) < _WHOLE_FACE**2:
        return np.full(3, np.nan), np.nan
    (y, x), z = CELL * (cells - cells.mean(axis=0)).T, heights[tuple(cells.T)]
    design = np.column_stack([x, y, np.ones(len(z)), x * x, x * y, y * y])
    surface = np.linalg.lstsq(design, z)[0]
    normal = np.array([-surface[0], -surface[1], 1])
    # By the median, since a stray reading at an edge is no ripple.
    return normal / np.linalg.norm(normal), 1.48 * float(np.median(np.abs(z - design @ surface)))
