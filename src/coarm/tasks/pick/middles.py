"""A fixed preference for the middles of faces."""

import cv2
import numpy as np
from jaxtyping import Float

from coarm.tasks.pick.view import CELL, View


def towards_middles(view: View, least_area: float = 0.0) -> Float[np.ndarray, " cells"]:
    """From 0 at the edge of a face to 1 in its middle. It is 1 all over a face that offers less area."""
    offered, at = np.zeros(view.heightmap.heights.shape, np.uint8), tuple(view.cells.T)
    offered[at] = 1
    closed = cv2.morphologyEx(offered, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))  # cells may be thinned
    _, faces, sizes, _ = cv2.connectedComponentsWithStats(closed)
    inside, deepest = cv2.distanceTransform(closed, cv2.DIST_L2, 5)[at], np.ones(len(sizes))
    np.maximum.at(deepest, faces[at], inside)
    return np.where(
        CELL**2 * sizes[faces[at], cv2.CC_STAT_AREA] > least_area, (inside / deepest[faces[at]]) ** 2, 1
    )
