"""Pickers that learn nothing, to hold a policy against."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from coarm.physics.bench import Outcome
from coarm.tasks.pick.picks import disc, surface_at
from coarm.tasks.pick.play import Picker
from coarm.tasks.pick.scenes import Scene
from coarm.tasks.pick.view import CELL, View, look


def at_random(seed: int) -> Picker:
    """Any point on an object, approached along its normal."""
    random = np.random.default_rng(seed)

    def attempts(scene: Scene) -> Iterator[Outcome]:
        while True:
            heightmap, on_objects = look(scene.photograph(), scene.base_from_camera, scene.zone)
            if not on_objects.any():
                return
            cell = random.choice(np.argwhere(on_objects))
            yield scene.bench.attempt(*surface_at(heightmap, cell, scene.settings.cup.radius))

    return attempts


@dataclass(frozen=True)
class GeometricRule:
    """Flat under the rim, high in the pile, and central on its surface. Tuned on scenes of its own."""

    cup_radius: float = 0.012
    waviest: float = 0.00045
    least_seen: float = 0.85
    steepest_deg: float = 32.0
    flat_weight: float = 30.0
    high_weight: float = 1.0

    def __call__(self, view: View) -> np.ndarray:
        heights, reach = view.heightmap.heights, round(self.cup_radius / CELL)
        offsets = disc(reach, margin=0.3)
        on_rim = np.hypot(*offsets.T) > reach - 1
        rows, columns = np.clip(view.cells[:, None] + offsets, 0, np.array(heights.shape) - 1).transpose(
            2, 0, 1
        )
        above = heights[rows, columns] - view.planes[:, :1] - CELL * view.planes[:, 1:3] @ offsets.T
        rim = np.ma.masked_invalid(above[:, on_rim])
        waviness = rim.std(axis=1).filled(1.0)
        seen = np.minimum(np.isfinite(above).mean(axis=1), rim.count(axis=1) / on_rim.sum())
        level = np.hypot(view.planes[:, 1], view.planes[:, 2]) < np.tan(np.radians(self.steepest_deg))
        usable = (waviness < self.waviest) & (seen >= self.least_seen) & level
        central = _from_edges(view)[tuple(view.cells.T)]
        return usable * (1 + central + self.high_weight * view.planes[:, 0] - self.flat_weight * waviness)


def _from_edges(view: View) -> np.ndarray:
    """Metres to the nearest step in height or in colour."""
    square = np.ones((3, 3), np.uint8)
    # The median closes lone holes, and leaves the bands of them that lie along edges.
    heights = cv2.medianBlur(np.nan_to_num(view.heightmap.heights), 3)
    colours = cv2.medianBlur(view.colours, 3)
    smooth = cv2.morphologyEx(heights, cv2.MORPH_GRADIENT, square) < 0.006
    smooth &= cv2.morphologyEx(colours, cv2.MORPH_GRADIENT, square).max(axis=-1) < 25
    return CELL * cv2.distanceTransform(smooth.astype(np.uint8), cv2.DIST_L2, 5)
