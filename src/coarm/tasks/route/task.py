"""Learning routes: an episode is one decision, whose action is the whole way from a start to a goal."""

from collections.abc import Mapping
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float, Int

from coarm.arm.arrays import Array, length
from coarm.arm.limiter import Limiter
from coarm.cell.cell import Cell
from coarm.compiling import jit
from coarm.tasks.protocol import Reward, Verdict
from coarm.tasks.reach.episodes import draw_starts
from coarm.tasks.route.goals import draw_poses, joints_for
from coarm.tasks.route.rewards import REWARDS, Route
from coarm.tasks.route.routes import ACTION_SIZE, Bearings, basis, control_points, detours, sense

_POSES, _NEAR_HOME = 7680, 512
_PAIRS, _PAIRS_TRIED, _CHUNK = 12_288, 49_152, 1024
# A few points of each route are looked at, at places that shift from episode to episode.
_SHARES = (np.arange(14) + (np.arange(16)[:, None] + 0.5) / 16) / 14
_BASES = basis(np.pad(_SHARES, ((0, 0), (1, 1)), constant_values=(0, 1)))
_WAYS_OUT = np.array([[1.0, 0.0], [0.3, 1.0]])  # one route learns to go over things, the other round them
_TO_EVERY_ROUTE = 0.2  # the share of the reward that all routes answer for; the rest goes by merit


class RouteState(NamedTuple):
    ends: Int[Array, "2"]  # rows of the pool
    shift: Int[Array, ""]
    action: Float[Array, "action"]


class RouteTask(eqx.Module):
    """It practises on the pairs of poses whose straight line is blocked, or nearest to that."""

    limiter: Limiter
    terms: tuple[tuple[str, Reward], ...] = eqx.field(static=True)
    joints: Float[Array, "pool 6"]
    senses: Float[Array, "pool senses"]
    pairs: Int[Array, "pairs 2"]

    action_size = property(lambda _: ACTION_SIZE)
    episode_steps = property(lambda _: 1)
    hold_steps = property(lambda _: 1)

    def __init__(self, cell: Cell, rewards: Mapping[str, Reward] = REWARDS, seed: int = 0) -> None:
        random = np.random.default_rng(seed)
        self.limiter = limiter = cell.limiter
        self.terms = tuple((name, reward) for name, reward in rewards.items() if reward.weight != 0)
        anywhere = joints_for(cell, draw_poses(cell, random, _POSES))
        self.joints = np.concatenate([anywhere, draw_starts(cell, random, _NEAR_HOME)]).astype(np.float32)
        sensed = jit(lambda joints: sense(limiter, Bearings.of(cell), joints))
        self.senses = np.concatenate([sensed(rows) for rows in self.joints.reshape(-1, _CHUNK, 6)])

        pairs = random.integers(len(self.joints), size=(_PAIRS_TRIED, 2))
        shares = np.linspace(0.1, 0.9, 6)[:, None]
        least = jit(lambda ends: limiter.gaps(ends[:, :1] + shares * jnp.diff(ends, axis=1)).min(axis=(1, 2)))
        gaps = np.concatenate([least(self.joints[rows]) for rows in pairs.reshape(-1, _CHUNK, 2)])
        # Blocked pairs count alike, so that a graze is practised as much as a crash.
        order = np.argsort(np.maximum(gaps, limiter.limits.clearance + 0.01), kind="stable")
        self.pairs = pairs[order[:_PAIRS]].astype(np.int32)

    def reset(self, key: Array) -> RouteState:
        pair, backwards, shift = jax.random.bits(key, (3,))
        ends = jnp.asarray(self.pairs)[pair % _PAIRS]
        return RouteState(
            jnp.where(backwards % 2, ends[::-1], ends), shift % len(_SHARES), jnp.zeros(ACTION_SIZE)
        )

    def observe(self, state: RouteState) -> Float[Array, "observation"]:
        return jnp.asarray(self.senses)[state.ends].ravel()

    def step(self, state: RouteState, action: Float[Array, "action"]) -> RouteState:
        return state._replace(action=action)

    def rewards(self, state: RouteState, action: Float[Array, "action"]) -> dict[str, Array]:
        """Mostly the best route's: each can then keep to its own side of an obstacle."""
        routes = self._routes(state)
        terms = {name: reward.weight * jax.vmap(reward.term)(routes) for name, reward in self.terms}
        merit = jax.lax.stop_gradient(jax.nn.softmax(sum(terms.values())))
        shares = _TO_EVERY_ROUTE / len(merit) + (1 - _TO_EVERY_ROUTE) * merit
        return {name: (shares * term).sum() for name, term in terms.items()}

    def judge(self, state: RouteState) -> Verdict:
        slack = self._routes(state).slack.min(axis=(1, 2)).max()
        return Verdict(slack >= 0, error=jnp.maximum(-slack, 0))

    @jax.jit
    def _routes(self, state: RouteState) -> Route:
        limiter, limits = self.limiter, self.limiter.limits
        start, goal = jnp.asarray(self.joints)[state.ends]

        def one(detour: Array, way_out: Array) -> Route:
            path = jnp.asarray(_BASES)[state.shift] @ control_points(limits, start, goal, detour)
            positions = jax.vmap(limiter.kinematics.moving_tool)(path)[0]
            turning = jnp.diff(path[:, :5], axis=0) / limits.speed[:5]
            carrying = length(jnp.diff(positions, axis=0)) / limits.tool_speed
            effort = limits.speed.max() * ((turning**4).sum(axis=-1) + carrying**4 + 1e-12) ** 0.25
            slack = jax.vmap(limiter.moving_gaps)(path[1:-1]) - limits.clearance
            return Route(detour, jnp.asarray(_SHARES)[state.shift], effort, positions[1:-1], slack, way_out)

        return jax.vmap(one)(detours(state.action), _WAYS_OUT)
