"""A view as arrays of fixed shape, and an attempt's result: all that a learner is told."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int, UInt8

from coarm.arm.arrays import Array
from coarm.tasks.pick.view import View


class Sight(NamedTuple):
    heights: Float[Array, "rows columns"]  # NaN where unseen
    colours: UInt8[Array, "rows columns 3"]
    cells: Int[Array, "cells 2"]
    planes: Float[Array, "cells 5"]
    top: Float[Array, ""]  # the highest of all the view's cells


class Attempt(NamedTuple):
    """NaN is not known. A real cell has the first two, from its gripper. A touch lifts nothing."""

    sealed: float
    lifted: float
    collided: float
    off_centre: float


def sight_of(view: View, chosen: Int[np.ndarray, " cells"]) -> Sight:
    top = np.asarray(view.planes[:, 0].max(), np.float32)
    return Sight(
        view.heightmap.heights, view.colours, view.cells[chosen].astype(np.int32), view.planes[chosen], top
    )


def cropped(sight: Sight, reach: int) -> Sight:
    """Only what lies within `reach` cells of the first cell."""
    rows, columns = (
        np.clip(middle + np.arange(-reach, reach + 1), 0, size - 1)
        for middle, size in zip(sight.cells[0], sight.heights.shape, strict=True)
    )
    heights, colours = (array[np.ix_(rows, columns)] for array in (sight.heights, sight.colours))
    return Sight(heights, colours, np.full((1, 2), reach, np.int32), sight.planes[:1], sight.top)
