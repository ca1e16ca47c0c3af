"""The default Q network. It reads the maps along spokes around a cell, as seen from the surface there.

Every spoke passes through the same layers and the results are pooled, so a turned or mirrored scene gives
the same answer. With that built in, a few thousand weights learn from a few dozen attempts.
"""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from coarm.arm.arrays import Array
from coarm.learn.networks import Network, new_network
from coarm.learn.pick.heads import Heads
from coarm.tasks.pick.sight import Sight
from coarm.tasks.pick.view import CELL

_SPOKES = 16
_PAST_THE_RIM = np.array([-1, 1, 3, 6, 11, 17, 25, 34]) / 1000
_NEAR = 6  # rings, of which the first two lie inside the cup
_CHANNELS = 4
_SHAPE_CONTEXT, _PLACE_CONTEXT = 8, 6


class Branch(NamedTuple):
    along: Network
    across: Network
    pooled: Network

    def __call__(
        self, spokes: Float[Array, "cells spokes inputs"], context: Array
    ) -> Float[Array, "cells outputs"]:
        spokes = jax.nn.relu(self.along(spokes))
        # A spoke and its opposite together show curvature, and how far off centre the cell is.
        spokes = jax.nn.relu(self.across(jnp.concatenate([spokes, jnp.roll(spokes, _SPOKES // 2, 1)], -1)))
        return self.pooled(jnp.concatenate([spokes.mean(axis=1), spokes.max(axis=1), context], axis=-1))


@dataclass(frozen=True)
class SpokeNetwork:
    """One branch judges the seal from the rings near the rim alone, and one the lift from all of them."""

    cup_radius: float = 0.012
    width: int = 16
    cells_at_once: int = 256

    @property
    def radii(self) -> np.ndarray:
        """In cells: close together around the rim, then out to the neighbours."""
        rim = self.cup_radius
        return np.array([0.35 * rim, 0.7 * rim, *(rim + _PAST_THE_RIM)], np.float32) / CELL

    @property
    def reach(self) -> int:
        return int(self.radii[-1]) + 1

    def init(self, seed: int) -> dict[str, Branch]:
        random, width = np.random.default_rng(seed), self.width

        def branch(rings: int, context: int, outputs: int) -> Branch:
            return Branch(
                new_network(random, (_CHANNELS * rings + 1, width), last_scale=1),
                new_network(random, (2 * width, width), last_scale=1),
                new_network(random, (2 * width + context, 2 * width, outputs)),
            )

        return {"seal": branch(_NEAR, _SHAPE_CONTEXT, 1), "lift": branch(len(self.radii), _PLACE_CONTEXT, 3)}

    def apply(self, weights: dict[str, Branch], sight: Sight, key: Array | None = None) -> Heads:
        turn, tint, grey = (0.0, 0.5, 1.0) if key is None else jax.random.uniform(key, (3,))
        above, contrast, rise, colour = self._read(sight, turn)
        seen = jnp.isfinite(above)
        above = jnp.where(seen, above, 0)
        in_colour = grey > 0.1  # some cameras have none
        contrast *= in_colour * (0.5 + tint) / 60
        readings = [_squash(above / 0.002), _squash(above / 0.02), 1.0 - seen, 0.5 * _squash(contrast)]

        def spokes(rings: int) -> Array:
            return jnp.concatenate([*(each[..., :rings] for each in readings), 2 * rise[..., None]], axis=-1)

        height, tilt = sight.planes[:, 0], jnp.linalg.norm(sight.planes[:, 1:3], axis=-1)
        waviness = 2 * _squash(_spread(above[..., 1:5], seen[..., 1:5]) / 0.001) - 1.5
        roughness, holes = 1000 * sight.planes[:, 3], 10 * (1 - sight.planes[:, 4])
        shape = jnp.column_stack([2 * tilt, 20 * jax.nn.relu(tilt - 0.5), roughness, holes, waviness])
        place = jnp.column_stack(
            [10 * height, 20 * (sight.top - height), 2 * tilt, in_colour * (colour - 128) / 512]
        )
        return Heads(
            *weights["seal"](spokes(_NEAR), shape).T, *weights["lift"](spokes(len(self.radii)), place).T
        )

    def _read(self, sight: Sight, turn: Array | float) -> tuple[Array, Array, Array, Array]:
        """Along each spoke: height over the plane, difference in colour, and slope. Then own colour."""
        angles = 2 * jnp.pi * (jnp.arange(_SPOKES) + turn) / _SPOKES
        directions = jnp.stack([jnp.cos(angles), jnp.sin(angles)])
        height, slope_down, slope_right = (sight.planes[:, column, None, None] for column in range(3))
        rise = slope_down[..., 0] * directions[0] + slope_right[..., 0] * directions[1]
        # On a slope the rim is an ellipse from above.
        lengths = self.radii * jax.lax.rsqrt(1 + rise**2)[..., None]
        down, right = (jnp.round(lengths * direction[:, None]) for direction in directions)
        rows, columns = sight.heights.shape
        row = jnp.clip(sight.cells[:, 0, None, None] + down.astype(int), 0, rows - 1)
        at = row * columns + jnp.clip(sight.cells[:, 1, None, None] + right.astype(int), 0, columns - 1)

        above = jnp.ravel(sight.heights)[at] - height - CELL * (slope_down * down + slope_right * right)
        own = sight.colours[sight.cells[:, 0], sight.cells[:, 1]].astype(float)
        contrast = jnp.abs(jnp.reshape(sight.colours, (-1, 3))[at] - own[:, None, None]).sum(axis=-1)
        return above, contrast, rise, own


def _spread(above: Float[Array, "cells spokes rings"], seen: Array) -> Float[Array, "cells rings"]:
    count = seen.sum(axis=1) + 1e-3
    return jnp.sqrt(jax.nn.relu((above**2).sum(axis=1) / count - (above.sum(axis=1) / count) ** 2))


def _squash(values: Array) -> Array:
    return 2 * values / (1 + jnp.abs(values))
