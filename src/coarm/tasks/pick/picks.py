"""From scores on cells to picks in space: the surface normal, room for the tool, and no repeats."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float, Int

from coarm.physics.suction import Cup, Vector
from coarm.tasks.pick.middles import towards_middles
from coarm.tasks.pick.view import CELL, View
from coarm.vision.heightmap import Heightmap

MAX_TILT = np.radians(30)
_ROOM = 0.003  # kept between the gripper's body and anything seen
_OFF_SURFACE = 0.005  # lower bumps beside the cup are noise
_SPECK = 3  # so few cells in the way are false readings
_MOST_TRIED = 60
_SAME_SPOT, _SAME_FACE = 0.005, 0.03
_SURROUNDINGS = 0.06


@dataclass(frozen=True, eq=False)
class Pick:
    position: Vector
    normal: Vector
    """Out of the surface. The cup comes in against it."""
    score: float
    index: int
    """Which of the view's cells."""


def within_cone(normal: Vector) -> Vector:
    sideways = np.hypot(normal[0], normal[1])
    if sideways <= np.sin(MAX_TILT):
        return normal
    return np.array([*(normal[:2] * np.sin(MAX_TILT) / sideways), np.cos(MAX_TILT)])


class _Failure(NamedTuple):
    position: Vector
    sealed: bool
    around: tuple[slice, ...]
    heights: np.ndarray


class Failures:
    """Picks that failed. Each is remembered until the pile around it has changed."""

    def __init__(self) -> None:
        self._known: list[_Failure] = []

    def add(self, view: View, pick: Pick, sealed: bool) -> None:
        reach = round(_SURROUNDINGS / CELL)
        around = tuple(slice(max(middle - reach, 0), middle + reach) for middle in view.cells[pick.index])
        self._known.append(_Failure(pick.position, sealed, around, view.heightmap.heights[around]))

    def weights(self, view: View) -> Float[np.ndarray, " cells"]:
        """A face that gave no seal is not tried again. A lost grip gets one more try, elsewhere and last."""
        distances = self._distances(view)
        barred = np.array([_SAME_SPOT if each.sealed else _SAME_FACE for each in self._known])
        nearby = (distances < _SAME_FACE).sum(axis=1)
        return (distances >= barred).all(axis=1) * 0.01**nearby * (nearby < 2)

    def counts(self, view: View) -> Int[np.ndarray, " cells"]:
        """How often each cell's face has failed."""
        return (self._distances(view) < _SAME_FACE).sum(axis=1)

    def _distances(self, view: View) -> Float[np.ndarray, "cells failures"]:
        heights, positions = view.heightmap.heights, view.heightmap.positions(*view.cells.T)
        self._known = [each for each in self._known if not has_changed(each.heights, heights[each.around])]
        return np.linalg.norm(
            positions[:, None] - np.reshape([it.position for it in self._known], (-1, 3)), axis=-1
        )


def has_changed(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether a patch of heights 1 cm across has risen or sunk by 8 mm. Noise along edges is thinner."""
    moved = (np.abs(after - before) > 0.008).astype(np.uint8)
    return bool(cv2.erode(cv2.medianBlur(moved, 3), np.ones((4, 4), np.uint8), borderValue=0).any())


def ranked_picks(
    view: View, scores: Float[np.ndarray, " cells"], cup: Cup, failures: Failures | None = None
) -> Iterator[Pick]:
    """Best first, a cup's width apart, from the cells that score above zero and leave the tool room."""
    positions = view.heightmap.positions(*view.cells.T)
    cup = replace(cup, radius=view.cup_radius or cup.radius)
    own = np.nan_to_num(scores[: len(positions)].astype(float))
    scores = own * (1 if failures is None else failures.weights(view))
    is_first = True
    for _ in range(_MOST_TRIED):
        if not (scores > 0).any():
            return
        index = int(scores.argmax())
        pick, spent = pick_at(view, index, cup, float(own[index])), 3 * CELL
        if cup.holds_on_contact or has_room(view.heightmap, pick.position, pick.normal, cup):
            yield pick
            if is_first and view.curved:  # the spacing would push runners-up to the edges
                own, scores = np.array([own, scores]) * towards_middles(view)
            spent, is_first = 2 * cup.radius, False
        scores[np.linalg.norm(positions - positions[index], axis=1) < spent] = 0


def pick_at(view: View, index: int, cup: Cup, score: float = 0.0) -> Pick:
    radius = view.cup_radius or cup.radius
    return Pick(*surface_at(view.heightmap, view.cells[index], radius, view.curved, view.wider), score, index)


def disc(reach: int, margin: float) -> Int[np.ndarray, "cells 2"]:
    """The offsets of the cells that lie within `reach` of one, and `margin` of a cell more."""
    return np.argwhere(np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1]) <= reach + margin) - reach


def surface_at(
    heightmap: Heightmap,
    cell: Sequence[int] | np.ndarray,
    radius: float,
    curved: bool = True,
    wider: float = 0.0,
) -> tuple[Vector, Vector]:
    """The point and the approach normal, from the surface that fits the readings under the cup.

    On a dome, holes to one side tilt a plane. They do not tilt a `curved` fit.
    """
    reach = round((radius + wider) / CELL)
    offsets = disc(reach, margin=0.2)
    rows, columns = np.clip(offsets + cell, 0, np.array(heightmap.heights.shape) - 1).T
    z = heightmap.heights[rows, columns].astype(float)
    y, x = CELL * offsets[np.isfinite(z)].T
    bends = [x * x, x * y, y * y] if curved and not wider and len(x) > len(z) / 2 else []
    design = np.column_stack([x, y, np.ones(len(x)), *bends])
    z, weights = z[np.isfinite(z)], 1.0 * (np.hypot(x, y) <= radius + CELL)
    for _ in range(5 if wider else 3):  # readings that fall over an edge lose their say
        plane = np.linalg.lstsq(design * weights[:, None], z * weights)[0]
        weights = 1 / (1 + ((z - design @ plane) / 0.003) ** 2)
    normal = np.array([-plane[0], -plane[1], 1.0])
    position = np.array([*heightmap.area.centres(cell[0], cell[1]), heightmap.area.min[2] + plane[2]])
    return position, within_cone(normal / np.linalg.norm(normal))


def has_room(heightmap: Heightmap, position: Vector, normal: Vector, cup: Cup) -> bool:
    """Whether the tool, on its way in along the normal, misses all that the heightmap shows."""
    higher = np.nonzero(
        heightmap.heights > position[2] - heightmap.area.min[2] - cup.radius / 2 + _OFF_SURFACE
    )
    tops = heightmap.positions(*higher) - position
    # Each cell is a column down to the table, and a leaning tool may pass through it below its top.
    passing = tops.copy()
    passing[:, 2] = np.minimum(tops[:, 2], tops[:, :2] @ normal[:2] * normal[2] / (1 - normal[2] ** 2 + 1e-9))
    points = np.stack([tops, passing])
    along = points @ normal
    aside = np.sqrt(np.maximum(np.einsum("...k,...k", points, points) - along**2, 0))
    hit = (along > _OFF_SURFACE) & (aside < cup.radius)
    hit |= (along > cup.stem - _ROOM) & (aside < cup.body_radius + _ROOM)
    return bool(hit.any(axis=0).sum() <= _SPECK)
