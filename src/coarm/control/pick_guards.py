"""The limiter, told of the tote, the pile and the carried object.

All of these have as many boxes and capsules, so they share one compiled program.
"""

import numpy as np

from coarm.arm.collision import Collision
from coarm.arm.limiter import Limiter
from coarm.arm.shapes import Capsule
from coarm.cell.cell import Cell
from coarm.physics.pile import tote_walls
from coarm.tasks.pick.of_cell import zone_of
from coarm.vision.heightmap import Heightmap

_SLACK = 0.02  # beyond the clearance, since the guard's margin grows with speed


class PickGuards:
    def __init__(self, cell: Cell) -> None:
        self._cell, self._zone = cell, zone_of(cell)
        zone, size = self._zone, cell.pick.object_size
        half = np.array([*zone.size, 0]) / 2
        self._low, self._high = zone.floor - half, zone.floor + half + (0, 0, zone.tallest)
        # Glass and the like do not show in depth, so over the pile the arm trusts the cell, not the camera.
        whole = np.array([(self._low, self._high)] * 4)
        self.travel, self.loaded = self._limiter(whole), self._limiter(whole, carrying=size)
        self.empty_height = (
            zone.floor[2] + max(zone.tallest, zone.tote_height) + cell.limits.clearance + _SLACK
        )
        """Of the tool point, over the pile."""
        self.hang = 1.5 * size
        """How far below the tool point the guard takes a carried object to reach."""

    def into_pile(self, heightmap: Heightmap, stops: np.ndarray) -> Limiter:
        """The pile as four boxes of its measured height, around a shaft that holds the tool at these points.

        Inside the shaft, `has_room` has checked the tool against every cell.
        """
        cell, floor = self._cell, self._zone.floor[2]
        room = cell.tool.radius + cell.limits.clearance + _SLACK
        (x0, y0), (x3, y3) = self._low[:2], self._high[:2]
        x1, y1 = stops[:, :2].min(axis=0) - room
        x2, y2 = stops[:, :2].max(axis=0) + room
        rows, columns = np.nonzero(heightmap.heights > 0.005)
        tops = heightmap.positions(rows, columns)
        boxes = []
        for low, high in (
            ((x0, y0), (x1, y3)),
            ((x2, y0), (x3, y3)),
            ((x0, y0), (x3, y1)),
            ((x0, y2), (x3, y3)),
        ):
            within = tops[
                ((tops[:, :2] > np.add(low, 0.01)) & (tops[:, :2] < np.subtract(high, 0.01))).all(axis=1)
            ]
            top = within[:, 2].max() if len(within) else floor - 0.5
            boxes.append([(*np.minimum(low, high), floor - 1), (*high, top)])
        return self._limiter(np.array(boxes))

    def _limiter(self, pile: np.ndarray, carrying: float = 0.0) -> Limiter:
        cell, zone = self._cell, self._zone
        walls = (
            tote_walls(zone.size, zone.tote_height) + zone.floor if zone.tote_height else np.empty((0, 2, 3))
        )
        boxes = np.concatenate([cell.limiter.collision.boxes, walls, pile])
        # A ball that holds any object of that size, wherever the cup is on it. With none, it is a point.
        middle = np.add(cell.tool.tcp, (0, 0, carrying / 2 if carrying else -0.01))
        load = Capsule("carried object", 5, tuple(middle), tuple(middle + np.array([0, 0, 1e-4])), carrying)
        collision = Collision(cell.kinematics, [*cell.capsules, load], cell.table.height, boxes)
        return Limiter(cell.kinematics, collision, cell.motion_limits)

    def explain(self, reason: object) -> str:
        """The guard's words, with our boxes under their own names."""
        first = len(self._cell.obstacles)
        names = ["the tote"] * (4 if self._zone.tote_height else 0) + ["the pile, up to pick.tallest"] * 4
        text = str(reason)
        for index, name in enumerate(names, start=first):
            text = text.replace(f"obstacles[{index}]", name)
        return text
