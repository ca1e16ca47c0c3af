"""Telling objects from their surroundings in a frame that comes with no cell."""

import numpy as np

from coarm.tasks.pick.view import Zone, look
from coarm.vision.frame import Frame
from coarm.vision.heightmap import Heightmap
from coarm.vision.table import area_in_view

_WIDEST = 1.6  # metres: no arm picks from more


def look_without_cell(
    frame: Frame, map_from_camera: np.ndarray, table: float
) -> tuple[Heightmap, np.ndarray]:
    area = area_in_view(frame, map_from_camera, table=table)
    middle = np.add(area.min[:2], area.max[:2]) / 2
    size = np.minimum(np.subtract(area.max[:2], area.min[:2]), _WIDEST)
    zone = Zone((middle[0], middle[1], table), (size[0], size[1]), tallest=area.max[2] - table - 0.05)
    return look(frame, map_from_camera, zone)
