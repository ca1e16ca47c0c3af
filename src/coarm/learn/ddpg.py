"""Deep deterministic policy gradient (Lillicrap et al., 2015)."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.lax import stop_gradient
from pydantic import Field

from coarm.arm.arrays import Array
from coarm.learn.networks import Policy, new_network
from coarm.learn.off_policy import OffPolicy, Weights, value
from coarm.learn.protocol import LearnerState, Spaces, Steps


class DDPG(OffPolicy):
    noise: float = Field(0.2, ge=0)  # the spread of exploration
    noise_decay: float = Field(1.0, gt=0, le=1)  # for each update
    least_noise: float = Field(0.0, ge=0)
    epsilon: float = Field(0.0, ge=0, le=1)  # the share of actions that are wholly random
    epsilon_decay: float = Field(1.0, gt=0, le=1)  # for each step
    # A penalty on the actor's output before tanh. Without it an actor that saturates never comes back.
    restraint: float = Field(0.01, ge=0)

    def loss(self, weights: Weights, targets: Weights, batch: Steps, noise: Array) -> Array:
        ahead = value(targets["critic"], batch.next_observation, targets["actor"](batch.next_observation))
        worth = batch.reward + self.discount * (1 - batch.terminated) * ahead
        critic_loss = (value(weights["critic"], batch.observation, batch.action) - worth) ** 2

        raw = weights["actor"].network(batch.observation)
        actor_loss = -value(stop_gradient(weights["critic"]), batch.observation, jnp.tanh(raw))
        return jnp.mean(critic_loss / 2 + actor_loss + self.restraint * jnp.sum(raw**2, axis=-1))

    def explore(self, weights: Weights, observations: Array, noise: Array) -> Array:
        return jnp.clip(weights["actor"](observations) + self.noise * noise, -1, 1)

    def act(self, state: LearnerState, observations: Array, key: Array) -> Array:
        actions = super().act(state, observations, key)
        if not self.epsilon:
            return actions
        draws = jax.random.uniform(jax.random.fold_in(key, 1), (len(actions), 1 + actions.shape[1]))
        share = self.epsilon * self.epsilon_decay ** state.private["replay"].added.astype(float)
        return jnp.where(draws[:, :1] < share, 2 * draws[:, 1:] - 1, actions)

    def faded(self, noise: Array, updates: Array) -> Array:
        if self.noise_decay == 1 or not self.noise:
            return noise
        return noise * jnp.maximum(self.noise_decay ** updates.astype(float), self.least_noise / self.noise)

    def new_weights(self, random: np.random.Generator, spaces: Spaces) -> Weights:
        observed, acted = spaces.observation_size, spaces.action_size
        return {
            "actor": Policy(new_network(random, (observed, *self.hidden, acted)), acted),
            "critic": new_network(random, (observed + acted, *self.hidden, 1)),
        }

    def followed(self, weights: Weights) -> Weights:
        return weights
