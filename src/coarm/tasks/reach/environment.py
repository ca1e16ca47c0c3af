"""The reach task as `coarm/Reach-v0`: one arm, or many in one compiled step."""

from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from coarm.arm.arrays import Array
from coarm.cell.cell import Cell
from coarm.cell.loading import choose_cell
from coarm.cell.reachability import require_reachable_workspace
from coarm.compiling import jit, new_key
from coarm.errors import InputError, require_range
from coarm.tasks.reach.observation import OBSERVATION_SIZE
from coarm.tasks.reach.task import TILT_DEG, TOLERANCE, ReachState, ReachTask

_BOUND = 100.0  # far beyond any observation


class ReachVectorEnv(VectorEnv):
    """All episodes last 100 steps, so the arms are truncated together, and reset by the step after that."""

    metadata: ClassVar = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}  # type: ignore[misc]

    def __init__(
        self,
        num_envs: int = 1,
        arm: str | None = None,
        cell: str | Path | Cell | None = None,
        tolerance: float = TOLERANCE,
        tilt_deg: float = TILT_DEG,
    ) -> None:
        require_range("num_envs", num_envs, 1, 100_000)
        chosen = choose_cell(arm, cell)
        require_reachable_workspace(chosen, str(cell or arm))
        self.num_envs, self.task = num_envs, ReachTask(chosen, tolerance, tilt_deg)
        self._reset = jit(lambda seed: _reset(self.task, seed, num_envs))
        self._step = jit(lambda states, actions: _step(self.task, states, actions), donate_argnums=0)
        self._states: ReachState | None = None

        self.single_observation_space = gymnasium.spaces.Box(-_BOUND, _BOUND, (OBSERVATION_SIZE,), np.float32)
        self.single_action_space = gymnasium.spaces.Box(-1, 1, (self.task.action_size,), np.float32)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self._states, observations = self._reset(self.np_random.integers(2**31))
        self._age, self._held, self._failed = 0, np.zeros(self.num_envs), np.zeros(self.num_envs, bool)
        return np.array(observations), {}

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict]:
        if self._states is None:
            raise gymnasium.error.ResetNeeded("call reset() before step().")
        never = np.zeros(self.num_envs, bool)
        if self._age == self.task.episode_steps:
            return self.reset()[0], np.zeros(self.num_envs, np.float32), never, never.copy(), {}
        actions = np.asarray(actions, np.float32)
        if actions.shape != self.action_space.shape or not np.isfinite(actions).all():
            raise InputError(f"an action is 6 finite numbers for each arm, not {actions!r:.200}.")

        self._states, packed = self._step(self._states, actions)
        outcome = np.array(packed)
        reward, at_goal, failed, distance = outcome[:, -4:].T
        self._age, self._held = self._age + 1, (self._held + 1) * at_goal
        self._failed |= failed > 0
        info, last = {"distance": distance, "_distance": ~never}, self._age == self.task.episode_steps
        if last:
            info |= {
                "is_success": (self._held >= self.task.hold_steps) & ~self._failed,
                "_is_success": ~never,
            }
        return outcome[:, :-4], reward, never, never | last, info


class ReachEnv(gymnasium.Env):
    """Takes `arm` or `cell`, `tolerance` and `tilt_deg`."""

    def __init__(self, render_mode: None = None, **options: Any) -> None:
        self._arms = ReachVectorEnv(1, **options)
        self.observation_space = self._arms.single_observation_space
        self.action_space = self._arms.single_action_space

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self._arms.np_random = self.np_random
        return self._arms.reset()[0][0], {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict]:
        observation, reward, _, truncated, info = self._arms.step(np.asarray(action)[None])
        own = {name: values[0].item() for name, values in info.items() if not name.startswith("_")}
        return observation[0], float(reward[0]), False, bool(truncated[0]), own


def _reset(task: ReachTask, seed: Array, arms: int) -> tuple[ReachState, Array]:
    states = jax.vmap(task.reset)(jax.random.split(new_key(seed), arms))
    return states, jax.vmap(task.observe)(states)


def _step(task: ReachTask, states: ReachState, actions: Array) -> tuple[ReachState, Array]:
    """Packs all that Python needs into one array, since each transfer costs as much as the step."""

    def one(state: ReachState, action: Array) -> tuple[ReachState, Array]:
        state = task.step(state, action)
        verdict, reward = task.judge(state), sum(task.rewards(state, action).values())
        return state, jnp.hstack(
            [task.observe(state), reward, verdict.at_goal, verdict.failed, verdict.error]
        )

    return jax.vmap(one)(states, jnp.clip(actions, -1, 1))
