"""Shaping: from the joint speeds that a policy wants to the next knot within the limits."""

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from coarm.arm.arrays import Array, length, weighted_sum
from coarm.arm.spline import DECISION_PERIOD

# Knots are single precision, so each may be off by half of this. The limits leave room for it.
ROUNDING = 1e-6
# Tool speed depends on the pose, which changes during the segment.
_TOOL_SPEED_USED = 0.97


class Limits(eqx.Module):
    lower: Float[Array, "6"]
    upper: Float[Array, "6"]
    speed: Float[Array, "6"]
    acceleration: Float[Array, ""]
    jerk: Float[Array, ""]
    tool_speed: Float[Array, ""]
    clearance: Float[Array, ""]


def shape(
    limits: Limits, knots: Float[Array, "3 6"], wanted: Float[Array, "6"], jacobian: Float[Array, "6 3"]
) -> Float[Array, "6"]:
    """The knot after the last three. Speeds are cut for all joints together, to keep the direction."""
    tool_speed = length(weighted_sum(wanted, jacobian))
    excess = jnp.maximum(
        (abs(wanted) / (limits.speed - ROUNDING / DECISION_PERIOD)).max(),
        tool_speed / (_TOOL_SPEED_USED * limits.tool_speed),
    )
    wanted = wanted / jnp.maximum(excess, 1)
    back, forth = approach_speed(limits, jnp.stack([knots[2] - limits.lower, limits.upper - knots[2]]))
    return steer(limits, knots, jnp.clip(wanted, -back, forth))


def steer(limits: Limits, knots: Float[Array, "3 6"], wanted: Float[Array, "6"]) -> Float[Array, "6"]:
    """The next knot on the quickest way to the wanted speeds that does not overshoot them."""
    period = DECISION_PERIOD
    most = limits.acceleration - ROUNDING / period**2
    ramp = limits.jerk * period - ROUNDING / period**2  # how far acceleration may change in a period
    speed = (knots[2] - knots[1]) / period
    acceleration = (speed - (knots[1] - knots[0]) / period) / period

    # An acceleration of n + f ramps, wound down a ramp at a time, gains (n + 1)(f + n / 2) of these units.
    gain = (wanted - speed) / (ramp * period)
    ramps = jnp.floor(most / ramp)
    gain = gain / jnp.maximum(abs(gain).max() / ((ramps + 1) * (most / ramp - ramps / 2)), 1)
    ramps = jnp.floor((jnp.sqrt(1 + 8 * abs(gain)) - 1) / 2)
    aim = ramp * (gain / (ramps + 1) + jnp.sign(gain) * ramps / 2)

    acceleration = jnp.clip(aim, acceleration - ramp, acceleration + ramp)
    return knots[2] + (speed + acceleration * period) * period


def wish_for(limits: Limits, knots: Float[Array, "3 6"], knot: Float[Array, "6"]) -> Float[Array, "6"]:
    """The speeds to want, so that `steer` gives this knot: those reached if acceleration then winds down."""
    period, speed = DECISION_PERIOD, (knots[2] - knots[1]) / DECISION_PERIOD
    ramp = limits.jerk * period - ROUNDING / period**2
    size = ((knot - knots[2]) / period - speed) / period / ramp
    ramps = jnp.floor(abs(size))
    return speed + (ramps + 1) * (size - jnp.sign(size) * ramps / 2) * ramp * period


def stop_steps(limits: Limits) -> int:
    """Decisions enough to come to rest from any motion that shaping allows."""
    speed, jerk = float(np.max(limits.speed)), float(limits.jerk)
    braking = min(float(limits.acceleration), np.sqrt(speed * jerk))
    return int(np.ceil((speed / braking + 2 * braking / jerk) / DECISION_PERIOD + 0.01))


def approach_speed(limits: Limits, room: Array) -> Array:
    """A speed from which a joint can still stop in the room left, so that the guard seldom has to act."""
    braking = 0.8 * limits.acceleration
    reaction = braking * (DECISION_PERIOD + limits.acceleration / limits.jerk)
    return jnp.sqrt(reaction**2 + 2 * braking * jnp.maximum(room - 1e-4, 0)) - reaction
