"""The limiter. A policy proposes joint speeds; a segment is committed only if a safe stop follows it."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Bool, Float

from coarm.arm.arrays import Array, length, weighted_sum, with_slopes
from coarm.arm.collision import Collision
from coarm.arm.kinematics import Kinematics
from coarm.arm.shaping import ROUNDING, Limits, shape, steer, stop_steps
from coarm.arm.spline import DECISION_PERIOD, knot_weights

CHECKS_PER_SEGMENT = 2
_TOOL_SPEED_CHECKED = 0.99  # the rest is for what a parabola leaves out


class Limiter(eqx.Module):
    """Turns each decision into a plan, which `coarm.arm.spline.sample` reads at the servo's rate.

    A plan's first four knots make the segment for the coming decision period, and the rest bring the arm
    to a stop. So an arm that gets no further plan ends at rest, clear of everything.
    """

    kinematics: Kinematics
    collision: Collision
    limits: Limits
    knots: int = eqx.field(static=True)

    def __init__(self, kinematics: Kinematics, collision: Collision, limits: Limits) -> None:
        self.kinematics, self.collision, self.limits = kinematics, collision, limits
        self.knots = 4 + stop_steps(limits) + 2

    def at_rest(self, joints: Float[Array, "... 6"]) -> Float[Array, "... knots 6"]:
        return np.repeat(np.asarray(joints, np.float32)[..., None, :], self.knots, axis=-2)

    def gaps(self, joints: Float[Array, "... 6"]) -> Float[Array, "... gaps"]:
        return self.collision.gaps(self.collision.ends(self.kinematics.frames(joints)))

    def moving_gaps(self, joints: Float[Array, "6"]) -> Float[Array, "gaps"]:
        """As `gaps`, in JAX, with a derivative that is cheap to take."""
        frames = self.kinematics.frames(jax.lax.stop_gradient(joints))
        return with_slopes(
            self.collision.gaps(self.collision.ends(frames)), self.collision.slopes(frames), joints
        )

    def shape(self, knots: Float[Array, "3 6"], wanted: Float[Array, "6"]) -> Float[Array, "6"]:
        """The next knot, without the guard. Cheap and differentiable, for training."""
        midway = jax.lax.stop_gradient(1.5 * knots[2] - 0.5 * knots[1])
        return shape(self.limits, knots, wanted, self.kinematics.jacobian(self.kinematics.frames(midway)))

    def decide(
        self, plan: Float[Array, "knots 6"], wanted: Float[Array, "6"]
    ) -> tuple[Float[Array, "knots 6"], Bool[Array, ""]]:
        """The plan for the next period, and whether the guard refused and went on with the old stop."""
        recent = plan[1:4]
        proposal = self._with_stop(jnp.concatenate([recent, self.shape(recent, wanted)[None]]))
        safe = self._is_safe(proposal)
        return jnp.where(safe, proposal, jnp.concatenate([plan[1:], plan[-1:]])), ~safe

    def _with_stop(self, segment: Float[Array, "4 6"]) -> Float[Array, "knots 6"]:
        def brake(recent: Array, _: None) -> tuple[Array, Array]:
            knot = steer(self.limits, recent, jnp.zeros(6))
            return jnp.concatenate([recent[1:], knot[None]]), knot

        return jnp.concatenate([segment, jax.lax.scan(brake, segment[1:], length=self.knots - 4)[1]])

    def _is_safe(self, plan: Float[Array, "knots 6"]) -> Bool[Array, ""]:
        """Every test is written so that NaN fails it."""
        limits = self.limits
        segments = self.knots - 3
        times = np.linspace(0, segments * DECISION_PERIOD, segments * CHECKS_PER_SEGMENT + 1)
        offsets = plan - plan[0]  # keeps the rounding of large angles out of the differences
        joints = plan[0] + knot_weights(times, self.knots) @ offsets
        speeds = knot_weights(times, self.knots, derivative=1) @ offsets
        frames = self.kinematics.frames(joints)

        stops = (abs(plan[-3:] - plan[-1]) <= ROUNDING / 10).all()
        # A joint that starts outside its range may stay or come back.
        lower, upper = jnp.minimum(limits.lower, plan[2]), jnp.maximum(limits.upper, plan[2])
        in_range = ((plan[3:] >= lower) & (plan[3:] <= upper)).all()
        velocities = weighted_sum(speeds, self.kinematics.jacobian(frames))
        return stops & in_range & self._slow_enough(velocities) & self._stays_clear(joints, frames)

    def _slow_enough(self, velocities: Float[Array, "times 3"]) -> Bool[Array, ""]:
        """In a segment the tool's velocity is nearly a parabola, so it stays within its Bezier points."""
        start, middle, end = velocities[:-2:2], velocities[1::2], velocities[2::2]
        bulge = (start - 2 * middle + end) / 4
        hull = jnp.concatenate([velocities, (start + middle) / 2 - bulge, (middle + end) / 2 - bulge])
        return (length(hull) <= _TOOL_SPEED_CHECKED * self.limits.tool_speed).all()

    def _stays_clear(self, joints: Float[Array, "times 6"], frames: Array) -> Bool[Array, ""]:
        ends = self.collision.ends(frames)
        gaps = self.collision.gaps(ends)
        closing = self.collision.closing(jnp.diff(joints, axis=0), jnp.diff(ends, axis=0))
        # The least that a gap can be between two checks, so nothing thin slips through. It also widens
        # the margin with speed, which is when a lagging arm cuts corners.
        least = (gaps[:-1] + gaps[1:] - closing) / 2
        # An arm that is already closer than the margin may move along or away, but not closer.
        leaving = (gaps[1:] >= gaps[:-1] - ROUNDING) & (least > gaps[:-1] / 2) & (least > 0)
        return ((least >= self.limits.clearance) | leaving).all()
