"""The Gymnasium and Python loops that scaling.py times: scaling_loops.py NAME SIZE"""

import sys
from pathlib import Path

import gymnasium
import numpy as np

import coarm


def reach_arms(count, **options):
    arms = gymnasium.make_vec("coarm/Reach-v0", count, **options)
    arms.reset(seed=0)
    for _ in range(1000):
        arms.step(arms.action_space.sample())


def reach_obstacles(count):
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from sized_inputs import cell_with_obstacles

    reach_arms(16, cell=cell_with_obstacles(count))


def pick_attempts(count):
    """Always at the highest cell."""
    env = gymnasium.make("coarm/Pick-v0")
    seen, _ = env.reset(seed=0)
    for _ in range(count):
        seen, _, over, _, _ = env.step(
            np.array(np.unravel_index(seen["heights"].argmax(), seen["heights"].shape))
        )
        seen = env.reset()[0] if over else seen


def picker_objects(count):
    from coarm.tasks.pick.scenes import Scene, SceneSettings

    scene = Scene(SceneSettings(count=count), np.random.default_rng(0))
    cell = coarm.default_cell().changed(pick={"centre": (0, 0), "tallest": 0.4})
    picker = coarm.Picker("pick", cell, scene.base_from_camera)
    for _ in range(20):
        assert picker(scene.photograph())


globals()[sys.argv[1]](int(sys.argv[2]))
