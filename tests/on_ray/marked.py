"""An environment whose observations, actions and rewards can be recognised in captured traffic."""

import os
from pathlib import Path

import gymnasium
import numpy as np


class Marked(gymnasium.Env):
    """The best action is half the observation. Every value that it sees is also written to a local file."""

    observation_space = gymnasium.spaces.Box(-1, 1, (2,), np.float32)
    action_space = gymnasium.spaces.Box(-1, 1, (2,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.seen = self.np_random.uniform(-1, 1, 2).astype(np.float32)
        return self.seen, {}

    def step(self, action):
        reward = np.float32(-np.sum((action - self.seen / 2) ** 2))
        with Path(os.environ["MARKED_LOG"]).open("ab") as log:
            log.write(np.float32([*self.seen, *action, reward]).tobytes())
        return self.seen, float(reward), True, False, {}


gymnasium.register("Marked-v0", Marked)
