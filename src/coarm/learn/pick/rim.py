"""The default Q network: the spoke network's layers, told what geometry can work out for them."""

from dataclasses import dataclass, field

import jax
import jax.numpy as jnp
import numpy as np

from coarm.arm.arrays import Array
from coarm.learn.pick.heads import Heads
from coarm.learn.pick.readings import (
    NEAR,
    RINGS,
    Readings,
    channels,
    colour_use,
    read_finely,
    ring_radii,
    squash,
)
from coarm.learn.pick.shape import face_ends, further_slope, lopsidedness, on_face, rim_shape
from coarm.learn.pick.spokes import Branch, new_branch
from coarm.tasks.pick.sight import Sight

_FAR = 3  # the first ring outside the cup
_RIM_CONTEXT, _FACE_CONTEXT = 33, 8


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class RimNetwork:
    """The cup's radius is data, so that a cup of another size needs no new compiling."""

    cup_radius: float = 0.012
    width: int = field(default=16, metadata={"static": True})
    cells_at_once: int = field(default=256, metadata={"static": True})

    @property
    def reach(self) -> int:
        return int(ring_radii(self.cup_radius)[-1]) + 2

    def init(self, seed: int) -> dict[str, Branch]:
        random = np.random.default_rng(seed)
        return {
            "seal": new_branch(random, self.width, 4 * NEAR + 1, _RIM_CONTEXT, 1),
            "lift": new_branch(random, self.width, 4 * (RINGS - _FAR) + 4, _FACE_CONTEXT, 3),
        }

    def apply(self, weights: dict[str, Branch], sight: Sight, key: Array | None = None) -> Heads:
        return judge(weights, read_finely(sight, self.cup_radius), key)


def judge(weights: dict[str, Branch], readings: Readings, key: Array | None = None) -> Heads:
    _, gain, in_colour = colour_use(key)
    along, rise, above = channels(readings, gain), 2 * readings.rise[..., None], 1000 * readings.above
    height, roughness, seen = (readings.planes[:, column] for column in (0, 3, 4))
    slope, face = readings.planes[:, 1:3], on_face(above, gain * readings.contrast)
    further = further_slope(above, face)
    tilt, face_tilt, misfit = (jnp.linalg.norm(each, axis=-1) for each in (slope, slope + further, further))

    steep = [
        2 * tilt,
        20 * jax.nn.relu(tilt - 0.5),
        20 * jax.nn.relu(face_tilt - 0.52),
        2 * squash(15 * misfit) - 1,
    ]
    looks = [1000 * roughness, 10 * (1 - seen), in_colour * (readings.colour - 128) / 256]
    seals = weights["seal"](
        jnp.concatenate([*(each[..., :NEAR] for each in along), rise], axis=-1),
        jnp.column_stack([*steep, *looks, *rim_shape(above)]),
    )
    length, step, step_up = face_ends(above, face)
    extent = [lopsidedness(length), length.min(1) - 1.5, length.mean(1) - 2.5]
    ends = jnp.stack([length - 2.5, step, step_up], axis=-1)
    lifts = weights["lift"](
        jnp.concatenate([*(each[..., _FAR:] for each in along), rise, ends], axis=-1),
        jnp.column_stack(
            [10 * height, 20 * readings.below_top, 2 * tilt, *extent, step_up.max(1), 3 * step_up.mean(1)]
        ),
    )
    return Heads(*seals.T, *lifts.T)
