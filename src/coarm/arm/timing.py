"""Timing: how fast the arm can fly a path in joint space, smoothly and with no need for the guard to act."""

from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Bool, Float

from coarm.arm.arrays import Array, length
from coarm.arm.limiter import CHECKS_PER_SEGMENT, Limiter
from coarm.arm.shaping import Limits, approach_speed, shape, wish_for
from coarm.arm.spline import DECISION_PERIOD

SEVERE_JERK = 0.5  # the share of the cell's jerk limit above which a joint's command counts as severe

_SPEED_USED, _TOOL_SPEED_USED, _ACCELERATION_USED = 0.99, 0.95, 0.92
_SPARE_MARGIN = 1.4  # times the guard's own, for the curve of the stop that it checks
_CRAWL = 2e-3  # rad/s
_GRAZE = 0.004  # metres


class Timed(NamedTuple):
    """Speeds and distances are along the path, in radians of all joints together."""

    path: Float[Array, "points 6"]
    tangents: Float[Array, "points 6"]
    speeds: Float[Array, "points"]
    times: Float[Array, "points"]
    is_clear: Bool[Array, ""]  # at its points
    grazes: Bool[Array, ""]  # between them it may come so near something that the guard stops it
    hindrance: Float[Array, ""]  # about the seconds lost by slowing down near things


def gentle(limits: Limits) -> Limits:
    """The limits within which no jerk is severe."""
    acceleration = min(
        _ACCELERATION_USED * limits.acceleration, np.sqrt(limits.speed.min() * limits.jerk) / 2
    )
    lower = (acceleration, 0.95 * SEVERE_JERK * limits.jerk, _TOOL_SPEED_USED * limits.tool_speed)
    return eqx.tree_at(
        lambda it: (it.acceleration, it.jerk, it.tool_speed), limits, tuple(map(np.array, lower))
    )


def gently(limiter: Limiter, limits: Limits, plan: Array, wanted: Array) -> tuple[Array, Array]:
    """As `limiter.decide`, within the lower `limits`."""
    knots = plan[1:4]
    jacobian = limiter.kinematics.jacobian(limiter.kinematics.frames(1.5 * knots[2] - 0.5 * knots[1]))
    return limiter.decide(plan, wish_for(limiter.limits, knots, shape(limits, knots, wanted, jacobian)))


def smoothing_knots(limits: Limits) -> int:
    """A mean over so many decisions turns full acceleration into full braking within the jerk limit."""
    return int(np.ceil(2 * limits.acceleration / (limits.jerk * DECISION_PERIOD)))


def time_path(limiter: Limiter, limits: Limits, path: Float[Array, "points 6"], pace: Array) -> Timed:
    """The quickest way from rest to rest within `limits`. `pace` is a share of the speeds that they allow."""
    steps = jnp.diff(path, axis=0)
    lengths = jnp.sqrt((steps**2).sum(axis=-1) + 1e-16)
    directions = steps / lengths[:, None]
    spans = lengths[1:, None] + lengths[:-1, None]
    between = (lengths[1:, None] * directions[:-1] + lengths[:-1, None] * directions[1:]) / spans
    tangents = jnp.concatenate([directions[:1], between, directions[-1:]])
    # Rounding makes the directions of very short steps random.
    bends = jnp.pad(2 * jnp.diff(directions, axis=0) / jnp.maximum(spans, 2e-3), ((1, 1), (0, 0)))

    frames = limiter.kinematics.frames(path)
    room = jnp.where(tangents > 0, limits.upper - path, path - limits.lower)
    fastest = _SPEED_USED * jnp.minimum(limits.speed, approach_speed(limiter.limits, room))
    tool_rate = length((tangents[..., None] * limiter.kinematics.jacobian(frames)).sum(axis=-2))
    unhindered = jnp.minimum(
        jnp.minimum((fastest + _CRAWL) / abs(tangents), jnp.sqrt(limits.acceleration / abs(bends))).min(-1),
        limits.tool_speed / tool_rate,
    )
    is_clear, grazes, guarded = _guard_speeds(limiter, steps, lengths, tangents, frames)
    caps = pace * jnp.stack([jnp.minimum(unhindered, guarded), unhindered])
    speeds = jax.vmap(lambda cap: _reachable_speeds(limits, cap, lengths, tangents, bends))(caps)
    seconds = 2 * lengths / (speeds[:, 1:] + speeds[:, :-1])
    times = jnp.pad(seconds[0].cumsum(), (1, 0))
    return Timed(path, tangents, speeds[0], times, is_clear, grazes, times[-1] - seconds[1].sum())


