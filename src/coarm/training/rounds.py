"""One round of one agent on a JAX task: act, and learn from it."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import PyTree

from coarm.arm.arrays import Array
from coarm.compiling import new_key
from coarm.learn.protocol import Act, Learner, LearnerState, ModelLearner
from coarm.tasks.protocol import GoalTask, Task
from coarm.training import hindsight
from coarm.training.rollout import Moves, World, aged, as_steps, assess, move, play, restart_finished


class Surroundings(NamedTuple):
    """All of an agent but its learner."""

    world: World
    recent: hindsight.Recent | None


def horizon(learner: Learner | ModelLearner) -> int:
    return learner.horizon if isinstance(learner, ModelLearner) else 1


def new_surroundings(task: Task, arms: int, steps_a_round: int, with_hindsight: bool) -> Surroundings:
    """Every arm is past its episode's end, by different amounts, so that their resets never line up."""
    state = jax.eval_shape(lambda: task.reset(new_key(0)))

    def blank(tree: PyTree, *rows: int) -> PyTree:
        return jax.tree.map(lambda leaf: np.zeros((*rows, *leaf.shape), leaf.dtype), tree)

    phases = np.arange(arms) * task.episode_steps // arms // steps_a_round * steps_a_round
    world = World(blank(state, arms), (task.episode_steps + phases).astype(np.int32))
    if not (with_hindsight and isinstance(task, GoalTask)):
        return Surroundings(world, None)
    moves = Moves(state, np.zeros(task.action_size, np.float32), state)
    return Surroundings(
        world, hindsight.Recent(blank(moves, arms, hindsight.MEMORY), np.zeros(arms, np.int32))
    )


def model_round(
    task: Task, learner: ModelLearner, state: LearnerState, around: Surroundings, key: Array
) -> tuple[LearnerState, Surroundings]:
    keys = jax.random.split(key, learner.horizon + 1)
    world = restart_finished(task, around.world, keys[0])

    def rollout(act: Act) -> tuple[Array, World]:
        last, moves = play(task, world.states, act, keys[1:])
        reward, verdict = assess(task, jax.tree.map(lambda leaf: leaf.reshape(-1, *leaf.shape[2:]), moves))
        reward, terminated = (part.reshape(learner.horizon, -1) for part in (reward, verdict.terminated))
        live = jnp.cumsum(terminated, axis=0) - terminated == 0
        ages = aged(task, world.ages, learner.horizon, terminated.max(axis=0))
        return jnp.where(live, reward, 0).mean(), World(last, ages)

    state, world = learner.update_through(state, rollout)
    return state, Surroundings(world, None)


def experience_round(
    task: Task, learner: Learner, copies: int, state: LearnerState, around: Surroundings, key: Array
) -> tuple[LearnerState, Surroundings]:
    reset_key, act_key, hindsight_key, update_key = jax.random.split(key, 4)
    world = restart_finished(task, around.world, reset_key)
    moves = stored = move(task, world.states, lambda seen, key: learner.act(state, seen, key), act_key)

    recent = around.recent
    if recent is not None and isinstance(task, GoalTask):
        recent = hindsight.remember(recent, moves, restarted=around.world.ages >= task.episode_steps)
        imagined = hindsight.relabelled(task, recent, hindsight_key, copies)
        stored = jax.tree.map(lambda *parts: jnp.concatenate(parts), moves, imagined)

    steps = as_steps(task, stored)
    ages = aged(task, world.ages, 1, steps.terminated[: len(world.ages)])
    return learner.update(state, steps, update_key), Surroundings(World(moves.after, ages), recent)
