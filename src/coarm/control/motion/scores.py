"""What is measured of a motion, in the same way for the policy and for each baseline."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from coarm.arm.arrays import Array
from coarm.arm.kinematics import tilt_of
from coarm.cell.cell import Cell
from coarm.compiling import jit
from coarm.control.evaluation import Scores, score
from coarm.control.motion.exam import Flown
from coarm.control.motion.smoothness import Smoothness, smoothness
from coarm.physics.model import SERVO_STEPS, TIMESTEP
from coarm.tasks.follow.courses import JUDGED_SECONDS
from coarm.tasks.reach.episodes import HOLD_STEPS
from coarm.tasks.route.goals import joints_for
from coarm.vision.poses import turn_deg

_EVERY = 5  # servo steps between the moments at which arrival is judged
_GAP_ROWS = 2048


class MotionScores(NamedTuple):
    """One row an episode."""

    arrival: Float[Array, "episodes"]  # seconds until it stays at the goal, with the first decision's
    first_decision: Float[Array, "episodes"]  # seconds of computing, planning included
    decision: Float[Array, "episodes"]  # the mean of all its decisions
    clearance: Float[Array, "episodes"]  # the least gap of the measured arm
    decisions: Float[Array, "episodes"]
    refusals: Float[Array, "episodes"]
    detour: Bool[Array, "episodes"]  # the straight line of the joints is blocked
    gave_up: Bool[Array, "episodes"]


class Judged(NamedTuple):
    scores: Scores
    motion: MotionScores
    smoothness: Smoothness


class Judge:
    """`oriented` goals count the tool's whole rotation as its tilt."""

    def __init__(self, cell: Cell, tolerance: float, tilt_deg: float, oriented: bool) -> None:
        self.cell, self._tolerance, self._tilt_deg, self._oriented = cell, tolerance, tilt_deg, oriented
        self._gaps = jit(lambda joints: cell.limiter.gaps(joints).min(axis=-1))

    def __call__(self, flown: Flown) -> Judged:
        cell, episodes = self.cell, flown.episodes
        motion, count = episodes.motion, len(flown.starts)
        goals = episodes.goals.reshape(count, -1, 3)
        scores = score(cell, episodes._replace(goals=goals[:, -1]))
        errors = np.linalg.norm(motion.tool_position - goals, axis=-1)
        tilts = self._tilts_deg(flown)
        if flown.poses is None:
            judged = errors[:, -round(JUDGED_SECONDS / TIMESTEP) :]
            scores, detour = scores._replace(error=np.sqrt((judged**2).mean(axis=1))), np.zeros(count, bool)
        else:
            held = -HOLD_STEPS * SERVO_STEPS // _EVERY
            scores = scores._replace(tilt_deg=tilts[:, held:].max(axis=1))
            line = np.linspace(flown.starts, joints_for(cell, flown.poses), 64, axis=1)
            detour = self._least_gaps(line) < cell.limits.clearance

        away = (errors[:, ::_EVERY] > self._tolerance) | (tilts > self._tilt_deg)
        first = np.nan_to_num(flown.seconds[:, 0])
        decisions = np.isfinite(flown.seconds).sum(axis=1)
        return Judged(
            scores,
            MotionScores(
                arrival=first + (away * np.arange(1, away.shape[1] + 1)).max(axis=1) * _EVERY * TIMESTEP,
                first_decision=first,
                decision=np.nansum(flown.seconds, axis=1) / np.maximum(decisions, 1),
                clearance=self._least_gaps(motion.joints[:, ::SERVO_STEPS]),
                decisions=decisions,
                refusals=episodes.refused.sum(axis=1),
                detour=detour,
                gave_up=flown.gave_up,
            ),
            smoothness(cell, episodes.commanded[:, ::_EVERY], _EVERY * TIMESTEP),
        )

    def _tilts_deg(self, flown: Flown) -> Float[Array, "episodes moments"]:
        motion = flown.episodes.motion
        if flown.poses is None or not self._oriented:
            return np.degrees(tilt_of(motion.tool_axis[:, ::_EVERY]))
        return turn_deg(
            self.cell.kinematics.frames(motion.joints[:, ::_EVERY])[..., 5, :, :], flown.poses[:, None]
        )

    def _least_gaps(self, paths: Float[Array, "episodes points 6"]) -> Float[Array, "episodes"]:
        rows = paths.reshape(-1, 6)
        chunks = np.resize(rows, (-(-len(rows) // _GAP_ROWS), _GAP_ROWS, 6))  # one size to compile
        return (
            np.concatenate([self._gaps(chunk) for chunk in chunks])[: len(rows)]
            .reshape(len(paths), -1)
            .min(1)
        )
