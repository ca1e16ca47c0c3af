"""The training model of a position servo: a pure delay, then a first-order lag."""

import numpy as np
from jaxtyping import Float

from coarm.arm.arrays import Array, weighted_sum
from coarm.arm.spline import DECISION_PERIOD, knot_weights

KNOTS = 8  # the segment's four, and enough before them for the longest delay that a cell may state

_SLICES = 10


def response(delay: Float[Array, "arms"], lag: Float[Array, "arms"]) -> Float[Array, "arms knots"]:
    """How far each of the last knots pulls the arm towards itself over one decision period."""
    edges = np.linspace(-DECISION_PERIOD, 0, _SLICES + 1)
    shares = np.diff(np.exp(edges / np.maximum(lag, 1e-4)[:, None]))
    times = (KNOTS - 3) * DECISION_PERIOD + (edges[:-1] + edges[1:]) / 2 - delay[:, None]
    return np.einsum("as,ask->ak", shares, knot_weights(times, KNOTS))


def follow(joints: Float[Array, "6"], knots: Float[Array, "knots 6"], pull: Float[Array, "knots"]) -> Array:
    return joints + weighted_sum(pull, knots - joints)
