"""The ways to run a thesis preset's policy: on its own model, or on arms in MuJoCo."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import jax
import numpy as np
from jaxtyping import Bool, Float

from coarm.arm.arrays import Array
from coarm.arm.inverse import inverse, tool_down
from coarm.cell.cell import Cell
from coarm.compiling import jit
from coarm.errors import InputError
from coarm.physics.arms import JOINT_NOISE, Arms, Mismatch
from coarm.physics.model import TIMESTEP
from coarm.tasks.theses.arm import ThesisState, ThesisTask

Loop = Literal["twin", "closed", "model", "inverse"]
Policy = Callable[[Array], Array]

_BENT = np.radians([0, -90, 90, -90, -90, 0])  # of the eight solutions, the one with the elbow up


class Paths(NamedTuple):
    """One column for the start, and one after each step."""

    goals: Float[Array, "episodes 3"]
    commanded: Float[Array, "episodes steps 6"]
    modelled: Float[Array, "episodes steps 3"]  # the tool at those commands, on the arm of training
    tool: Float[Array, "episodes steps 3"]
    touching: Bool[Array, "episodes steps"]


def play(
    loop: Loop,
    task: ThesisTask,
    policy: Policy,
    trained: Cell,
    present: Cell,
    goals: Float[Array, "episodes 3"],
    random: np.random.Generator,
) -> Paths:
    """`task` is built on the present cell for the closed loop, and on that of training for the others."""
    count, touching = len(goals), None
    if loop == "inverse":
        commanded = _straight_to(task, present, goals)
    elif loop != "closed":
        commanded, touching = map(np.asarray, _on_the_model(task, policy, goals))
    if loop == "model":
        tool = trained.kinematics.tool_position(commanded)
        return Paths(goals, commanded, tool, tool, touching)

    starts = np.tile(task.home, (count, 1))
    arms, states = Arms(present, starts, Mismatch.draw(random, count)), _started(task, goals)
    shares = np.linspace(0, 1, round(task.PERIOD / TIMESTEP) + 1)[1:, None]
    rows = [(starts, present.kinematics.tool_position(starts), np.zeros(count, bool))]
    for step in range(1, task.episode_steps + 1):
        if loop == "closed":
            states = _decided(task, policy, states, arms.joints + random.normal(0, JOINT_NOISE, (count, 6)))
        last, target = (
            rows[-1][0],
            np.asarray(states.commands)[:, -1] if loop == "closed" else commanded[:, step],
        )
        motion = arms.follow(last[:, None] + shares * (target - last)[:, None])
        rows.append((target, motion.tool_position[:, -1].copy(), motion.touching.any(axis=1)))
    commanded, tool, touching = (np.stack(part, axis=1) for part in zip(*rows, strict=True))
    return Paths(goals, commanded, trained.kinematics.tool_position(commanded), tool, touching)


@jit
def _started(task: ThesisTask, goals: Array) -> ThesisState:
    return jax.vmap(task.started)(goals)


@jit
def _on_the_model(task: ThesisTask, policy: Policy, goals: Array) -> tuple[Array, Array]:
    def step(states: ThesisState, _: None) -> tuple[ThesisState, tuple[Array, Array]]:
        after = jax.vmap(task.step)(states, policy(jax.vmap(task.observe)(states)))
        return after, (states.pose.joints, states.blocked)

    rows = jax.lax.scan(step, jax.vmap(task.started)(goals), length=task.episode_steps + 1)[1]
    return jax.tree.map(lambda part: part.swapaxes(0, 1), rows)


@jit
def _decided(task: ThesisTask, policy: Policy, states: ThesisState, measured: Array) -> ThesisState:
    states = jax.vmap(task.arrived)(states, jax.vmap(task.pose)(measured, states.variant))
    return jax.vmap(task.commanded)(states, policy(jax.vmap(task.observe)(states)))


def _straight_to(task: ThesisTask, cell: Cell, goals: Array) -> Float[Array, "episodes steps 6"]:
    """Tikka's baseline: the arm's own inverse kinematics, and a straight move of the joints to its answer."""
    ends = inverse(cell.kinematics, tool_down(cell.kinematics, goals, _BENT), _BENT)
    if not np.isfinite(ends).all():
        raise InputError(f"some of the run's goals are beyond a {cell.arm_name}'s reach with the tool down.")
    seconds = (abs(ends - task.home) / cell.motion_limits.speed).max(axis=1, keepdims=True)
    shares = np.minimum(np.arange(task.episode_steps + 1) * task.PERIOD / np.maximum(seconds, 1e-9), 1)
    return task.home + shares[..., None] * (ends - task.home)[:, None]
