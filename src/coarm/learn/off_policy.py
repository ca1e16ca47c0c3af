"""What SAC and DDPG share: replay, a warm-up, slowly moving targets and several updates a round."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Literal

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import PyTree
from pydantic import Field

from coarm.arm.arrays import Array
from coarm.learn import replay
from coarm.learn.networks import Network, Policy
from coarm.learn.optimiser import adam_step, muon_step, new_moments, new_muon_moments, plain_step
from coarm.learn.protocol import LearnerState, Spaces, Steps
from coarm.learn.settings import LearnerSettings

Weights = dict[str, PyTree]

_STEPS: dict[str, Callable] = {"adam": adam_step, "muon": muon_step, "sgd": plain_step}


class OffPolicy(LearnerSettings):
    optimiser: Literal["adam", "muon", "sgd"] = "adam"
    learning_rate: float = Field(2e-3, gt=0)
    final_rate: float = Field(1.0, gt=0, le=1)  # the share of the learning rate left at the end of the run
    half_life: float | None = Field(None, gt=0)  # updates after which it has also fallen to a half
    ramp: int = Field(1, ge=1)  # updates over which it rises at the start
    reward_scale: float = Field(1.0, gt=0)
    discount: float = Field(0.99, ge=0, le=1)
    target_rate: float = Field(0.02, gt=0, le=1)
    batch: int = Field(128, ge=1, le=65_536)
    updates: int = Field(1, ge=1, le=1024)  # for each step of the agent's arms
    capacity: int = Field(100_000, ge=1, le=10_000_000)
    warm_up: int = Field(100, ge=0)  # steps in the replay before it stops acting at random
    learn_after: int = Field(0, ge=0)  # steps in the replay before the first update

    @abstractmethod
    def new_weights(self, random: np.random.Generator, spaces: Spaces) -> Weights: ...

    @abstractmethod
    def followed(self, weights: Weights) -> Weights:
        """The networks that have a target."""

    @abstractmethod
    def explore(self, weights: Weights, observations: Array, noise: Array) -> Array: ...

    @abstractmethod
    def loss(self, weights: Weights, targets: Weights, batch: Steps, noise: Array) -> Array:
        """The sum of all networks' losses. `noise` is two standard normal draws for each action."""

    def init(self, seed: int, spaces: Spaces) -> LearnerState:
        weights = self.new_weights(np.random.default_rng(seed), spaces)
        private = {
            "targets": self.followed(weights),
            "replay": replay.new_replay(self.capacity, spaces),
            "count": np.int32(0),
            "planned": np.float32(spaces.rounds * self.updates),
        }
        moments = new_muon_moments(weights) if self.optimiser == "muon" else new_moments(weights)
        return LearnerState(weights, moments, private)

    def numbers_held(self, spaces: Spaces) -> int:
        row = 2 * spaces.observation_size + spaces.action_size + 2
        layers = 4 * self.batch * sum(self.hidden)
        return 2 * super().numbers_held(spaces) + row * (self.capacity + self.updates * self.batch) + layers

    def started(self, state: LearnerState, earlier: Weights) -> LearnerState:
        state = super().started(state, earlier)
        return state._replace(private=state.private | {"targets": self.followed(state.weights)})

    def act(self, state: LearnerState, observations: Array, key: Array) -> Array:
        noise = jax.random.normal(key, (len(observations), state.weights["actor"].action_size))
        warm = state.private["replay"].added >= self.warm_up
        explored = self.explore(state.weights, observations, self.faded(noise, state.private["count"]))
        return jnp.where(warm, explored, jnp.tanh(noise))

    def faded(self, noise: Array, updates: Array) -> Array:
        """What is left of the exploration noise after so many updates."""
        return noise

    def update(self, state: LearnerState, steps: Steps, key: Array) -> LearnerState:
        memory = replay.add(state.private["replay"], steps._replace(reward=self.reward_scale * steps.reward))
        batch_key, noise_key = jax.random.split(key)
        batches = replay.sample(memory, batch_key, (self.updates, self.batch), steps)
        noises = jax.random.normal(noise_key, (self.updates, 2, *batches.action.shape[1:]))

        def learn(carry: tuple, drawn: tuple[Steps, Array]) -> tuple[tuple, None]:
            weights, moments, targets, count = carry
            gradient = self.without_frozen(jax.grad(self.loss)(weights, targets, *drawn))
            weights, moments = _STEPS[self.optimiser](
                weights, gradient, moments, count, self._rate(count, state.private["planned"])
            )
            targets = optax.incremental_update(self.followed(weights), targets, self.target_rate)
            return (weights, moments, targets, count + 1), None

        carry = (state.weights, state.moments, state.private["targets"], state.private["count"])

        def learn_all(carry: tuple) -> tuple:
            return jax.lax.scan(learn, carry, (batches, noises))[0]

        weights, moments, targets, count = (
            jax.lax.cond(memory.added >= self.learn_after, learn_all, lambda same: same, carry)
            if self.learn_after
            else learn_all(carry)
        )
        return LearnerState(
            weights, moments, state.private | {"targets": targets, "replay": memory, "count": count}
        )

    def _rate(self, count: Array, planned: Array) -> Array:
        rise = jnp.minimum((count + 1) / self.ramp, 1)
        fall = (1 - (1 - self.final_rate) * count / planned) / (1 + count / (self.half_life or np.inf))
        return self.learning_rate * rise * fall

    def policy(self, weights: Weights) -> Policy:
        return weights["actor"]


def value(critic: Network, observations: Array, actions: Array) -> Array:
    return critic(jnp.concatenate([observations, actions], axis=-1))[..., 0]
