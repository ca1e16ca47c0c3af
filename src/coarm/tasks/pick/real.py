"""All that a learner may ask of a real cell, and what it keeps of each attempt there."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from coarm.physics.suction import Cup, Vector
from coarm.tasks.pick.eye import Eye
from coarm.tasks.pick.picks import Pick
from coarm.tasks.pick.sight import Attempt
from coarm.tasks.pick.view import CELL, View, Zone
from coarm.vision.heightmap import Heightmap

Record = Callable[[Pick, Attempt], None]

MOST_CUT_SHORT = 5
CUT_SHORT = (
    f"{MOST_CUT_SHORT} picks in a row were cut short. If nothing came into the pick area, the camera may "
    "take a hose or a cable for an intruder: raise pick.arm_margin."
)
_LEVEL = 0.01


class RealCell(Protocol):
    """It tells only what its gripper detects. A fault raises `CoarmError`."""

    @property
    def cup(self) -> Cup:
        """As the cell file states it."""

    def look(self, eye: Eye) -> View: ...

    def attempt(self, view: View, picks: Iterator[Pick], record: Record) -> bool:
        """Make the first of the picks that is safe, and say whether there was one.

        `record` is called as soon as the lift has ended, and not for an attempt that was cut short.
        """

    def refill(self) -> None:
        """Return once there are new objects."""


class RealAttempt(NamedTuple):
    view: View
    shift: tuple[float, float]  # of the eye that made the view
    pick: Pick
    sealed: bool
    lifted: bool
    greedy: bool


def free_spots(heightmap: Heightmap, zone: Zone, size: float, random: np.random.Generator) -> list[Vector]:
    """Where to put an object of this size back: the lowest places with room around, in a random order.

    Each is at the height of the highest thing there.
    """
    side = 2 * round(0.8 * size / CELL) + 1
    tops = cv2.dilate(cv2.medianBlur(np.nan_to_num(heightmap.heights), 3), np.ones((side, side), np.uint8))
    inset = min(size + 0.01 * bool(zone.tote_height), 0.4 * min(zone.size))
    cells = random.permutation(np.argwhere(zone.inside(heightmap.area, inset)))[:300]
    heights = np.maximum(tops[tuple(cells.T)], 0)
    best = np.argsort(heights // _LEVEL, kind="stable")[:10]
    return list(np.column_stack([heightmap.area.centres(*cells[best].T), zone.floor[2] + heights[best]]))
