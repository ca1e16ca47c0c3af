"""Learning to predict: an episode is one decision, on the sightings of one goal."""

from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from coarm.arm.arrays import Array, length
from coarm.tasks.follow import fits
from coarm.tasks.follow.courses import any_courses
from coarm.tasks.protocol import Verdict

_POOL = 16_384
_NOISE = (0.0003, 0.003)  # metres
_AHEAD = (0.1, 0.5)  # seconds
_CLOSE = 0.005


class FollowState(NamedTuple):
    history: Float[Array, "history 3"]
    ahead: Float[Array, ""]
    coming: Float[Array, "2 3"]  # where the goal will be, and a period later
    action: Float[Array, "action"]


class FollowTask(eqx.Module):
    """Goals rest, or run on lines and circles. One in three changes its speed, as a conveyor does.

    Nothing in it depends on the cell.
    """

    tracks: Float[Array, "pool history+2 3"]
    aheads: Float[Array, "pool"]
    noises: Float[Array, "pool history 3"]

    action_size = property(lambda _: fits.ACTION_SIZE)
    episode_steps = property(lambda _: 1)
    hold_steps = property(lambda _: 1)

    def __init__(self, seed: int = 0) -> None:
        random = np.random.default_rng(seed)
        self.aheads = random.uniform(*_AHEAD, _POOL)
        coming = self.aheads[:, None] + (0, fits.DECISION_PERIOD)
        times = np.column_stack([np.tile(fits.TIMES, (_POOL, 1)), coming])
        before, after = 0.3 * np.sqrt(random.random((2, _POOL, 1))) * (random.random((2, _POOL, 1)) > 0.25)
        change = np.where(random.random((_POOL, 1)) < 1 / 3, random.uniform(-2, -0.05, (_POOL, 1)), -3)
        travel = np.where(times < change, before, after) * (times - change)
        self.tracks = any_courses(random, _POOL, random.random(_POOL) < 0.6, (0.12, 2)).after(travel)
        sizes = np.exp(random.uniform(np.log(_NOISE[0]), np.log(_NOISE[1]), (_POOL, 1, 1)))
        self.noises = sizes * random.normal(size=(_POOL, fits.HISTORY, 3))

    def reset(self, key: Array) -> FollowState:
        row, noise, unseen = jax.random.bits(key, (3,)) % _POOL
        track = jnp.asarray(self.tracks)[row]
        history = track[:-2] + jnp.asarray(self.noises)[noise]
        # A goal that has only just come into view: its first sighting stands in for those before.
        first = jnp.where(unseen < _POOL // 8, unseen % (fits.HISTORY - 2), 0)
        history = history[jnp.maximum(jnp.arange(fits.HISTORY), first)]
        return FollowState(history, jnp.asarray(self.aheads)[row], track[-2:], jnp.zeros(fits.ACTION_SIZE))

    def observe(self, state: FollowState) -> Float[Array, "observation"]:
        return fits.observe(state.history, state.ahead)

    def step(self, state: FollowState, action: Float[Array, "action"]) -> FollowState:
        return state._replace(action=action)

    def rewards(self, state: FollowState, action: Float[Array, "action"]) -> dict[str, Array]:
        return {"distance": -jnp.log1p(self._errors(state) / 0.002).mean()}

    def judge(self, state: FollowState) -> Verdict:
        error = self._errors(state)[0]
        return Verdict(error <= _CLOSE, error)

    def _errors(self, state: FollowState) -> Float[Array, "2"]:
        position, velocity = fits.blended(state.action, state.history, state.ahead)
        return length(jnp.stack([position, position + velocity * fits.DECISION_PERIOD]) - state.coming)
