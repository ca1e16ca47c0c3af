"""Following a path through the limiter, by steering for a point a little way along it."""

import jax
import numpy as np

from coarm.arm.limiter import Limiter
from coarm.arm.spline import DECISION_PERIOD
from coarm.compiling import jit
from coarm.control.paths import Path, PathBlocked
from coarm.robots.protocol import Plan

_ARRIVED = 1e-5  # radians
_PATIENCE = 30  # decisions that the guard may refuse without any headway

_decide = jit(Limiter.decide)


def compile_for(limiter: Limiter) -> None:
    """Limiters with as many knots, capsules and boxes share their compiled code."""
    jax.block_until_ready(_decide(limiter, limiter.at_rest(np.zeros(6)), np.zeros(6, np.float32)))


class Follower:
    """It steers the commands, not the measured arm, so servo lag cannot make it swing."""

    def __init__(self, limiter: Limiter, path: Path) -> None:
        self._limiter, self._path = jax.device_put(limiter), path
        self._lengths = np.r_[0, np.linalg.norm(np.diff(path, axis=0), axis=-1).cumsum()]
        self._along = 0.0
        self._caution, self._refusals = 1.0, 0

        limits = limiter.limits
        self._top_speed = float(np.linalg.norm(limits.speed))
        self._braking = min(float(limits.acceleration), np.sqrt(np.min(limits.speed) * limits.jerk)) / 2
        self._reaction = self._braking * (DECISION_PERIOD + 2 * self._braking / float(limits.jerk))

    def decide(self, plan: Plan) -> Plan | None:
        """None once the plan stops at the path's end."""
        knot = plan[3].astype(float)
        if np.abs(plan[2:] - self._path[-1]).max() < _ARRIVED:
            return None
        step = float(np.linalg.norm(plan[3] - plan[2]))
        self._advance(knot, step)
        ahead = min(self._along + max(1.5 * step, 0.003), self._lengths[-1])
        heading = self._point(ahead) - knot
        distance = float(np.linalg.norm(heading)) + 1e-12
        left = distance + self._lengths[-1] - ahead
        speed = min(np.sqrt(self._reaction**2 + 2 * self._braking * left) - self._reaction, self._top_speed)
        wanted = (self._caution * speed / distance * heading).astype(np.float32)

        proposal, refused = jax.device_get(_decide(self._limiter, plan, wanted))
        # The guard's margin grows with speed, so a slower arm gets through where a fast one is refused.
        self._caution = self._caution / 2 if refused else min(self._caution * 1.15, 1)
        self._refusals = 0 if step > 1e-4 else self._refusals + bool(refused)
        if self._refusals > _PATIENCE:
            raise PathBlocked("the limiter allows no further move along the path.")
        return proposal

    def _advance(self, knot: np.ndarray, step: float) -> None:
        nearby = np.minimum(self._along + np.linspace(0, 2 * step + 1e-3, 64), self._lengths[-1])
        self._along = float(nearby[np.linalg.norm(self._point(nearby) - knot, axis=-1).argmin()])

    def _point(self, along: np.ndarray | float) -> np.ndarray:
        return np.stack([np.interp(along, self._lengths, joint) for joint in self._path.T], axis=-1)
