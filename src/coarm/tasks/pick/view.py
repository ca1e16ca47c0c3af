"""What a picker sees: heightmaps of the pick area, and the cells where a cup could be put at all."""

from dataclasses import dataclass

import cv2
import numpy as np
from jaxtyping import Bool, Float, Int

from coarm.vision.frame import Frame
from coarm.vision.heightmap import Area, Heightmap, make_heightmap
from coarm.vision.poses import transform

CELL = 0.002
CANDIDATES = 1024
THINNEST = 0.012  # anything lower is the table
MARGIN = 0.024  # the map shows this much around the area, for the walls of a tote
STEEPEST = np.tan(np.radians(33))
ROUGHEST = 0.002
_LEAST_SEEN = 0.6
_STEP, _HIGHEST_FLOOR = 0.003, 0.03

Cells = Int[np.ndarray, "cells 2"]  # row and column
Planes = Float[np.ndarray, "cells 5"]  # height, slope by row and by column, roughness, share seen


@dataclass(frozen=True)
class Zone:
    """Where picks may be made. `floor` is the middle of it, at the height of the table."""

    floor: tuple[float, float, float] = (0.0, 0.0, 0.0)
    size: tuple[float, float] = (0.448, 0.448)
    tallest: float = 0.2
    tote_height: float = 0.0

    def area(self, ceiling: float | None = None) -> Area:
        (x, y, z), (half_x, half_y) = self.floor, np.round((np.array(self.size) / 2 + MARGIN) / CELL) * CELL
        top = z + (ceiling or max(self.tallest, self.tote_height) + 0.05)
        return Area((x - half_x, y - half_y, z), (x + half_x, y + half_y, top), CELL)

    def inside(self, area: Area, inset: float = 0.0) -> Bool[np.ndarray, "rows columns"]:
        x, y = (
            np.abs(area.min[axis] + (np.arange(area.shape[1 - axis]) + 0.5) * area.cell - self.floor[axis])
            <= self.size[axis] / 2 - inset
            for axis in (0, 1)
        )
        return y[:, None] & x


@dataclass(frozen=True, eq=False)
class View:
    heightmap: Heightmap
    cells: Cells
    planes: Planes
    cup_radius: float | None = None
    """That the picker takes the cup to have, in place of the stated one."""
    curved: bool = True
    wider: float = 0.0

    @property
    def colours(self) -> np.ndarray:
        """Grey for a camera without colour."""
        colours = self.heightmap.color
        return np.full((*self.heightmap.heights.shape, 3), 128, np.uint8) if colours is None else colours


def look(frame: Frame, base_from_camera: np.ndarray, zone: Zone) -> tuple[Heightmap, np.ndarray]:
    """The heightmap, and the cells of it that show an object in the zone."""
    heightmap = make_heightmap(frame, base_from_camera, zone.area())
    _colour_the_holes(heightmap, frame, base_from_camera)
    # A cup cannot stand closer to a wall than this, and a badly placed wall must not pass for an object.
    inside = zone.inside(heightmap.area, inset=0.008 if zone.tote_height else 0.0)
    return heightmap, inside & (heightmap.heights > THINNEST) & ~_floor(heightmap.heights)


def _floor(heights: np.ndarray) -> np.ndarray:
    """Surfaces without a step that are low on the whole, since the floor of a real tote bulges."""
    square = np.ones((3, 3), np.uint8)
    heights = np.nan_to_num(heights, nan=1.0)
    smooth = (cv2.morphologyEx(heights, cv2.MORPH_GRADIENT, square) < _STEP) & (heights < _HIGHEST_FLOOR)
    count, patches = cv2.connectedComponents(smooth.astype(np.uint8), connectivity=4)
    above = np.bincount(patches[smooth], heights[smooth] - THINNEST, minlength=count)
    is_floor = (above < 0).astype(np.uint8)
    return cv2.dilate(is_floor[patches], np.ones((9, 9), np.uint8)).astype(bool) & (heights < _HIGHEST_FLOOR)


