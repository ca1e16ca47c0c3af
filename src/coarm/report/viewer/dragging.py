"""A dragged goal as sightings, for a policy that has learned to follow moving ones."""

import numpy as np

from coarm.control.motion.flight import Pilot
from coarm.control.motion.tracking import Tracker, TrackingPilot
from coarm.robots.protocol import Plan
from coarm.tasks.follow.fits import HISTORY

_JUMP = 0.03  # metres in a decision period: a new goal, and no motion to predict from


class DragFollower:
    """One pilot for every goal, so that the arm does not stop in between."""

    def __init__(self, tracker: Tracker) -> None:
        self._pilot = TrackingPilot(tracker)
        self._history = np.full((HISTORY, 3), np.inf)

    def towards(self, pose: np.ndarray) -> Pilot:
        self._goal = pose[:3, 3]
        return self

    def decide(self, plan: Plan, measured: np.ndarray) -> tuple[Plan, bool]:
        if np.linalg.norm(self._goal - self._history[-1]) > _JUMP:
            self._history[:] = self._goal
        self._history = np.vstack([self._history[1:], self._goal])
        self._pilot.see(self._history, age=0.0)
        return self._pilot.decide(plan, measured)
