"""Analytic policy gradient: follow the gradient of the reward straight through the model of the arm."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import PyTree
from pydantic import Field

from coarm.arm.arrays import Array
from coarm.learn.networks import Policy, new_network
from coarm.learn.optimiser import adam_step, muon_step, new_moments, new_muon_moments
from coarm.learn.protocol import Act, LearnerState, Outcome, Spaces
from coarm.learn.settings import LearnerSettings


class APG(LearnerSettings):
    learning_rate: float = Field(1e-2, gt=0)
    horizon: int = Field(10, ge=1, le=200)
    max_gradient: float = Field(1.0, gt=0)
    # The share of the gradient that passes back through the policy's own input. With all of it, a policy
    # that once overshoots gets exploding gradients and never recovers. With none, it is slow to settle.
    feedback: float = Field(0.78, ge=0, le=1)
    optimiser: Literal["adam", "muon"] = "adam"
    activation: Literal["tanh", "relu"] = "tanh"

    def init(self, seed: int, spaces: Spaces) -> LearnerState:
        sizes = (spaces.observation_size, *self.hidden, spaces.action_size)
        network = new_network(np.random.default_rng(seed), sizes, self.activation)
        weights = {"actor": Policy(network, spaces.action_size)}
        moments = new_muon_moments(weights) if self.optimiser == "muon" else new_moments(weights)
        return LearnerState(weights, moments, {"count": np.int32(0), "rounds": np.int32(spaces.rounds)})

    def update_through(
        self, state: LearnerState, rollout: Callable[[Act], tuple[Array, Outcome]]
    ) -> tuple[LearnerState, Outcome]:
        def loss(weights: dict[str, PyTree]) -> tuple[Array, Outcome]:
            def act(observations: Array, _: Array) -> Array:
                seen = jax.lax.stop_gradient(observations)
                return weights["actor"](seen + self.feedback * (observations - seen))

            reward, outcome = rollout(act)
            return -reward, outcome

        gradient, outcome = jax.grad(loss, has_aux=True)(state.weights)
        gradient, _ = optax.clip_by_global_norm(self.max_gradient).update(
            self.without_frozen(gradient), optax.EmptyState()
        )
        count = state.private["count"]
        # The last millimetre needs small steps, so the rate falls to nothing over the run.
        rate = self.learning_rate * jnp.cos(jnp.pi / 2 * count / state.private["rounds"]) ** 2
        step = muon_step if self.optimiser == "muon" else partial(adam_step, decay=0.99)
        weights, moments = step(state.weights, gradient, state.moments, count, rate)
        return LearnerState(weights, moments, state.private | {"count": count + 1}), outcome

    def policy(self, weights: dict[str, PyTree]) -> Policy:
        return weights["actor"]