def joints_at_times(timed: Timed, times: Float[Array, "times"]) -> Float[Array, "times 6"]:
    """Between two points the path is a cubic, and the speed changes evenly."""
    first = jnp.clip((times[:, None] >= timed.times).sum(axis=-1) - 1, 0, len(timed.times) - 2)
    began, seconds = timed.times[first], timed.times[first + 1] - timed.times[first]
    phase = jnp.clip((times - began) / jnp.maximum(seconds, 1e-9), 0, 1)
    before, after = timed.speeds[first], timed.speeds[first + 1]
    share = (phase * (2 * before + phase * (after - before)) / (before + after))[:, None]
    step = timed.path[first + 1] - timed.path[first]
    size = jnp.linalg.norm(step, axis=-1, keepdims=True)
    leaving, arriving = size * timed.tangents[first] - step, size * timed.tangents[first + 1] - step
    return timed.path[first] + share * (step + (1 - share) * ((1 - share) * leaving - share * arriving))


def _guard_speeds(
    limiter: Limiter, steps: Array, lengths: Array, tangents: Array, frames: Array
) -> tuple[Bool[Array, ""], Bool[Array, ""], Float[Array, "points"]]:
    """The guard wants a margin that grows with speed, and room for a stop straight ahead."""
    collision, limits = limiter.collision, limiter.limits
    ends = collision.ends(frames)
    gaps = collision.gaps(ends)
    is_clear = (gaps >= jnp.minimum(limits.clearance, gaps[0] - 1e-5)).all() & (gaps > 0).all()

    def ahead(change: Array) -> Array:
        rates = change / jnp.maximum(lengths, 1e-4)[:, None]
        return jnp.concatenate([rates, rates[-1:]])

    closing, falling = ahead(collision.closing(steps, jnp.diff(ends, axis=0))), ahead(gaps[:-1] - gaps[1:])
    # A gap that falls and then rises is least between two points.
    dips = jnp.maximum(falling[:-2] - falling[1:-1], 0) * (lengths[1:] + lengths[:-1])[:, None] / 4
    gaps = gaps - jnp.pad(dips, ((1, 1), (0, 0)))
    grazes = (gaps < jnp.minimum(limits.clearance + _GRAZE, jnp.minimum(gaps[0], gaps[-1]) - 1e-4)).any()
    slack = jnp.maximum(
        gaps - jnp.where(falling < 0, jnp.minimum(limits.clearance, gaps / 2), limits.clearance), 0
    )
    falling = jnp.maximum(falling, 0)
    margin = _SPARE_MARGIN * closing * DECISION_PERIOD / CHECKS_PER_SEGMENT / 2
    linear = margin + falling * limits.acceleration / limits.jerk
    square = falling * abs(tangents).max(axis=-1, keepdims=True) / (2 * limits.acceleration)
    speeds = 2 * slack / (linear + jnp.sqrt(linear**2 + 4 * square * slack) + 1e-9)
    return is_clear, grazes, jnp.where(closing > 1e-6, speeds, jnp.inf).min(axis=-1) + _CRAWL


def _reachable_speeds(limits: Limits, caps: Array, lengths: Array, tangents: Array, bends: Array) -> Array:
    """Backwards from the end, then forwards from the start, as hard as the bends leave room for."""

    def sweep(caps: Array, lengths: Array, tangents: Array, bends: Array) -> Array:
        def step(square: Array, here: tuple) -> tuple[Array, Array]:
            cap, span, *ends = here
            spare = [
                (limits.acceleration - jnp.sign(t) * b * square) / abs(t) for t, b in (ends[:2], ends[2:])
            ]
            square = jnp.minimum(cap, square + 2 * span * jnp.maximum(jnp.minimum(*spare).min(), 0))
            return square, square

        rows = (caps[1:], lengths, tangents[:-1], bends[:-1], tangents[1:], bends[1:])
        return jnp.pad(jax.lax.scan(step, jnp.zeros(()), rows)[1], (1, 0))

    backwards = sweep(caps[::-1] ** 2, lengths[::-1], -tangents[::-1], bends[::-1])[::-1]
    return jnp.sqrt(sweep(backwards, lengths, tangents, bends)) + 1e-9
