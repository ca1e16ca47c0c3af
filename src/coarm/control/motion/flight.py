"""Flying a path through the limiter. The policy's routes and the planners' paths are flown alike."""

from collections.abc import Callable
from typing import Protocol

import jax
import jax.numpy as jnp
import numpy as np

from coarm.arm.arrays import Array
from coarm.arm.shaping import wish_for
from coarm.arm.spline import DECISION_PERIOD
from coarm.arm.timing import Timed, gentle, gently, joints_at_times, smoothing_knots, time_path
from coarm.cell.cell import Cell
from coarm.compiling import jit
from coarm.control.paths import PathBlocked
from coarm.robots.protocol import Plan, is_at_rest
from coarm.tasks.route.goals import joints_for

_POINTS = 40
_OFF_COURSE = 0.004  # radians
_OFF_ROUGH_COURSE = 0.1  # the arm swings wide of a sharp corner, and comes back
_ARRIVED = 1e-5
_GRAZE_SECONDS = 1.0
_PACES = (1.0, 0.8, 0.4, 0.15)  # of each attempt


def spread(points: int = _POINTS) -> np.ndarray:
    """Shares of a path's way, closer together at its ends, where goals lie near things."""
    even = np.linspace(0, 1, points)
    return even - 0.8 * np.sin(2 * np.pi * even) / (2 * np.pi)


def braking(cell: Cell) -> Callable[[Plan], Plan | None]:
    """Gives one decision of a smooth stop, or None once at rest. The guard's own stop is a hard one."""
    limiter, limits = cell.limiter, gentle(cell.limiter.limits)
    brake = jit(lambda plan: gently(limiter, limits, plan, jnp.zeros(6))[0])
    brake(limiter.at_rest(cell.home))
    return lambda plan: None if is_at_rest(plan[1:]) else np.asarray(brake(plan))


class Flight:
    """Times paths and steps along them, in one cell. Without `smooth`, only the limiter holds jerk down."""

    def __init__(self, cell: Cell, smooth: bool = True) -> None:
        self.cell, limiter = cell, cell.limiter
        limits = gentle(limiter.limits)
        self._knots = knots = smoothing_knots(limits) if smooth else 1
        off_course = _OFF_COURSE if smooth else _OFF_ROUGH_COURSE
        self._spread = spread()[:, None]
        self._time = jit(lambda path, pace: time_path(limiter, limits, path, pace))

        def step(timed: Timed, plan: Array, number: Array) -> tuple[Array, Array]:
            joints = joints_at_times(timed, (number - np.arange(knots)) * DECISION_PERIOD)
            knot = joints[0] + (joints - joints[0]).mean(axis=0)
            plan, refused = limiter.decide(plan, wish_for(limiter.limits, plan[1:4], knot))
            return plan, jnp.stack([refused, abs(plan[3] - knot).max() > off_course])

        self._step = jit(step)
        self.brake = braking(cell)

    def timed(self, path: Array, pace: float = 1.0) -> Timed:
        return self._time(path, np.float32(pace))

    def straight(self, start: np.ndarray, goal: np.ndarray, pace: float = 1.0) -> Timed:
        return self.timed((start + self._spread * (goal - start)).astype(np.float32), pace)

    def step(self, timed: Timed, plan: Plan, number: int) -> tuple[Plan, bool, bool]:
        """The next plan, whether the guard refused, and whether the arm has left the path."""
        proposal, flags = map(np.asarray, self._step(timed, plan, np.float32(number)))
        return proposal, bool(flags[0]), bool(flags.any())

    def decisions(self, timed: Timed) -> int:
        return int(np.ceil(np.asarray(timed.times)[-1] / DECISION_PERIOD)) + self._knots - 1

    def compile(self, points: int = _POINTS) -> None:
        home = self.cell.home
        timed = self.timed(np.linspace(home, home + 0.01, points, dtype=np.float32))
        jax.block_until_ready(self.step(timed, self.cell.limiter.at_rest(home), 1))


def cost(timed: Timed) -> float:
    """Seconds, and more for the risk of a graze. Infinite for a path that is not clear."""
    if not np.asarray(timed.is_clear):
        return np.inf
    return float(np.asarray(timed.times)[-1] + _GRAZE_SECONDS * np.asarray(timed.grazes))


def is_good(timed: Timed, hindrance: float = 0.05) -> bool:
    """Whether to take it without a look at others: it is well clear, and loses few seconds near things."""
    return bool(
        np.asarray(timed.is_clear) & ~np.asarray(timed.grazes) & (np.asarray(timed.hindrance) < hindrance)
    )


class Planner(Protocol):
    flight: Flight

    def plan(self, start: np.ndarray, goal: np.ndarray, pace: float = 1.0) -> Timed:
        """A clear path between these joints. Raises `PathBlocked` if it finds none."""


class Pilot(Protocol):
    """Steers one arm to one goal."""

    def decide(self, plan: Plan, measured: np.ndarray) -> tuple[Plan, bool] | None:
        """The next plan and whether the guard refused; None at the end. `PathBlocked` if it gives up."""


PilotFor = Callable[[np.ndarray], Pilot]  # from the goal's pose


class PathPilot:
    """Plans from rest, and flies the path. Turned off that by the guard, it stops and tries slower."""

    def __init__(self, planner: Planner, goal_joints: np.ndarray) -> None:
        self._planner, self._goal = planner, goal_joints
        self._timed: Timed | None = None
        self._number = self._last = self._attempts = 0

    def decide(self, plan: Plan, measured: np.ndarray) -> tuple[Plan, bool] | None:
        flight = self._planner.flight
        if self._number >= self._last and np.abs(plan[1:] - self._goal).max() < _ARRIVED:
            return None
        if self._timed is None:
            if (slower := flight.brake(plan)) is not None:
                return slower, False
            if self._attempts == len(_PACES):
                raise PathBlocked("the arm has stalled: the limiter allows no further move towards the goal.")
            self._timed = self._planner.plan(plan[3].astype(float), self._goal, _PACES[self._attempts])
            self._number, self._last, self._attempts = 0, flight.decisions(self._timed), self._attempts + 1
        self._number += 1
        proposal, refused, off_course = flight.step(self._timed, plan, self._number)
        if off_course or self._number > self._last + 20:
            self._timed, self._last = None, 0
            if (slower := flight.brake(plan)) is not None:
                proposal = slower
        return proposal, refused


def path_pilots(planner: Planner) -> PilotFor:
    return lambda pose: PathPilot(planner, joints_for(planner.flight.cell, pose))
