"""A small Q network over the readings along spokes, which suits any reward.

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
from coarm.learn.pick.readings import NEAR, RINGS, SPOKES, channels, colour_use, read, ring_radii, squash
from coarm.tasks.pick.sight import Sight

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
        spokes = jax.nn.relu(self.across(jnp.concatenate([spokes, jnp.roll(spokes, SPOKES // 2, 1)], -1)))
        return self.pooled(jnp.concatenate([spokes.mean(axis=1), spokes.max(axis=1), context], axis=-1))


def new_branch(random: np.random.Generator, width: int, inputs: int, context: int, outputs: int) -> Branch:
    return Branch(
        new_network(random, (inputs, width), last_scale=1),
        new_network(random, (2 * width, width), last_scale=1),
        new_network(random, (2 * width + context, 2 * width, outputs)),
    )


@jax.tree_util.register_static
@dataclass(frozen=True)
class SpokeNetwork:
    """One branch judges the seal from the rings near the rim alone, and one the lift from all of them."""

    cup_radius: float = 0.012
    width: int = 16
    cells_at_once: int = 256

    @property
    def reach(self) -> int:
        return int(ring_radii(self.cup_radius)[-1]) + 1

    def init(self, seed: int) -> dict[str, Branch]:
        random = np.random.default_rng(seed)
        return {
            "seal": new_branch(random, self.width, _CHANNELS * NEAR + 1, _SHAPE_CONTEXT, 1),
            "lift": new_branch(random, self.width, _CHANNELS * RINGS + 1, _PLACE_CONTEXT, 3),
        }

    def apply(self, weights: dict[str, Branch], sight: Sight, key: Array | None = None) -> Heads:
        turn, gain, in_colour = colour_use(key)
        readings = read(sight, self.cup_radius, turn)
        along = channels(readings, gain)

        def spokes(rings: int) -> Array:
            return jnp.concatenate([*(each[..., :rings] for each in along), 2 * readings.rise[..., None]], -1)

        height, tilt = sight.planes[:, 0], jnp.linalg.norm(sight.planes[:, 1:3], axis=-1)
        waviness = 2 * squash(_spread(readings.above[..., 1:5]) / 0.001) - 1.5
        roughness, holes = 1000 * sight.planes[:, 3], 10 * (1 - sight.planes[:, 4])
        shape = jnp.column_stack([2 * tilt, 20 * jax.nn.relu(tilt - 0.5), roughness, holes, waviness])
        colour = in_colour * (readings.colour - 128) / 512
        place = jnp.column_stack([10 * height, 20 * readings.below_top, 2 * tilt, colour])
        return Heads(*weights["seal"](spokes(NEAR), shape).T, *weights["lift"](spokes(RINGS), place).T)


def _spread(above: Float[Array, "cells spokes rings"]) -> Float[Array, "cells rings"]:
    seen = jnp.isfinite(above)
    above, count = jnp.where(seen, above, 0), seen.sum(axis=1) + 1e-3
    return jnp.sqrt(jax.nn.relu((above**2).sum(axis=1) / count - (above.sum(axis=1) / count) ** 2))
