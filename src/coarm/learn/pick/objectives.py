"""What a Q network is asked to predict: the outcomes of an attempt, or one of the thesis's rewards."""

import jax
import jax.numpy as jnp
import optax

from coarm.arm.arrays import Array
from coarm.learn.pick.heads import Heads
from coarm.tasks.pick.sight import Attempt


def outcome_loss(heads: Heads, attempt: Attempt) -> Array:
    """Each head learns from the attempts that tested it: only a sealed cup shows what a lift does."""
    cross_entropy = optax.sigmoid_binary_cross_entropy
    known = jax.tree.map(jnp.isfinite, attempt)
    sealed, lifted, collided, off_centre = map(jnp.nan_to_num, attempt)
    of_lift = known.lifted * cross_entropy(heads.value, lifted)
    of_lift += known.collided * cross_entropy(heads.clean, 1 - collided)
    of_centre = known.off_centre * optax.huber_loss(heads.off_centre, jnp.minimum(100 * off_centre, 4))
    return known.sealed * cross_entropy(heads.seals, sealed) + sealed * of_lift + 0.5 * of_centre


def reward(kind: str, attempt: Attempt) -> Array:
    """Liu's rewards. The distance is taken in mm, so `centre` pays 1 at the edge of its 15 mm.

    A real cell does not know the distance. There `bands` pays its most, as in the thesis, and `centre` 1.
    """
    millimetres = 1000 * jnp.nan_to_num(attempt.off_centre, nan=0.015 * (kind == "centre"), posinf=1.0)
    bands = jnp.select([millimetres <= edge for edge in (5, 10, 15)], [2000.0, 1000.0, 100.0], 1.0)
    pay: dict[str, Array] = {"centre": 15 / (millimetres + 1e-5), "binary": 1.0, "bands": bands}
    return attempt.lifted * pay[kind]
