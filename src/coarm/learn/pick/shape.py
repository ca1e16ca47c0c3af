"""What geometry can tell of a face from the readings along spokes. Lengths are in mm unless stated.

A rim leaks where its height varies by more than the rubber gives, and the noise of one reading is as large
as that. Sums around each ring average the noise away, and their sizes do not depend on direction.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from coarm.arm.arrays import Array
from coarm.learn.pick.readings import SPOKES, ring_radii, squash

Rings = Float[Array, "cells spokes rings"]

_ANGLES = 2 * np.pi * np.arange(SPOKES) / SPOKES
# Once around is a tilt, twice a saddle or a trough, and three times a corner.
_WAVES = np.array([wave(times * _ANGLES) for wave in (np.cos, np.sin) for times in (1, 2, 3)], np.float32).T
_DIRECTIONS = _WAVES[:, ::3]
_AT_THE_RIM = 5  # rings
_RADII = 2 * ring_radii(0.012)  # of the usual cup, which will do for weighing any cup's rings
_APART = np.diff(_RADII, prepend=0)


def rim_shape(above: Rings) -> list[Array]:
    """Of each ring near the rim: its mean, spread and waves. Then the saddle that fits several rings."""
    above = above[..., :_AT_THE_RIM]
    seen = jnp.isfinite(above)
    above, count = jnp.clip(jnp.where(seen, above, 0), -4, 4), seen.sum(axis=1) + 1e-3
    mean = above.sum(axis=1) / count
    uneven = seen * (above - mean[:, None])
    spread = jnp.sqrt((uneven**2).sum(axis=1) / count)
    waves = (uneven.swapaxes(1, 2).reshape(-1, SPOKES) @ _WAVES).reshape(*mean.shape, 2, 3)
    waves *= 2 / count[..., None, None]
    # A saddle's height grows with the square of the radius.
    growth = (_RADII[:_AT_THE_RIM, None] / 12) ** 2
    saddles = (growth * waves[..., 1]).cumsum(axis=1) / (growth**2).cumsum(axis=0)
    return [
        squash(mean[:, 1:]),
        2 * squash(spread[:, 1:]) - 1.5,
        2 * squash(1.5 * jnp.linalg.norm(waves[:, 1:], axis=2).reshape(len(above), -1)) - 1,
        3 * squash(1.5 * jnp.linalg.norm(saddles[:, 1:], axis=-1)) - 2,
    ]


def on_face(above: Rings, contrast: Rings) -> Rings:
    """From 1 to 0 along each spoke, as it passes a step in height or in colour."""
    jump = jnp.abs(jnp.diff(jnp.nan_to_num(above), axis=-1, prepend=0))
    breaks = jnp.maximum(2 * (jump - 2.5 - 0.12 * _APART), (contrast - 60) / 8)  # as logits
    return jnp.exp(jnp.cumsum(jax.nn.log_sigmoid(-breaks), axis=-1))


def face_ends(above: Rings, face: Rings) -> tuple[Array, Array, Array]:
    """Along each spoke: how far the face goes, in cm; the step where it ends; and that step if it is up."""
    above, ends_here = jnp.nan_to_num(above), -jnp.diff(face, axis=-1, prepend=1)
    beyond = jnp.concatenate([above[..., 1:], above[..., -1:]], axis=-1)
    step, step_up = squash(beyond / 10), squash(jax.nn.relu(jnp.maximum(above, beyond)) / 10)
    return (face * _APART).sum(-1) / 10, (ends_here * step).sum(-1), (ends_here * step_up).sum(-1)


def lopsidedness(values: Float[Array, "cells spokes"]) -> Float[Array, " cells"]:
    return jnp.linalg.norm(values @ _DIRECTIONS, axis=-1) * 2 / SPOKES


def further_slope(above: Rings, face: Rings) -> Float[Array, "cells 2"]:
    """What the least-squares plane of the whole face adds to the slope at the cell, by row and by column."""
    weights = face * jnp.isfinite(above) + 1e-4
    weights /= weights.sum(axis=(1, 2), keepdims=True)

    def mean(values: Array) -> Array:
        return (weights * values).sum(axis=(1, 2), keepdims=True)

    u, v, z = (each - mean(each) for each in (*(_DIRECTIONS.T[..., None] * _RADII), jnp.nan_to_num(above)))
    uu, uv, vv, uz, vz = mean(u * u) + 5, mean(u * v), mean(v * v) + 5, mean(u * z), mean(v * z)
    return (jnp.concatenate([uz * vv - vz * uv, vz * uu - uz * uv], axis=1) / (uu * vv - uv * uv))[..., 0]
