"""Hindsight relabelling: an earlier move is stored again, as if where the arm is now had been its goal."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Bool, Int

from coarm.arm.arrays import Array
from coarm.tasks.protocol import GoalTask
from coarm.training.rollout import Moves

MEMORY = 16  # steps


class Recent(NamedTuple):
    moves: Moves  # a ring for each arm
    count: Int[Array, "arms"]  # moves made in the present episode


def remember(recent: Recent, moves: Moves, restarted: Bool[Array, "arms"]) -> Recent:
    count = jnp.where(restarted, 0, recent.count)
    newest = jnp.arange(MEMORY) == count[:, None] % MEMORY
    put = jax.vmap(jax.vmap(jnp.where, (0, None, 0)))
    return Recent(jax.tree.map(lambda new, ring: put(newest, new, ring), moves, recent.moves), count + 1)


def relabelled(task: GoalTask, recent: Recent, key: Array, copies: int) -> Moves:
    """`copies` moves for each arm, from its present episode."""
    arms = jnp.repeat(jnp.arange(len(recent.count)), copies)
    count = recent.count[arms]
    slots = jax.random.bits(key, arms.shape) % jnp.minimum(count, MEMORY).astype("uint32")
    earlier = jax.tree.map(lambda ring: ring[arms, slots], recent.moves)
    now = jax.tree.map(lambda ring: ring[arms, (count - 1) % MEMORY], recent.moves.after)
    relabel = jax.vmap(task.relabel)
    return Moves(relabel(earlier.before, now), earlier.action, relabel(earlier.after, now))
