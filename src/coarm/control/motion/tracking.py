"""Following a moving goal with the tool down: predict it, pursue it, and go round what is in the way."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from coarm.arm.arrays import Array, length
from coarm.arm.inverse import tool_down
from coarm.arm.spline import DECISION_PERIOD
from coarm.arm.timing import gentle
from coarm.cell.cell import Cell
from coarm.cell.reachability import is_clear, joints_at
from coarm.compiling import jit
from coarm.control.motion.flight import PathPilot, Planner, braking
from coarm.control.motion.pursuit import Pursued, pursue
from coarm.control.paths import PathBlocked
from coarm.robots.protocol import Plan
from coarm.robots.state import RobotStopped
from coarm.tasks.follow.fits import HISTORY, Fit, Predictor, classical_predictor

LEARNED_GAIN = 0.4

_USUAL_LAG = 0.11  # seconds by which the arm trails its last knot, until that has been measured
_LAG_MEMORY = 0.98
_STILL_SPEED, _STILL_GAIN = 0.006, 0.004
_SETTLES_WITHIN, _STAYS_WITHIN = 0.0007, 0.002  # metres; the gap between them keeps noise from waking the arm
_FASTEST_GOAL = 0.5  # m/s


class Steering(NamedTuple):
    predictor: Predictor
    gain: float


def tuned_baseline(window: int = 40, rates: int = 73, sharpness: float = 60, gain: float = 0.7) -> Steering:
    """Fits a circle at each of some turn rates. The defaults are from benchmarks/motion_baselines.py."""
    choices = [Fit(2, window), *(Fit(3, window, rate) for rate in np.linspace(0.01, 1.8, rates))]
    return Steering(classical_predictor(choices, sharpness), gain)


class Tracker:
    """Compiled once for a cell. With a planner it goes round obstacles; without, it waits before them."""

    def __init__(self, cell: Cell, steering: Steering, planner: Planner | None = None) -> None:
        self.cell, self.planner = cell, planner
        limiter, limits = cell.limiter, gentle(cell.limiter.limits)
        low, high = np.array(cell.workspace.min), np.array(cell.workspace.max)

        def step(plan: Array, history: Array, ahead: Array, lowest: Array) -> tuple[Pursued, Array]:
            position, velocity = steering.predictor(history, ahead)
            velocity *= jnp.minimum(1, _FASTEST_GOAL / length(velocity))
            aim, later = jnp.clip(
                position + np.array([[0], [DECISION_PERIOD]]) * velocity, jnp.maximum(low, lowest), high
            )
            # Over a goal at rest, the arm all but ignores what is left of the noise.
            error = length(aim - limiter.kinematics.tool_position(plan[3]))
            pose = tool_down(cell.kinematics, aim, cell.home)
            turned = abs(limiter.kinematics.tool_pose(plan[3]) - pose)[:3, :3].max()
            near = jnp.where(abs(plan[3] - plan[2]).max() < 5e-5, _STAYS_WITHIN, _SETTLES_WITHIN)
            still = (length(velocity) < _STILL_SPEED) & (jnp.maximum(error, turned / 2) < near)
            velocity = jnp.where(still, 0, (later - aim) / DECISION_PERIOD)
            return pursue(
                limiter, limits, plan, pose, velocity, jnp.where(still, _STILL_GAIN, steering.gain)
            ), aim

        self.step = jit(step)
        self.brake = planner.flight.brake if planner else braking(cell)
        jax.block_until_ready(self.step(limiter.at_rest(cell.home), np.zeros((HISTORY, 3)), 0.0, low))


class TrackingPilot:
    """Before each decision, `see` tells it where the goal was."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._detour: PathPilot | None = None
        self._lag_sums = 1e-3 * np.array([_USUAL_LAG, 1])

    @property
    def lag(self) -> float:
        return float(np.clip(self._lag_sums[0] / self._lag_sums[1], 0, 0.4))

    def see(self, history: np.ndarray, age: float, lowest: float = -np.inf) -> None:
        """Sightings a decision period apart, the last of which shows the goal `age` seconds ago.

        No guess of the predictor's takes the tool under the height `lowest`.
        """
        self._history, self._age, self._lowest = history, float(age), np.array([-np.inf, -np.inf, lowest])

    def decide(self, plan: Plan, measured: np.ndarray) -> tuple[Plan, bool]:
        self._measure_lag(plan, measured)
        if self._detour and (decided := self._on_detour(self._detour, plan, measured)):
            return decided
        pursued, aim = self._tracker.step(plan, self._history, self._age + self.lag, self._lowest)
        if not np.isfinite(aim := np.asarray(aim, float)).all():
            raise RobotStopped("the policy's output was not a number. It was not sent.")
        cell, planner = self._tracker.cell, self._tracker.planner
        stands = np.abs(plan[3] - plan[1]).max() < 1e-3
        if (
            planner
            and stands
            and np.asarray(pursued.blocked)
            and is_clear(cell, joints := joints_at(cell, aim))
        ):
            self._detour = PathPilot(planner, joints)
        return np.asarray(pursued.plan), bool(np.asarray(pursued.refused))

    def _on_detour(self, detour: PathPilot, plan: Plan, measured: np.ndarray) -> tuple[Plan, bool] | None:
        try:
            decided = detour.decide(plan, measured)
        except PathBlocked:  # the goal moves on, and may come within reach again
            decided = None
        if decided is None:
            self._detour = None
        return decided

    def _measure_lag(self, plan: Plan, measured: np.ndarray) -> None:
        """By least squares: an arm at an even speed is behind its command by that speed times its lag."""
        speed = (plan[3] - plan[1]) / (2 * DECISION_PERIOD)
        if speed @ speed > 1e-3:
            self._lag_sums = _LAG_MEMORY * self._lag_sums + ((plan[3] - measured) @ speed, speed @ speed)
