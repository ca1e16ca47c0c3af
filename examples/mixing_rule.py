"""A mixing rule of your own, on a Gymnasium environment of your own: python examples/mixing_rule.py"""

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np

import coarm


class Puck(gymnasium.Env):
    """Push a puck to the middle. Standing still earns about -23 an episode."""

    observation_space = gymnasium.spaces.Box(-4, 4, (2,))
    action_space = gymnasium.spaces.Box(-1, 1, (2,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.point = self.np_random.uniform(-1, 1, 2).astype(np.float32)
        return self.point, {}

    def step(self, action):
        self.point = self.point + 0.1 * action
        return self.point, -float(np.linalg.norm(self.point)), False, False, {}


class Clipped(coarm.Average):
    """No neighbour can pull a weight far, however wild its own are."""

    def mix(self, own, heard, links):  # each leaf of `heard` has one row for each neighbour
        near = jax.tree.map(lambda mine, theirs: jnp.clip(theirs, mine - 0.05, mine + 0.05), own, heard)
        return super().mix(own, near, links)


gymnasium.register("Puck-v0", Puck, max_episode_steps=30)
print(coarm.train_gym("Puck-v0", agents=3, mixer=Clipped(), steps=600))
