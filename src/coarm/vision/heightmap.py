"""An RGB-D frame seen from straight above, on a grid of square cells."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from coarm.errors import InputError, require_range
from coarm.vision.frame import Frame
from coarm.vision.intrinsics import pixel_rays
from coarm.vision.poses import format_point

MAX_CELLS = 16_000_000
BELOW_TABLE = 0.05
"""Readings down to this far under the table still count, so that noise does not bias its height."""
SAME_SURFACE = 0.006
"""Readings within this of each other are noise on one surface: four times a depth camera's."""
_BAND = 32_768  # Pixels at a time, so that the work stays in the processor's cache at any resolution.


@dataclass(frozen=True)
class Area:
    """The box that a heightmap covers. `min[2]` is the table, and anything above `max[2]` is left out."""

    min: tuple[float, float, float]
    max: tuple[float, float, float]
    cell: float = 0.002

    def __post_init__(self) -> None:
        require_range("the heightmap's cell size", self.cell, 0.0002, 0.05)
        sides = np.subtract(self.max, self.min)
        if not (np.isfinite(sides).all() and (sides >= self.cell).all()):
            raise InputError(f"the area {self} is empty: each of max must be above its min.")
        if self.shape[0] * self.shape[1] > MAX_CELLS or max(self.shape) > 32_000:
            raise InputError(
                f"the area {self} has over {MAX_CELLS:,} cells of {self.cell} m. Is it in metres?"
            )

    def __str__(self) -> str:
        return f"from {format_point(self.min)} to {format_point(self.max)}"

    @property
    def shape(self) -> tuple[int, int]:
        """Rows run along y and columns along x, both from `min`."""
        return round((self.max[1] - self.min[1]) / self.cell), round((self.max[0] - self.min[0]) / self.cell)

    def centres(self, rows: ArrayLike, columns: ArrayLike) -> np.ndarray:
        """(..., 2): x and y of the middles of these cells."""
        return (np.stack([columns, rows], axis=-1) + 0.5) * self.cell + self.min[:2]

    def contains(self, points: np.ndarray) -> np.ndarray:
        low = np.subtract(self.min, (0, 0, BELOW_TABLE))
        return np.logical_and.reduce((points >= low) & (points < self.max), axis=-1)


@dataclass(frozen=True, eq=False)
class Heightmap:
    heights: np.ndarray
    """(rows, columns) float32: metres above the table, NaN where the camera saw nothing."""
    color: np.ndarray | None
    """(rows, columns, 3) uint8 RGB, black where unseen."""
    area: Area

    @property
    def seen(self) -> np.ndarray:
        return np.isfinite(self.heights)

    def positions(self, rows: ArrayLike, columns: ArrayLike) -> np.ndarray:
        """(..., 3): the surface at these cells, in the area's frame."""
        z = self.heights[np.asarray(rows), np.asarray(columns)] + self.area.min[2]
        return np.concatenate([self.area.centres(rows, columns), np.asarray(z)[..., None]], axis=-1)


def make_heightmap(
    frame: Frame, base_from_camera: np.ndarray, area: Area, *, smooth: bool = True
) -> Heightmap:
    """The top surface in each cell. `smooth` averages the sensor's noise away, but not across steps."""
    grid_from_camera = np.diag([1 / area.cell, 1 / area.cell, 1]) @ base_from_camera[:3]
    grid_from_camera[:, 3] -= np.divide(area.min, (area.cell, area.cell, 1))
    heights = _top_surface(frame, grid_from_camera.astype(np.float32), area)
    if smooth:
        heights = _smoothed(heights)
    heights, pixels = _fill_between_pixels(heights, frame, np.vstack([grid_from_camera, [0, 0, 0, 1]]), area)
    color = None if frame.color is None else cv2.remap(frame.color, pixels, None, cv2.INTER_LINEAR)
    return Heightmap(heights, color, area)


def _top_surface(frame: Frame, grid_from_camera: np.ndarray, area: Area) -> np.ndarray:
    rays, depth = pixel_rays(frame.require_intrinsics()).reshape(-1, 3), frame.require_depth().ravel()
    rows, columns = area.shape
    top = np.full(rows * columns, -np.inf, np.float32)
    bands = []
    for start in range(0, len(depth), _BAND):
        points = grid_from_camera[:, :3] @ rays[start : start + _BAND].T
        points *= depth[start : start + _BAND]
        points += grid_from_camera[:, 3:]
        x, y, z = points
        inside = (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
        inside &= (z >= -BELOW_TABLE) & (z < area.max[2] - area.min[2])
        cells, z = y[inside].astype(np.intp) * columns + x[inside].astype(np.intp), z[inside]
        np.maximum.at(top, cells, z)
        bands.append((cells, z))
    # The highest reading alone would be biased upwards by the noise.
    total, count = np.zeros_like(top), np.zeros_like(top)
    for cells, z in bands:
        on_top = (z > top[cells] - np.float32(SAME_SURFACE)).astype(np.float32)
        np.add.at(total, cells, z * on_top)
        np.add.at(count, cells, on_top)
    with np.errstate(invalid="ignore"):
        return (total / count).reshape(rows, columns)


def _smoothed(heights: np.ndarray) -> np.ndarray:
    # NaN would spread through the filter. A level far below the table gets no weight in it.
    unseen = np.isnan(heights)
    result = cv2.bilateralFilter(np.where(unseen, np.float32(-0.2), heights), 7, 0.8 * SAME_SURFACE, 9)
    result[unseen] = np.nan
    return result


def _fill_between_pixels(
    heights: np.ndarray, frame: Frame, grid_from_camera: np.ndarray, area: Area
) -> tuple[np.ndarray, np.ndarray]:
    """Heights, and each cell's place in the picture.

    Where pixels lie farther apart than cells, some cells get no reading although they are in plain view.
    Such a cell takes its neighbours' height, but only if the depth picture shows a surface just there.
    """
    lens, depth = frame.require_intrinsics(), frame.require_depth()
    seen = np.isfinite(heights)
    pixel_in_cells = abs(grid_from_camera[2, 3]) / lens.fx / area.cell
    window = (2 * int(np.clip(np.ceil(pixel_in_cells), 1, 15)) + 1,) * 2
    count = cv2.boxFilter(seen.astype(np.float32), -1, window, normalize=False)
    total = cv2.boxFilter(np.where(seen, heights, np.float32(0)), -1, window, normalize=False)
    guess = np.where(seen, heights, total / np.where(count > 0.5, count, np.float32("nan")))

    x, y = (np.arange(cells, dtype=np.float32) + 0.5 for cells in heights.shape[::-1])
    camera_from_grid = np.linalg.inv(grid_from_camera).astype(np.float32)[:3]
    points = np.stack([a * x + (b * y + d)[:, None] + c * guess for a, b, c, d in camera_from_grid])
    pixels = np.nan_to_num(lens.project(np.moveaxis(points, 0, -1)), copy=False, nan=-9, posinf=-9, neginf=-9)
    measured = cv2.remap(depth, pixels, None, cv2.INTER_NEAREST)
    seen |= np.abs(measured - points[2]) < SAME_SURFACE / 2
    pixels[~seen] = -9
    return np.where(seen, guess, np.float32("nan")), pixels
