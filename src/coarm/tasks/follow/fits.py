"""A bank of least-squares fits to a goal's last sightings, and the policy's blend of them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from coarm.arm.arrays import Array, length
from coarm.arm.spline import DECISION_PERIOD

HISTORY = 40  # sightings, one for each decision, oldest first
TIMES = (np.arange(HISTORY) - HISTORY + 1) * DECISION_PERIOD

History = Float[Array, "history 3"]
# From the sightings and the seconds ahead of the last one, to a position and a velocity.
Predictor = Callable[[History, Array], tuple[Array, Array]]

_SHARPNESS = 8.0


class Fit(NamedTuple):
    terms: int  # 1 for a goal at rest, 2 for a line, 3 for a curve
    window: int = HISTORY
    turn_rate: float = 1e-2  # rad/s of the circle that three terms fit exactly; near 0, a parabola
    forgetting: float = 1.0  # each sighting's weight against the next one's


class Fits(eqx.Module):
    solvers: Float[Array, "fits 3 history"]  # from sightings to position, velocity and acceleration
    shapes: Float[Array, "fits history 3"]  # and back
    windows: Float[Array, "fits history"]
    turn_rates: Float[Array, "fits"]

    def __init__(self, *fits: Fit) -> None:
        self.turn_rates = np.array([fit.turn_rate for fit in fits])
        self.shapes = _shapes(np, self.turn_rates[:, None], TIMES)
        ages = np.arange(HISTORY)[::-1]
        weights = np.array([(ages < fit.window) * fit.forgetting**ages for fit in fits])
        used = np.array([np.arange(3) < fit.terms for fit in fits])
        roots = np.sqrt(weights)
        self.solvers = np.linalg.pinv(roots[..., None] * self.shapes * used[:, None], 1e-10) * roots[:, None]
        self.windows = weights / weights.sum(axis=1, keepdims=True)

    def states(self, history: History) -> Float[Array, "fits 3 3"]:
        """Positions count from the last sighting."""
        return (self.solvers.reshape(-1, HISTORY) @ (history - history[-1])).reshape(-1, 3, 3)

    def misses(self, history: History) -> Float[Array, "fits history 3"]:
        return history - history[-1] - self.shapes @ self.states(history)

    def mean_squares(self, misses: Float[Array, "fits history 3"]) -> Float[Array, "fits"]:
        return (self.windows * (misses**2).sum(axis=-1)).sum(axis=-1) + 1e-8

    def blend(self, weights: Float[Array, "fits"], history: History, ahead: Array) -> tuple[Array, Array]:
        """The position so far ahead, and the mean velocity over the decision period after that."""
        times = ahead + np.array([0, DECISION_PERIOD])
        shapes = weights[:, None, None] * _shapes(jnp, self.turn_rates[:, None], times)
        now, later = (shapes[..., None] * self.states(history)[:, None]).sum(axis=(0, 2))
        return history[-1] + now, (later - now) / DECISION_PERIOD


def _shapes(xp: Array, rates: Array, times: Array) -> Array:
    angles = rates * times
    return xp.stack([1 + 0 * angles, xp.sin(angles) / rates, 2 * (xp.sin(angles / 2) / rates) ** 2], axis=-1)


# Long windows average the noise away. Short ones are for just after a start, a stop or a turn.
BANK = Fits(
    Fit(3),
    *(Fit(3, turn_rate=rate) for rate in (0.8, 1.2, 1.5, 1.8, 2.2)),
    *(Fit(3, window, rate) for window in (24, 14) for rate in (1e-2, 1.8)),
    Fit(3, 8),
    *(Fit(2, window) for window in (HISTORY, 20, 10, 5, 3)),
    *(Fit(1, window) for window in (HISTORY, 12, 3)),
)
ACTION_SIZE = len(BANK.turn_rates)
_LONG = 6  # the first fits, which differ only in their turn rate
_LONG_LINE = 11
OBSERVATION_SIZE = 2 * ACTION_SIZE + _LONG + 5


def observe(history: History, ahead: Array) -> Float[Array, "observation"]:
    """How well each fit explains the sightings, against their noise. No direction is special."""
    states, misses = BANK.states(history), BANK.misses(history)
    squares = BANK.mean_squares(misses)
    noise = (jnp.diff(history, 3, axis=0) ** 2).sum(axis=-1).mean() / 20 + 1e-8
    speed, acceleration = length(states[0, 1]), length(states[0, 2])
    return jnp.concatenate(
        [
            jnp.log(squares / noise) / 2,
            jnp.log1p(30 * (squares[:_LONG] / squares[:_LONG].min() - 1)) / 2,
            jnp.log1p(length(misses[:, -2:].mean(axis=1)) / jnp.sqrt(noise)),
            jnp.log1p(jnp.stack([speed, acceleration, length(states[_LONG_LINE, 1])]) / jnp.sqrt(noise)) / 2
            - 1,
            jnp.stack([jnp.log(noise / 3e-6) / 2, 5 * ahead - 1.5]),
        ]
    )


def blended(action: Float[Array, "action"], history: History, ahead: Array) -> tuple[Array, Array]:
    return BANK.blend(jax.nn.softmax(_SHARPNESS * action), history, ahead)


def learned_predictor(policy: Callable[[Array], Array]) -> Predictor:
    return lambda history, ahead: blended(policy(observe(history, ahead)), history, ahead)


def classical_predictor(choices: Sequence[Fit], sharpness: float = 1.0) -> Predictor:
    """Nothing is learned: each fit counts by its likelihood. One alone is a Kalman filter that forgets."""
    fits = Fits(*choices)

    def predict(history: History, ahead: Array) -> tuple[Array, Array]:
        squares = fits.mean_squares(fits.misses(history))
        return fits.blend(jax.nn.softmax(-sharpness * squares / squares.min()), history, ahead)

    return predict
