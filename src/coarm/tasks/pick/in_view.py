"""Telling objects from their surroundings in a frame that comes with no cell."""

import cv2
import numpy as np

from coarm.tasks.pick.view import THINNEST, Zone, look
from coarm.vision.frame import Frame
from coarm.vision.heightmap import Heightmap
from coarm.vision.table import area_in_view

_WIDEST = 1.6  # metres: no arm picks from more


def look_without_cell(
    frame: Frame, map_from_camera: np.ndarray, table: float
) -> tuple[Heightmap, np.ndarray]:
    """The pick area is the rectangle that the visible table spans, without the rails around it."""
    area = area_in_view(frame, map_from_camera, table=table)
    middle = np.add(area.min[:2], area.max[:2]) / 2
    size = np.minimum(np.subtract(area.max[:2], area.min[:2]), _WIDEST)
    zone = Zone((middle[0], middle[1], table), (size[0], size[1]), tallest=area.max[2] - table - 0.05)
    heightmap, on_objects = look(frame, map_from_camera, zone)
    floor = cv2.erode((np.abs(heightmap.heights) < THINNEST).astype(np.uint8), np.ones((5, 5), np.uint8))
    spanned = np.zeros_like(floor)
    if floor.any():
        corners = cv2.boxPoints(cv2.minAreaRect(cv2.findNonZero(floor)))
        cv2.fillConvexPoly(spanned, corners.astype(np.int32), 1)
    return heightmap, on_objects & spanned.astype(bool)
