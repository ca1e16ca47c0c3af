"""The host loop: one agent on any Gymnasium environment with continuous actions."""

import functools
import weakref

import gymnasium
import jax
import numpy as np
from jaxtyping import PyTree

from coarm.arm.arrays import Array
from coarm.compiling import jit, new_key
from coarm.learn.protocol import Learner, LearnerState, Steps
from coarm.tasks.gym import episode_returns, longest_episode, make_environment
from coarm.training.members import all_finite
from coarm.training.settings import GymSettings

CHECK_EPISODES = 10


class Programs:
    """A learner's functions, compiled once for all the agents of a run. A stream is a seed and an agent."""

    def __init__(self, learner: Learner) -> None:
        def act(state: LearnerState, observations: Array, stream: Array, number: Array) -> Array:
            return learner.act(state, observations, new_key(*stream, 2 * number))

        def update(state: LearnerState, steps: Steps, stream: Array, number: Array) -> LearnerState:
            return learner.update(state, steps, new_key(*stream, 2 * number + 1))

        self.learner, self.act, self.update = learner, jit(act), jit(update, donate_argnums=0)
        self.greedy = jit(lambda weights, observations: learner.policy(weights)(observations))


class GymDriver:
    """An environment cannot be saved, so a snapshot has each episode's seed and actions, to play again."""

    def __init__(
        self, programs: Programs, state: LearnerState, settings: GymSettings, agent: int = 0
    ) -> None:
        self._programs, self.settings, self.agent = programs, settings, agent
        self.state = jax.tree.map(np.array, state)
        self.steps_per_round = count = settings.arms_per_agent
        self._envs = [make_environment(settings.env) for _ in range(count)]
        self._exams: list[gymnasium.Env] = []
        weakref.finalize(self, _close, self._envs, self._exams)  # an environment may hold a window or a port
        self._episodes, self._ages = np.zeros(count, np.int64), np.zeros(count, np.int64)
        shape = (count, longest_episode(self._envs[0]), *self._envs[0].action_space.shape)  # type: ignore[misc]
        self._history = np.zeros(shape, np.float32)
        self._observations = np.array([self._reset(row) for row in range(count)], np.float32)
        self._stream = np.array([settings.seed, agent], np.uint32)

    def advance(self, start: int, stop: int) -> None:
        for number in range(start, stop):
            actions = np.asarray(self._programs.act(self.state, self._observations, self._stream, number))
            if not np.isfinite(actions).all():
                return  # the weights are NaN, which the session reports
            self.state = self._programs.update(self.state, self._step(actions), self._stream, number)

    def is_finite(self) -> bool:
        return all_finite(self.state.weights)

    def check(self) -> dict[str, float]:
        self._exams += [make_environment(self.settings.env) for _ in range(len(self._exams), CHECK_EPISODES)]
        seeds = np.random.default_rng([self.settings.seed, 1]).integers(2**31, size=CHECK_EPISODES)
        policy = functools.partial(self._programs.greedy, self.state.weights)
        return {"mean_return": float(episode_returns(self._exams, policy, seeds).mean())}

    def snapshot(self) -> PyTree:
        return {
            "learner": self.state,
            "episodes": self._episodes,
            "ages": self._ages,
            "actions": self._history,
        }

    def restore(self, snapshot: PyTree) -> None:
        self.state = snapshot["learner"]
        self._episodes, self._ages, self._history = (
            np.array(snapshot[k]) for k in ("episodes", "ages", "actions")
        )
        for row, env in enumerate(self._envs):
            self._observations[row] = self._reset(row)
            for action in self._history[row, : self._ages[row]]:
                self._observations[row] = env.step(action)[0]

    def policy(self) -> PyTree:
        return self._programs.learner.policy(self.state.weights)

    def weights(self) -> PyTree:
        return self.state.weights

    def _step(self, actions: np.ndarray) -> Steps:
        before, after = self._observations, np.empty_like(self._observations)
        rewards, terminated = np.empty((2, len(actions)), np.float32)
        self._observations = np.empty_like(before)
        for row, (env, action) in enumerate(zip(self._envs, actions, strict=True)):
            after[row], rewards[row], terminated[row], truncated, _ = env.step(action)
            self._history[row, self._ages[row]] = action
            self._ages[row] += 1
            self._observations[row] = after[row]
            if terminated[row] or truncated:
                self._episodes[row], self._ages[row] = self._episodes[row] + 1, 0
                self._observations[row] = self._reset(row)
        return Steps(before, actions, rewards, after, terminated)

    def _reset(self, row: int) -> np.ndarray:
        random = np.random.default_rng([self.settings.seed, 0, self.agent, row, self._episodes[row]])
        return self._envs[row].reset(seed=int(random.integers(2**31)))[0]


def _close(*lists: list[gymnasium.Env]) -> None:
    for envs in lists:
        for env in envs:
            env.close()
