"""Reach on the differentiable model of a servoed arm."""

from collections.abc import Mapping
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float, Int

from coarm.arm.arrays import Array, length
from coarm.arm.limiter import Limiter
from coarm.arm.spline import DECISION_PERIOD
from coarm.cell.cell import Cell
from coarm.errors import require_range
from coarm.tasks.protocol import Reward, Verdict
from coarm.tasks.reach import servo
from coarm.tasks.reach.episodes import EPISODE_STEPS, HOLD_STEPS, draw_goals, draw_starts
from coarm.tasks.reach.observation import observe, tilt_error
from coarm.tasks.reach.rewards import REWARDS, Situation

TOLERANCE = 0.001
TILT_DEG = 0.5
TOLERANCES, TILTS_DEG = (1e-5, 1), (1e-3, 180)  # what a user may ask for

_POOL = 4096
_SENSOR_NOISE = 5e-5  # radians, one standard deviation
_SAG = 2e-4  # likewise: how far an unknown load leaves a joint from its target


def require_tolerances(tolerance: float, tilt_deg: float) -> None:
    require_range("tolerance", tolerance, *TOLERANCES)
    require_range("tilt_deg", tilt_deg, *TILTS_DEG)


class ReachState(NamedTuple):
    knots: Float[Array, "knots 6"]  # the latest commands, oldest first
    joints: Float[Array, "6"]
    goal: Float[Array, "3"]
    pull: Float[Array, "knots"]  # this episode's servo
    sag: Float[Array, "6"]
    noise_row: Int[Array, ""]


class ReachTask(eqx.Module):
    """An action is the speed of each joint, as a fraction of its limit.

    Episodes combine rows of pools that are drawn and checked once, which keeps collision checks and most
    random numbers out of the compiled loop.
    """

    limiter: Limiter
    home: Float[Array, "6"]
    tolerance: Float[Array, ""]
    tilt_tolerance: Float[Array, ""]
    terms: tuple[tuple[str, Reward], ...] = eqx.field(static=True)
    starts: Float[Array, "pool 6"]
    goals: Float[Array, "pool 3"]
    pulls: Float[Array, "pool knots"]
    normals: Float[Array, "pool 6"]

    action_size = property(lambda _: 6)
    episode_steps = property(lambda _: EPISODE_STEPS)
    hold_steps = property(lambda _: HOLD_STEPS)

    def __init__(
        self,
        cell: Cell,
        tolerance: float = TOLERANCE,
        tilt_deg: float = TILT_DEG,
        rewards: Mapping[str, Reward] = REWARDS,
        seed: int = 0,
    ) -> None:
        require_tolerances(tolerance, tilt_deg)
        random = np.random.default_rng(seed)
        self.limiter, self.home = cell.limiter, cell.home
        self.tolerance, self.tilt_tolerance = np.array(tolerance), np.array(np.radians(tilt_deg))
        self.terms = tuple((name, reward) for name, reward in rewards.items() if reward.weight != 0)
        self.starts = draw_starts(cell, random, _POOL)
        # Half the goals lie near the workspace's faces and corners, where a policy is otherwise weakest.
        self.goals = np.concatenate([draw_goals(cell, random, _POOL // 2, evenness) for evenness in (1, 0.3)])
        self.pulls = servo.response(
            random.uniform(*cell.servo.delay_ms, _POOL) / 1000,
            random.uniform(*cell.servo.lag_ms, _POOL) / 1000,
        )
        self.normals = random.normal(size=(_POOL, 6))

    def reset(self, key: Array) -> ReachState:
        start, goal, pull, sag, noise = jax.random.bits(key, (5,)) % _POOL
        joints = jnp.asarray(self.starts)[start]
        return ReachState(
            knots=jnp.tile(joints, (servo.KNOTS, 1)),
            joints=joints,
            goal=jnp.asarray(self.goals)[goal],
            pull=jnp.asarray(self.pulls)[pull],
            sag=_SAG * jnp.asarray(self.normals)[sag],
            noise_row=noise,
        )

    def step(self, state: ReachState, action: Float[Array, "6"]) -> ReachState:
        knot = self.limiter.shape(state.knots[-3:], action * self.limiter.limits.speed)
        knots = jnp.concatenate([state.knots[1:], knot[None]])
        return state._replace(
            knots=knots,
            joints=servo.follow(state.joints, knots + state.sag, state.pull),
            noise_row=(state.noise_row + 1) % _POOL,
        )

    def observe(self, state: ReachState) -> Float[Array, "observation"]:
        measured = state.joints + _SENSOR_NOISE * jnp.asarray(self.normals)[state.noise_row]
        kinematics, speed = self.limiter.kinematics, self.limiter.limits.speed
        return observe(kinematics, self.home, speed, state.knots[-3:], measured, state.goal)

    def rewards(self, state: ReachState, action: Float[Array, "6"]) -> dict[str, Array]:
        now = self._situation(state, action)
        return {name: reward.weight * reward.term(now) for name, reward in self.terms}

    def judge(self, state: ReachState) -> Verdict:
        now = self._situation(state, jnp.zeros(6))
        at_goal = (now.distance <= self.tolerance) & (now.tilt <= self.tilt_tolerance)
        return Verdict(at_goal, error=now.distance, failed=now.gaps.min() <= 0)

    def relabel(self, state: ReachState, later: ReachState) -> ReachState:
        return state._replace(goal=self.limiter.kinematics.tool_position(later.joints))

    @jax.jit  # traced once, not once for the reward and again for the verdict
    def _situation(self, state: ReachState, action: Float[Array, "6"]) -> Situation:
        kinematics, limits = self.limiter.kinematics, self.limiter.limits
        position, axis = kinematics.moving_tool(state.joints)
        before, speed = jnp.diff(state.knots[-3:], axis=0) / DECISION_PERIOD
        return Situation(
            joints=state.joints,
            home=self.home,
            frames=kinematics.frames(state.joints),
            tool_position=position,
            goal=state.goal,
            distance=length(state.goal - position),
            tilt=2 * jnp.arcsin(jnp.minimum(length(tilt_error(axis)) / 2, 0.9999)),
            action=action,
            speed=speed / limits.speed,
            previous_speed=before / limits.speed,
            gaps=self.limiter.moving_gaps(state.joints),
            clearance=limits.clearance,
        )
