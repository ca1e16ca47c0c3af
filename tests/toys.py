"""A task, a learner and a mixing rule as a user would write them."""

import jax
import jax.numpy as jnp
import numpy as np

from coarm import Average, LearnerState, Verdict


class Slide:
    """Slide a point on a plane to a goal. The state is the point and the goal."""

    action_size, episode_steps, hold_steps = 2, 30, 5

    def reset(self, key):
        return jax.random.uniform(key, (2, 2), minval=-1)

    def step(self, state, action):
        return state.at[0].add(0.2 * action)

    def observe(self, state):
        return state[1] - state[0]

    def rewards(self, state, action):
        return {"near": -jnp.sqrt(jnp.sum(self.observe(state) ** 2) + 1e-6)}

    def judge(self, state):
        distance = jnp.linalg.norm(self.observe(state))
        return Verdict(at_goal=distance < 0.05, error=distance)

    def relabel(self, state, later):
        return state.at[1].set(later[0])


class Imitator:
    """Fits one gain to the moves that brought the point closer. Its policy is no dense network."""

    def init(self, seed, spaces):
        return LearnerState({"gain": np.zeros((), np.float32)}, (), ())

    def act(self, state, observations, key):
        return jax.random.uniform(key, observations.shape, minval=-1)

    def update(self, state, steps, key):
        closer = jnp.sum(steps.next_observation**2, axis=1) < jnp.sum(steps.observation**2, axis=1)
        aim = jnp.mean(closer * jnp.sum(steps.action * steps.observation, axis=1))
        return state._replace(weights={"gain": state.weights["gain"] + 0.1 * aim})

    def policy(self, weights):
        return jax.tree_util.Partial(proportional, weights["gain"])


def proportional(gain, observations):
    return jnp.clip(jnp.minimum(gain, 4) * observations, -1, 1)


class Median(Average):
    def mix(self, own, heard, links):
        return jax.tree.map(
            lambda mine, theirs: jnp.median(jnp.concatenate([mine[None], theirs]), 0), own, heard
        )
