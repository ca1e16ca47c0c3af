"""Soft actor-critic (Haarnoja et al., 2018), with two critics and a learned temperature."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.lax import stop_gradient
from pydantic import Field

from coarm.arm.arrays import Array
from coarm.learn.networks import Network, Policy, new_network
from coarm.learn.off_policy import OffPolicy, Weights, value
from coarm.learn.protocol import Spaces, Steps


class SAC(OffPolicy):
    temperature: float = Field(0.05, gt=0)  # at the start
    entropy: float = -1.0  # the target, for each dimension of the action

    def loss(self, weights: Weights, targets: Weights, batch: Steps, noise: Array) -> Array:
        fixed = stop_gradient(weights)
        temperature = jnp.exp(fixed["log_temperature"])

        next_action, next_log_chance = draw(fixed["actor"], batch.next_observation, noise[0])
        ahead = lowest(targets["critic"], batch.next_observation, next_action) - temperature * next_log_chance
        worth = batch.reward + self.discount * (1 - batch.terminated) * ahead
        critic_loss = sum(
            (value(critic, batch.observation, batch.action) - worth) ** 2 for critic in weights["critic"]
        )

        action, log_chance = draw(weights["actor"], batch.observation, noise[1])
        actor_loss = temperature * log_chance - lowest(fixed["critic"], batch.observation, action)

        too_sure = stop_gradient(log_chance) + self.entropy * action.shape[-1]
        return jnp.mean(critic_loss / 2 + actor_loss - weights["log_temperature"] * too_sure)

    def explore(self, weights: Weights, observations: Array, noise: Array) -> Array:
        return draw(weights["actor"], observations, noise)[0]

    def new_weights(self, random: np.random.Generator, spaces: Spaces) -> Weights:
        observed, acted = spaces.observation_size, spaces.action_size
        return {
            "actor": Policy(new_network(random, (observed, *self.hidden, 2 * acted)), acted),
            "critic": tuple(new_network(random, (observed + acted, *self.hidden, 1)) for _ in range(2)),
            "log_temperature": np.log(np.float32(self.temperature)),
        }

    def followed(self, weights: Weights) -> Weights:
        return {"critic": weights["critic"]}


def draw(actor: Policy, observations: Array, noise: Array) -> tuple[Array, Array]:
    """An action from the actor's Gaussian, squashed by tanh, and the log of its density."""
    mean, log_spread = jnp.split(actor.network(observations), 2, axis=-1)
    log_spread = jnp.clip(log_spread, -10, 2)
    raw = mean + jnp.exp(log_spread) * noise
    log_gaussian = -(noise**2 + np.log(2 * np.pi)) / 2 - log_spread
    log_squash = 2 * (np.log(2) - raw - jax.nn.softplus(-2 * raw))
    return jnp.tanh(raw), (log_gaussian - log_squash).sum(axis=-1)


def lowest(critics: tuple[Network, Network], observations: Array, actions: Array) -> Array:
    return jnp.minimum(*(value(critic, observations, actions) for critic in critics))
