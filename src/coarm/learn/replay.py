"""A ring buffer of steps, packed into one array so that a batch is one gather."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float, Int

from coarm.arm.arrays import Array
from coarm.learn.protocol import Spaces, Steps


class Replay(NamedTuple):
    rows: Float[Array, "capacity width"]
    added: Int[Array, ""]


def new_replay(capacity: int, spaces: Spaces) -> Replay:
    width = 2 * spaces.observation_size + spaces.action_size + 2
    return Replay(np.zeros((capacity, width), np.float32), np.int32(0))


def add(replay: Replay, steps: Steps) -> Replay:
    packed = jnp.column_stack(steps)
    places = (replay.added + jnp.arange(len(packed))) % len(replay.rows)
    return Replay(replay.rows.at[places].set(packed), replay.added + len(packed))


def sample(replay: Replay, key: Array, shape: tuple[int, ...], like: Steps) -> Steps:
    rows = replay.rows[
        jax.random.bits(key, shape) % jnp.minimum(replay.added, len(replay.rows)).astype("uint32")
    ]
    observed, acted = like.observation.shape[-1], like.action.shape[-1]
    observation, action, rest = jnp.split(rows, [observed, observed + acted], axis=-1)
    return Steps(observation, action, rest[..., 0], rest[..., 1:-1], rest[..., -1])
