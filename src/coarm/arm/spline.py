"""Sampling: the smooth path that a plan of knots stands for.

A plan is a row of joint positions, one for each decision, read as a uniform cubic B-spline. The spline's
position, speed, acceleration and jerk lie within those of its knots and their differences, so limits that
hold for the knots hold at every instant.
"""

import numpy as np
from jaxtyping import Float

from coarm.arm.arrays import Array

DECISION_PERIOD = 0.05  # seconds

_BASIS = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6


def knot_weights(times: Float[Array, "..."], knots: int, derivative: int = 0) -> Float[Array, "... knots"]:
    """How much each knot adds to the path at each time. Past the plan's end, the path stays there."""
    phase = np.clip(np.asarray(times, float) / DECISION_PERIOD, 0, knots - 3)
    segment = np.minimum(phase.astype(int), knots - 4)
    polynomials = np.polynomial.polynomial.polyder(_BASIS, derivative, scl=1 / DECISION_PERIOD)
    powers = (phase - segment)[..., None] ** np.arange(len(polynomials))
    weights = np.zeros((*phase.shape, knots))
    np.put_along_axis(weights, segment[..., None] + np.arange(4), powers @ polynomials, axis=-1)
    return weights


def sample(plan: Float[Array, "... knots 6"], times: Float[Array, "times"]) -> Float[Array, "... times 6"]:
    """Joint targets at seconds since the decision: the committed segment, then its stop, then rest."""
    return knot_weights(times, plan.shape[-2]) @ np.asarray(plan, float)
