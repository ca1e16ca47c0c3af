"""Stable-Baselines3's SAC on coarm's reach environment.

usage: pip install stable-baselines3 && python examples/sb3_reach.py [STEPS]
"""

import sys

import gymnasium
import torch
from stable_baselines3 import SAC
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

import coarm  # noqa: F401  (registers the environment)

torch.set_num_threads(1)  # faster than several, for networks this small
arms = Monitor(gymnasium.make("coarm/Reach-v0", arm="ur5e", tolerance=0.02, tilt_deg=5))
settings = {"learning_rate": 6e-3, "gamma": 0.9, "tau": 0.1, "ent_coef": "auto_0.05", "learning_starts": 1000}
model = SAC(
    "MlpPolicy",
    arms,
    train_freq=32,
    gradient_steps=16,
    policy_kwargs={"net_arch": [64, 64]},
    seed=0,
    **settings,
)

print(f"Mean return before: {evaluate_policy(model, arms, 20)[0]:.0f}")
model.learn(int(sys.argv[1]) if len(sys.argv) > 1 else 40_000)
print(f"Mean return after: {evaluate_policy(model, arms, 20)[0]:.0f}")
