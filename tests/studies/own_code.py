"""A user's own file, for --code."""

import os
import signal

import jax
import jax.numpy as jnp

import coarm


class Slide:
    action_size, episode_steps, hold_steps = 2, 30, 5

    def reset(self, key):
        return jax.random.uniform(key, (2,), minval=-1)

    def step(self, point, action):
        return point + 0.2 * action

    def observe(self, point):
        return point

    def rewards(self, point, action):
        return {"near": -jnp.sum(point**2)}

    def judge(self, point):
        distance = jnp.linalg.norm(point)
        return coarm.Verdict(at_goal=distance < 0.05, error=distance)


class Crash(Slide):
    def reset(self, key):
        os.kill(os.getpid(), signal.SIGKILL)


class Faulty(Slide):
    def reset(self, key):
        raise ValueError("no start today")


class Alone(coarm.Average):
    def mix(self, own, heard, links):
        return own
