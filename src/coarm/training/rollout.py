"""Playing a JAX task with many arms at once."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Int, PyTree

from coarm.arm.arrays import Array
from coarm.learn.protocol import Act, Steps
from coarm.tasks.protocol import Task, Verdict


class World(NamedTuple):
    states: PyTree  # one row an arm
    ages: Int[Array, "arms"]  # steps since each arm's reset


class Moves(NamedTuple):
    before: PyTree
    action: Array
    after: PyTree


def where_rows(condition: Array, chosen: PyTree, otherwise: PyTree) -> PyTree:
    return jax.tree.map(lambda a, b: jax.vmap(jnp.where)(condition, a, b), chosen, otherwise)


def restart_finished(task: Task, world: World, key: Array) -> World:
    fresh = jax.vmap(task.reset)(jax.random.split(key, len(world.ages)))
    finished = world.ages >= task.episode_steps
    return World(where_rows(finished, fresh, world.states), world.ages % task.episode_steps)


def move(task: Task, states: PyTree, act: Act, key: Array) -> Moves:
    action = act(jax.vmap(task.observe)(states), key)
    return Moves(states, action, jax.vmap(task.step)(states, action))


def play(task: Task, states: PyTree, act: Act, keys: Array) -> tuple[PyTree, Moves]:
    """One step for each key. Rewards are left for afterwards, when all steps can be done in one batch."""

    def step(states: PyTree, key: Array) -> tuple[PyTree, Moves]:
        moves = move(task, states, act, key)
        return moves.after, moves

    return jax.lax.scan(step, states, keys)


def assess(task: Task, moves: Moves) -> tuple[Array, Verdict]:
    """Each move's reward and verdict."""

    def one(action: Array, after: PyTree) -> tuple[Array, Verdict]:
        reward = jnp.asarray(sum(task.rewards(after, action).values()), float)
        return reward, jax.tree.map(jnp.asarray, task.judge(jax.lax.stop_gradient(after)))

    return jax.vmap(one)(moves.action, moves.after)


def as_steps(task: Task, moves: Moves) -> Steps:
    reward, verdict = assess(task, moves)
    both = jax.tree.map(lambda *ends: jnp.concatenate(ends), moves.before, moves.after)
    before, after = jnp.split(jax.vmap(task.observe)(both), 2)
    return Steps(before, moves.action, reward, after, verdict.terminated.astype(float))


def aged(task: Task, ages: Array, steps: int, terminated: Array) -> Array:
    return jnp.where(terminated > 0, task.episode_steps, ages + steps)


def trial(task: Task, policy: Callable[[Array], Array], key: Array, episodes: int) -> dict[str, Array]:
    """How a policy does on whole episodes of the training model."""

    def step(carry: tuple, _: None) -> tuple[tuple, None]:
        states, live, tally = carry
        moves = move(task, states, lambda observations, _: policy(observations), key)
        gained, verdict = assess(task, moves)
        held, failed, reward, _ = tally
        now = (
            jnp.where(verdict.at_goal, held + 1, 0),
            failed | verdict.failed,
            reward + gained,
            verdict.error,
        )
        return (moves.after, live & ~verdict.terminated, where_rows(live, now, tally)), None

    zeros, live = jnp.zeros(episodes), jnp.ones(episodes, bool)
    start = (jax.vmap(task.reset)(jax.random.split(key, episodes)), live, (zeros, ~live, zeros, zeros))
    held, failed, reward, error = jax.lax.scan(step, start, length=task.episode_steps)[0][2]
    return {"success": (held >= task.hold_steps) & ~failed, "return": reward, "error": error}