def _colour_the_holes(heightmap: Heightmap, frame: Frame, base_from_camera: np.ndarray) -> None:
    """Depth fails along edges. Colour does not, and seen at the height beside the hole, it shows the edge."""
    if heightmap.color is None:
        return
    beside = cv2.dilate(np.nan_to_num(heightmap.heights), np.ones((7, 7), np.uint8))
    rows, columns = np.nonzero(~heightmap.seen)
    points = np.column_stack(
        [heightmap.area.centres(rows, columns), heightmap.area.min[2] + beside[rows, columns]]
    )
    colour = frame.require_color()
    pixels = frame.require_intrinsics().project(transform(np.linalg.inv(base_from_camera), points))
    u, v = np.clip(np.nan_to_num(pixels) + 0.5, 0, np.array(colour.shape[1::-1]) - 1).astype(int).T
    heightmap.color[rows, columns] = colour[v, u]


def survey(
    heightmap: Heightmap, on_objects: np.ndarray, cup_radius: float, most: int | None = CANDIDATES
) -> View:
    """Drop the cells that are far too steep, rough or full of holes, and thin the rest evenly to `most`."""
    cells = np.argwhere(on_objects)
    planes = fit_planes(heightmap.heights, cells, cup_radius)
    keep = (
        (planes[:, 4] >= _LEAST_SEEN)
        & (np.hypot(planes[:, 1], planes[:, 2]) < STEEPEST)
        & (planes[:, 3] < ROUGHEST)
    )
    cells, planes = cells[keep], planes[keep]
    keep = _evenly(cells, most or len(cells))
    return View(heightmap, cells[keep], planes[keep])


def survey_all(heightmap: Heightmap, inside: np.ndarray, most: int) -> View:
    """The theses' choice of cells: any that was seen, the table included."""
    cells = np.argwhere(inside & heightmap.seen)
    cells = cells[_evenly(cells, most)]
    heights = heightmap.heights[tuple(cells.T)]
    return View(heightmap, cells, np.pad(heights[:, None], ((0, 0), (0, 4))))


def _evenly(cells: Cells, most: int) -> np.ndarray:
    every = max(-(-len(cells) // max(most, 1)), 1)
    return np.flatnonzero((cells[:, 0] * round(every**0.5) + cells[:, 1]) % every == 0)[:most]


def fit_planes(heights: np.ndarray, cells: Cells, cup_radius: float) -> Planes:
    """The least-squares plane over a square inside the rim at each cell."""
    if not len(cells):
        return np.empty((0, 5), np.float32)
    half = max(round(0.7 * cup_radius / CELL), 2)
    low, high = np.maximum(cells.min(axis=0) - half, 0), cells.max(axis=0) + half + 1
    z = heights[low[0] : high[0], low[1] : high[1]].astype(float)
    seen = np.isfinite(z).astype(float)
    z = np.nan_to_num(z, copy=False)
    u, v = np.ogrid[: z.shape[0], : z.shape[1]]
    rows, columns = (cells - low).T

    def total(values: np.ndarray) -> np.ndarray:
        window = (2 * half + 1,) * 2
        return cv2.boxFilter(values, -1, window, normalize=False, borderType=cv2.BORDER_CONSTANT)[
            rows, columns
        ]

    count = np.maximum(total(seen), 1)
    su, sv = seen * u, seen * v
    mu, mv, mz = total(su) / count, total(sv) / count, total(z) / count
    uu, uv, vv = (
        total(su * u) / count - mu * mu,
        total(su * v) / count - mu * mv,
        total(sv * v) / count - mv * mv,
    )
    uz, vz, zz = (
        total(z * u) / count - mu * mz,
        total(z * v) / count - mv * mz,
        total(z * z) / count - mz * mz,
    )
    determinant = uu * vv - uv * uv + 1e-6
    along_u, along_v = (uz * vv - vz * uv) / determinant, (vz * uu - uz * uv) / determinant
    height = mz + along_u * (rows - mu) + along_v * (columns - mv)
    roughness = np.sqrt(np.maximum(zz - along_u * uz - along_v * vz, 0))
    planes = np.column_stack([height, along_u / CELL, along_v / CELL, roughness, count / (2 * half + 1) ** 2])
    return planes.astype(np.float32)
