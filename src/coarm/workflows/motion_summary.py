"""The figures of a motion exam."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from coarm.arm.timing import SEVERE_JERK
from coarm.cell.cell import Cell
from coarm.control.motion.scores import Judged
from coarm.report.motion_table import motion_rows
from coarm.report.rates import percent, spread
from coarm.report.text import text_table
from coarm.tasks.route.goals import Poses
from coarm.workflows.eval_reach import ReachEvaluation, summarise

POLICY = "policy"


class Exam(NamedTuple):
    episodes: int
    seed: int
    tolerance: float
    tilt_deg: float
    goals: Poses | None = None
    goal_speed: float | None = None  # None for goals that stand still, and are known exactly


@dataclass(frozen=True)
class MotionEvaluation(ReachEvaluation):
    """For goals that move, an episode's error is the RMS of its last 2 s."""

    goal_speed: float | None
    rms_error_mm: float
    seconds_to_goal: float | None  # the mean of the successes, with the time to plan
    goals_in_100_s: float  # a miss takes the whole episode
    first_motion_ms: dict[str, float]  # of computing, from a goal to the first plan for the arm
    decision_ms: float
    path_ratio: dict[str, float]  # the tool's path against the straight line
    peak_jerk: dict[str, float]  # rad/s^3, as commanded
    rms_jerk: float
    severe_jerk: float  # the threshold
    smooth_rate: float  # episodes that stay under it
    clearance_mm: dict[str, float]
    gave_up: int
    detours: dict[str, float | None]  # the same for the goals whose straight line is blocked
    success_rate_of_solved: float | None = field(kw_only=True, default=None)  # by rrt-connect
    baselines: dict[str, Any] = field(kw_only=True, default_factory=dict)  # each as this

    def __str__(self) -> str:
        lines = [ReachEvaluation.__str__(self), text_table(motion_rows({POLICY: self} | self.baselines))]
        if self.goal_speed is not None:
            lines.insert(0, f"Goals move at {self.goal_speed:g} m/s. An error is the RMS of the last 2 s.")
        if self.success_rate_of_solved is not None:
            lines.append(f"Of the goals that rrt-connect solves: {percent(self.success_rate_of_solved)}.")
        return "\n".join(lines)


def summarise_motion(
    cell: Cell, judged: Judged, succeeded: np.ndarray, wanted: Exam, seconds: float
) -> MotionEvaluation:
    scores, motion, smooth = judged
    moved, detour = motion.decisions > 0, motion.detour
    # An arm that is still on its way does not shake.
    resting = scores._replace(shake=scores.shake[succeeded]) if succeeded.any() else scores
    reach = summarise(cell, resting, wanted.tolerance, wanted.tilt_deg)
    return MotionEvaluation(
        **vars(replace(reach, guard_rate=float(motion.refusals.sum() / max(motion.decisions.sum(), 1)))),
        goal_speed=wanted.goal_speed,
        rms_error_mm=1000 * float(np.sqrt((scores.error**2).mean())),
        seconds_to_goal=_mean(motion.arrival[succeeded]),
        goals_in_100_s=float(
            100 * succeeded.sum() / max(np.where(succeeded, motion.arrival, seconds).sum(), 1e-3)
        ),
        first_motion_ms=_spread(1000 * motion.first_decision[moved]),
        decision_ms=_mean(1000 * motion.decision[moved]) or 0.0,
        path_ratio=_spread(smooth.path_ratio[succeeded]),
        peak_jerk=_spread(smooth.peak_jerk),
        rms_jerk=_mean(smooth.rms_jerk[moved]) or 0.0,
        severe_jerk=SEVERE_JERK * cell.limits.jerk,
        smooth_rate=float(1 - smooth.severe.mean()),
        clearance_mm={
            "min": 1000 * float(motion.clearance.min()),
            "median": 1000 * float(np.median(motion.clearance)),
        },
        gave_up=int(motion.gave_up.sum()),
        detours={
            "episodes": int(detour.sum()),
            "success_rate": _mean(succeeded[detour]),
            "seconds_to_goal": _mean(motion.arrival[detour & succeeded]),
            "first_motion_ms": _mean(1000 * motion.first_decision[detour & moved]),
            "rms_jerk": _mean(smooth.rms_jerk[detour & moved]),
        },
    )


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None


def _spread(values: np.ndarray) -> dict[str, float]:
    return {"mean": float(values.mean())} | spread(values) if len(values) else {}
