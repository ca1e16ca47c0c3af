"""A reward term of your own: keep the base under half of its speed limit.

usage: python examples/reward_term.py
"""

import jax.numpy as jnp

import coarm


def gentle_base(now):
    """A JAX function of the arm's situation after a step. `speed` is a fraction of each joint's limit."""
    return -jnp.maximum(jnp.abs(now.speed[0]) - 0.5, 0)


trained = coarm.train_reach(arm="ur5e", rewards={"gentle_base": coarm.Reward(gentle_base, weight=4.0)})
print(trained)
