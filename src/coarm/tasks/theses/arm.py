"""What the theses' reach tasks share: an arm that does as it is told, until it meets something solid."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import ClassVar, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float, Int

from coarm.arm.arrays import Array, length
from coarm.arm.collision import Collision
from coarm.arm.kinematics import Kinematics, tilt_of
from coarm.cell.cell import Cell
from coarm.tasks.protocol import Reward, Verdict
from coarm.tasks.reach.episodes import draw_goals

TOLERANCE = 0.05

_POOL = 4096


class Pose(NamedTuple):
    joints: Float[Array, "6"]
    links: Float[Array, "6 3"]  # where each joint is
    tool: Float[Array, "3"]
    axis: Float[Array, "3"]
    self_gap: Float[Array, ""]  # the least between two parts of the arm
    cell_gap: Float[Array, ""]  # the least to the table or an obstacle


class ThesisState(NamedTuple):
    """Also what a reward term looks at."""

    commands: Float[Array, "commands 6"]  # the latest joint targets, oldest first
    pose: Pose
    before: Float[Array, "3"]  # the tool, a step earlier
    speed: Float[Array, "6"]  # rad/s
    blocked: Array  # whether this step would have gone through something
    goal: Float[Array, "3"]
    held: Int[Array, ""]  # steps in a row at the goal, until there are enough
    variant: Int[Array, ""]  # which of the randomised arms this is

    @property
    def distance(self) -> Array:
        return length(self.goal - self.pose.tool)

    @property
    def near(self) -> Array:
        return self.distance <= TOLERANCE

    @property
    def tilt(self) -> Array:
        """Radians from straight down."""
        return tilt_of(self.pose.axis)


class ThesisTask(eqx.Module):
    """Every episode starts at the cell's home, with a goal in its workspace."""

    PERIOD: ClassVar[float]  # seconds a step
    STEPS_AT_GOAL: ClassVar[int]  # in a row, at any time in the episode, for a success
    TERMS: ClassVar[dict[str, Callable[[ThesisState], Array]]]

    kinematics: Kinematics
    collision: Collision
    home: Float[Array, "6"]
    goals: Float[Array, "pool 3"]
    weights: dict[str, Array]  # arrays, so that presets that differ only in these share a compiled program
    terms: tuple[tuple[str, Callable], ...] = eqx.field(static=True)
    episode_steps: int = eqx.field(static=True)

    hold_steps = property(lambda _: 1)  # `held` does the counting

    def __init__(self, cell: Cell, rewards: Mapping[str, Reward], episode_steps: int, seed: int) -> None:
        self.kinematics, self.collision, self.home = cell.kinematics, cell.limiter.collision, cell.home
        self.goals = draw_goals(cell, np.random.default_rng(seed), _POOL)
        self.weights = {name: np.array(reward.weight, np.float32) for name, reward in rewards.items()}
        self.terms = tuple((name, reward.term) for name, reward in rewards.items())
        self.episode_steps = episode_steps

    @property
    @abstractmethod
    def action_size(self) -> int: ...

    @abstractmethod
    def observe(self, state: ThesisState) -> Array: ...

    @abstractmethod
    def command(self, last: Float[Array, "6"], action: Array) -> Float[Array, "6"]:
        """The joint targets that follow `last`."""

    def reset(self, key: Array) -> ThesisState:
        goal, variant = (jax.random.bits(key, (2,)) % _POOL).astype(int)
        return self.started(jnp.asarray(self.goals)[goal], variant)

    def started(self, goal: Float[Array, "3"], variant: Array = 0) -> ThesisState:
        home, variant = jnp.asarray(self.home), jnp.asarray(variant, int)
        pose, commands = self.pose(home, variant), jnp.tile(home, (self._commands_kept(), 1))
        return ThesisState(commands, pose, pose.tool, 0 * home, jnp.bool(0), goal, jnp.int32(0), variant)

    def step(self, state: ThesisState, action: Array) -> ThesisState:
        state = self.commanded(state, action)
        pose = self.pose(self._follow(state), state.variant)
        blocked = jnp.minimum(pose.self_gap, pose.cell_gap) <= 0
        pose = jax.tree.map(lambda old, new: jnp.where(blocked, old, new), state.pose, pose)
        commands = jnp.where(blocked, pose.joints, state.commands)
        return self.arrived(state._replace(commands=commands, blocked=blocked), pose)

    def commanded(self, state: ThesisState, action: Array) -> ThesisState:
        newest = self.command(state.commands[-1], action)
        return state._replace(commands=jnp.concatenate([state.commands[1:], newest[None]]))

    def arrived(self, state: ThesisState, pose: Pose) -> ThesisState:
        """The state once the arm is at `pose`, whether this model or MuJoCo took it there."""
        speed = (pose.joints - state.pose.joints) / self.PERIOD
        state = state._replace(pose=pose, before=state.pose.tool, speed=speed)
        going_on = state.near | (state.held >= self.STEPS_AT_GOAL)
        return state._replace(held=jnp.where(going_on, state.held + 1, 0))

    def pose(self, joints: Float[Array, "6"], variant: Array) -> Pose:
        kinematics = self._kinematics(variant)
        frames = kinematics.frames(joints)
        own, others = jnp.split(self.collision.gaps(self.collision.ends(frames)), [len(self.collision.pairs)])
        return Pose(joints, frames[:, :3, 3], *kinematics.tool(frames), own.min(), others.min())

    def rewards(self, state: ThesisState, action: Array) -> dict[str, Array]:
        return {name: self.weights[name] * term(state) for name, term in self.terms}

    def judge(self, state: ThesisState) -> Verdict:
        return Verdict(at_goal=state.held >= self.STEPS_AT_GOAL, error=state.distance)

    def relabel(self, state: ThesisState, later: ThesisState) -> ThesisState:
        return state._replace(goal=later.pose.tool)

    def _commands_kept(self) -> int:
        return 1

    def _kinematics(self, variant: Array) -> Kinematics:
        return self.kinematics

    def _follow(self, state: ThesisState) -> Float[Array, "6"]:
        return state.commands[-1]
