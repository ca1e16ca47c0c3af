"""One run of Stable-Baselines3 or SBX. `against_peers.py` starts it, in the peers' own environment.

usage: peer.py sb3|sbx reach|pendulum|updates SEED SETTINGS_JSON
"""

import json
import sys
import time

import gymnasium
import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecEnv

import coarm  # noqa: F401  (registers the environment)

GOAL = {"tolerance": 0.01, "tilt_deg": 3.0}


class Stopwatch:
    def __init__(self):
        self.seconds = 0.0

    def __call__(self, work, *arguments, **options):
        began = time.perf_counter()
        result = work(*arguments, **options)
        self.seconds += time.perf_counter() - began
        return result


in_our_environment = Stopwatch()


class NativeReach(VecEnv):
    """The native vector form, which is several times faster than a list of single environments."""

    def __init__(self, count, seed):
        self.arms = in_our_environment(gymnasium.make_vec, "coarm/Reach-v0", count, **GOAL)
        in_our_environment(self.arms.reset, seed=seed)
        super().__init__(count, self.arms.single_observation_space, self.arms.single_action_space)

    def reset(self):
        return in_our_environment(self.arms.reset)[0]

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        observations, rewards, _, truncated, _ = in_our_environment(self.arms.step, self.actions)
        if not truncated[0]:
            return observations, rewards, truncated, [{} for _ in rewards]
        infos = [{"terminal_observation": last, "TimeLimit.truncated": True} for last in observations]
        return self.reset(), rewards, truncated, infos

    def get_attr(self, attr_name, indices=None):
        return [None] * self.num_envs

    def env_is_wrapped(self, wrapper_class, indices=None):
        return [False] * self.num_envs

    close = set_attr = env_method = None


def score(model, exam, seed):
    """As coarm checks itself: the same episodes each time, with no exploration."""
    observations, total, over = in_our_environment(exam.reset, seed=10_000 + seed)[0], 0, [False]
    while not over[0]:
        actions = model.predict(observations, deterministic=True)[0]
        observations, reward, _, over, info = in_our_environment(exam.step, actions)
        total += reward
    return float(np.mean(info.get("is_success", total)))


class Until(BaseCallback):
    def __init__(self, exam, seed, target, every, limit):
        super().__init__()
        self.exam, self.seed, self.target, self.every = exam, seed, target, every
        self.deadline, self.scores, self.times = time.time() + limit, [], []

    def _on_step(self):
        if self.num_timesteps // self.every > len(self.scores):
            self.scores.append(score(self.model, self.exam, self.seed))
            self.times.append(time.time())
            return self.scores[-1] < self.target and time.time() < self.deadline
        return True


def new_model(library, env, seed, settings):
    torch.set_num_threads(1)  # faster than two for networks this small
    if library == "sbx":
        from sbx import SAC
    else:
        from stable_baselines3 import SAC
    network = {"net_arch": settings.pop("hidden", [64, 64])}
    return SAC(
        "MlpPolicy", env, seed=seed, buffer_size=100_000, policy_kwargs=network, device="cpu", **settings
    )


def updates_a_second(model):
    """Calls of 64 updates, which spreads the peer's own overhead thin."""
    model.learn(2000)
    rates = []
    for _ in range(6):
        began = time.perf_counter()
        for _ in range(5):
            model.train(gradient_steps=64, batch_size=128)
        model.predict(model._last_obs)  # waits for JAX
        rates.append(5 * 64 / (time.perf_counter() - began))
    return max(rates)


def main(library, job, seed, settings):
    count, every, limit = settings.pop("envs"), settings.pop("check_every", 0), settings.pop("limit", 120)
    if job == "pendulum":
        env, exam, target = (
            make_vec_env("Pendulum-v1", count, seed),
            gymnasium.make_vec("Pendulum-v1", 10),
            -200,
        )
    else:
        env, target = NativeReach(count, seed), 0.99
        exam = in_our_environment(gymnasium.make_vec, "coarm/Reach-v0", 256, **GOAL)
    model = new_model(library, env, seed, settings)
    if job == "updates":
        return {"rate": updates_a_second(model)}
    until = Until(exam, seed, target, every, limit)
    model.learn(10**9, callback=until)
    return {
        "reached": until.scores[-1] >= target,
        "at": time.time(),
        "steps": model.num_timesteps,
        "environment_seconds": in_our_environment.seconds,
        "times": until.times,
        "scores": np.round(until.scores, 2).tolist(),
    }


if __name__ == "__main__":
    print(json.dumps(main(sys.argv[1], sys.argv[2], int(sys.argv[3]), json.loads(sys.argv[4]))))
