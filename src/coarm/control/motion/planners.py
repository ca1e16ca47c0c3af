"""Baselines from OMPL: RRT as in Liu's thesis, and RRT-Connect as a careful engineer would set it up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np

from coarm.arm.arrays import Array
from coarm.arm.timing import Timed
from coarm.cell.cell import Cell
from coarm.compiling import jit
from coarm.control.motion.flight import Flight, cost, is_good, spread
from coarm.control.paths import PathBlocked
from coarm.errors import import_extra

_POINTS = 96
_CHECKS = 16  # points of a motion in one call
_SPACING = 0.04  # radians between them
_WIDENING = 0.2  # metres of margin for each radian from the nearer end, which may itself have none
_ATTEMPTS = 3


@dataclass(frozen=True)
class Tuning:
    """The defaults of RRT-Connect are the best that benchmarks/motion_baselines.py found."""

    connect: bool = True  # else plain RRT, whose path is flown as it comes
    step: float = 1.0  # radians by which a tree grows; 0 leaves it to OMPL
    margin: float = 0.015  # beyond the clearance, so that the guard need not slow the arm
    shortcuts: int = 20
    smoothing: int = 3  # times that corners are cut
    room: float = 0.8  # radians beyond the start, the goal and home within which it searches
    patience: float = 2.0  # seconds


RRT = Tuning(connect=False, step=0.0, shortcuts=0, smoothing=0)


class OmplPlanner:
    """Motions are checked in compiled batches, with the limiter's own shapes."""

    def __init__(self, cell: Cell, tuning: Tuning, seed: int = 0) -> None:
        self._base, self._geometric, util = (
            import_extra(f"ompl.{name}", "plan") for name in ("base", "geometric", "util")
        )
        util.setLogLevel(util.LOG_NONE)
        util.RNG.setSeed(seed + 1)
        self._cell, self.tuning, self.flight = cell, tuning, Flight(cell, smooth=tuning.connect)
        limiter = cell.limiter

        def is_clear(joints: Array, ends: Array, margin: Array) -> Array:
            from_ends = abs(joints[:, None] - ends)[..., :5].max(axis=-1).min(axis=-1)
            wanted = limiter.limits.clearance + jnp.minimum(margin, _WIDENING * from_ends) - 1e-5
            return (limiter.gaps(joints).min(axis=-1) >= wanted).all()

        self._is_clear = jit(is_clear)
        self._is_clear(np.tile(cell.home, (_CHECKS, 1)), np.zeros((2, 6)), 0.0)
        self.flight.compile()
        self.flight.compile(_POINTS)

    def plan(self, start: np.ndarray, goal: np.ndarray, pace: float = 1.0) -> Timed:
        best = self.flight.straight(start, goal, pace) if self.tuning.connect else None
        if best is not None and is_good(best):
            return best
        # Each attempt asks for less margin, since a goal in a tight place has no way in with all of it.
        for attempt in range(_ATTEMPTS):
            if (corners := self._search(start, goal, self.tuning.margin / 4**attempt)) is not None:
                timed = self.flight.timed(_resampled(corners), pace)
                best = timed if best is None else min(best, timed, key=cost)
            if best is not None and cost(best) < np.inf:
                return best
        raise PathBlocked("the planner found no path in its time.")

    def _search(self, start: np.ndarray, goal: np.ndarray, margin: float) -> np.ndarray | None:
        """In five joints. The last, which only turns the tool, moves evenly along the way."""
        base, geometric, tuning, limits = self._base, self._geometric, self.tuning, self._cell.limiter.limits
        ends, known = np.array([start, goal]), np.array([start, goal, self._cell.home])
        space, bounds = base.RealVectorStateSpace(5), base.RealVectorBounds(5)
        for joint in range(5):
            bounds.setLow(joint, max(known[:, joint].min() - tuning.room, limits.lower[joint]))
            bounds.setHigh(joint, min(known[:, joint].max() + tuning.room, limits.upper[joint]))
        space.setBounds(bounds)

        def is_free(first: Any, second: Any) -> bool:
            a, b = np.array([*first[0:5], goal[5]]), np.array([*second[0:5], goal[5]])
            calls = int(np.abs(b - a).max() / (_SPACING * _CHECKS)) + 1
            # Every call spans the whole motion, so that most blocked ones take a single call.
            points = np.linspace(b, a, calls * _CHECKS, endpoint=False)
            return all(np.asarray(self._is_clear(points[call::calls], ends, margin)) for call in range(calls))

        information = base.SpaceInformation(space)
        information.setStateValidityChecker(lambda _: True)  # each motion's check takes in its end
        information.setMotionValidator(validator := _validator(base, information, is_free))
        information.setup()
        problem, states = base.ProblemDefinition(information), [space.allocState() for _ in ends]
        for state, joints in zip(states, ends, strict=True):
            state[0:5] = joints[:5].tolist()
        problem.setStartAndGoalStates(*states)
        planner = (geometric.RRTConnect if tuning.connect else geometric.RRT)(information)
        planner.setRange(tuning.step)
        planner.setProblemDefinition(problem)
        planner.setup()
        planner.solve(tuning.patience / _ATTEMPTS)
        if not problem.hasExactSolution():
            return None
        path = problem.getSolutionPath()
        if tuning.shortcuts:
            simplifier = geometric.PathSimplifier(information)
            simplifier.reduceVertices(path, rangeRatio=1.0)
            simplifier.partialShortcutPath(path, tuning.shortcuts, tuning.shortcuts, rangeRatio=0.7)
            simplifier.reduceVertices(path, rangeRatio=1.0)
            simplifier.smoothBSpline(path, tuning.smoothing, 1e-3)
        del validator  # OMPL does not keep it alive
        corners = np.array([state[0:5] for state in path.getStates()])
        along = np.r_[0, (np.abs(np.diff(corners, axis=0)).max(axis=-1) + 1e-9).cumsum()]
        return np.column_stack([corners, start[5] + along / along[-1] * (goal[5] - start[5])])


def _validator(base: Any, information: Any, is_free: Callable[[Any, Any], bool]) -> Any:
    class Validator(base.MotionValidator):
        def checkMotion(self, first: Any, second: Any) -> bool:
            return is_free(first, second)

    return Validator(information)


def _resampled(corners: np.ndarray) -> np.ndarray:
    along = np.r_[0, np.linalg.norm(np.diff(corners, axis=0), axis=-1).cumsum()]
    return np.stack(
        [np.interp(spread(_POINTS) * along[-1], along, joint) for joint in corners.T], -1, dtype="f"
    )
