"""Any Gymnasium environment with continuous actions, as coarm's learners see it."""

from collections.abc import Callable, Sequence

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers

from coarm.arm.arrays import Array
from coarm.errors import InputError

DEFAULT_TIME_LIMIT = 10_000  # steps, for an environment that has none


def make_environment(env_id: str) -> gymnasium.Env:
    """Observations are flat, and actions are flat and run from -1 to 1."""
    try:
        env = gymnasium.make(env_id, disable_env_checker=True)
    except (gymnasium.error.Error, ImportError) as error:
        raise InputError(f"{env_id}: {' '.join(str(error).split())}") from error
    own = env.action_space
    if not (isinstance(own, spaces.Box) and own.is_bounded() and np.issubdtype(own.dtype, np.floating)):
        raise InputError(f"{env_id}: its actions are {own}, and SAC and DDPG need a bounded, continuous Box.")
    if not env.observation_space.is_np_flattenable:
        raise InputError(f"{env_id}: its observations, {env.observation_space}, have no fixed size.")
    if env.spec is None or env.spec.max_episode_steps is None:
        env = wrappers.TimeLimit(env, DEFAULT_TIME_LIMIT)
    middle, half = (own.high + own.low) / 2, (own.high - own.low) / 2
    return wrappers.TransformAction(
        wrappers.FlattenObservation(env),
        lambda action: np.clip(middle + half * action.reshape(own.shape), own.low, own.high),
        spaces.Box(-1, 1, (own.low.size,), np.float32),
    )


def longest_episode(env: gymnasium.Env) -> int:
    return env.get_wrapper_attr("_max_episode_steps")


def episode_returns(
    envs: Sequence[gymnasium.Env], policy: Callable[[Array], Array], seeds: np.ndarray
) -> np.ndarray:
    """One episode in each environment, side by side."""
    starts = [env.reset(seed=int(seed))[0] for env, seed in zip(envs, seeds, strict=True)]
    observations, returns, live = np.array(starts, np.float32), np.zeros(len(envs)), np.ones(len(envs), bool)
    while live.any():
        actions = np.array(policy(observations))
        for row in np.flatnonzero(live).tolist():
            observations[row], reward, terminated, truncated, _ = envs[row].step(actions[row])
            returns[row] += float(reward)
            live[row] = not (terminated or truncated)
    return returns
