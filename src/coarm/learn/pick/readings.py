"""The maps, read along spokes around a cell as seen from the surface there. Nothing here is learned."""

import itertools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from coarm.arm.arrays import Array
from coarm.tasks.pick.sight import Sight
from coarm.tasks.pick.view import CELL

SPOKES = 16
NEAR = 6  # rings, of which the first two lie inside the cup
_OF_THE_RIM = np.array([0.35, 0.7, *[1] * 8])
_PAST_THE_RIM = np.array([0, 0, -1, 1, 3, 6, 11, 17, 25, 34]) / 1000
RINGS = len(_OF_THE_RIM)
_STRONG = 40  # a contrast, summed over red, green and blue


class Readings(NamedTuple):
    above: Float[Array, "cells spokes rings"]  # metres over the cell's plane; NaN where unseen
    contrast: Float[Array, "cells spokes rings"]  # with the cell's own colour
    rise: Float[Array, "cells spokes"]  # of that plane
    colour: Float[Array, "cells 3"]
    planes: Float[Array, "cells 5"]
    below_top: Float[Array, " cells"]


def ring_radii(cup_radius: Array | float) -> Float[Array, " rings"]:
    """In cells: close together around the rim, then out to the neighbours."""
    return (cup_radius * _OF_THE_RIM + _PAST_THE_RIM).astype(np.float32) / CELL


def read(sight: Sight, cup_radius: Array | float, turn: Array | float = 0.0) -> Readings:
    """From the nearest cells. `turn` is a share of the angle between two spokes."""
    rise, down, right = _spokes(sight, cup_radius, turn)
    return _readings(sight, rise, *_at(sight, jnp.round(down), jnp.round(right)))


def read_finely(sight: Sight, cup_radius: Array | float) -> Readings:
    """Between the cells, which tells where an edge lies to a fraction of one."""
    rise, down, right = _spokes(sight, cup_radius, 0.0)
    heights = seen = contrasts = jnp.zeros_like(down)
    for lower, further in itertools.product((0, 1), repeat=2):
        row, column = jnp.floor(down) + lower, jnp.floor(right) + further
        share = (1 - jnp.abs(down - row)) * (1 - jnp.abs(right - column))
        above, contrast = _at(sight, row, column)
        heights += share * jnp.where(jnp.isfinite(above), above, 0)
        seen += share * jnp.isfinite(above)
        # Any strong contrast is the same edge, whatever the colour beyond it.
        contrasts += share * contrast / (contrast + _STRONG)
    above = jnp.where(seen > 0.4, heights / (seen + 1e-9), jnp.nan)
    return _readings(sight, rise, above, _STRONG * contrasts / (1 - contrasts))


def channels(readings: Readings, contrast_gain: Array | float) -> list[Float[Array, "cells spokes rings"]]:
    """Height, finely and coarsely; holes; and contrast. Each is of the order of 1."""
    seen = jnp.isfinite(readings.above)
    above = jnp.where(seen, readings.above, 0)
    contrast = readings.contrast * (contrast_gain / 60)
    return [squash(above / 0.002), squash(above / 0.02), 1.0 - seen, 0.5 * squash(contrast)]


def colour_use(key: Array | None) -> tuple[Array | float, Array | float, Array | bool]:
    """A turn of the spokes, a gain of contrast, and whether there is colour: some cameras have none."""
    turn, tint, grey = (0.0, 0.5, 1.0) if key is None else jax.random.uniform(key, (3,))
    return turn, (grey > 0.1) * (0.5 + tint), grey > 0.1


def squash(values: Array) -> Array:
    return 2 * values / (1 + jnp.abs(values))


def _spokes(sight: Sight, cup_radius: Array | float, turn: Array | float) -> tuple[Array, Array, Array]:
    """Each spoke's slope, and how many cells down and right its rings lie."""
    angles = 2 * jnp.pi * (jnp.arange(SPOKES) + turn) / SPOKES
    down, right = jnp.cos(angles), jnp.sin(angles)
    rise = sight.planes[:, 1:2] * down + sight.planes[:, 2:3] * right
    # On a slope the rim is an ellipse from above.
    lengths = ring_radii(cup_radius) * jax.lax.rsqrt(1 + rise**2)[..., None]
    return rise, lengths * down[:, None], lengths * right[:, None]


def _at(sight: Sight, down: Array, right: Array) -> tuple[Array, Array]:
    """Height over the plane, and contrast, so many whole cells away."""
    rows, columns = sight.heights.shape
    row = jnp.clip(sight.cells[:, 0, None, None] + down.astype(int), 0, rows - 1)
    at = row * columns + jnp.clip(sight.cells[:, 1, None, None] + right.astype(int), 0, columns - 1)
    height, slope_down, slope_right = (sight.planes[:, column, None, None] for column in range(3))
    above = jnp.ravel(sight.heights)[at] - height - CELL * (slope_down * down + slope_right * right)
    return above, jnp.abs(jnp.reshape(sight.colours, (-1, 3))[at] - _own(sight)[:, None, None]).sum(axis=-1)


def _own(sight: Sight) -> Array:
    return sight.colours[sight.cells[:, 0], sight.cells[:, 1]].astype(float)


def _readings(sight: Sight, rise: Array, above: Array, contrast: Array) -> Readings:
    return Readings(above, contrast, rise, _own(sight), sight.planes, sight.top - sight.planes[:, 0])
