"""Keeping the tool above a marker that moves, and stopping smoothly whatever ends that."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from coarm.arm.spline import DECISION_PERIOD
from coarm.control.marker_watch import MarkerWatch, Track
from coarm.control.motion.tracking import Tracker, TrackingPilot
from coarm.control.mover import Mover
from coarm.errors import CoarmError
from coarm.robots.protocol import Plan
from coarm.robots.state import State

_JUDGED = round(1.0 / DECISION_PERIOD)
_SEEN_FIRST = 3  # sightings before the arm moves, so that one false one cannot start it
_EDGE = 0.01  # metres: noise must not make a marker come and go


@dataclass(eq=False)
class Following:
    tracker: Tracker
    watch: MarkerWatch
    above: float
    latency: float
    seconds: float
    clock: Callable[[], float]
    before_decision: Callable[[], None] = lambda: None
    on_goal: Callable[[np.ndarray], None] = lambda _: None

    def __post_init__(self) -> None:
        self.fault: str | None = None
        self.position: np.ndarray | None = None
        self.seconds_followed = 0.0
        self._pilot, self._stopping = TrackingPilot(self.tracker), False
        self._tool: deque[np.ndarray] = deque(maxlen=4 * _JUDGED)  # rows of time and position
        self._errors: deque[float] = deque(maxlen=_JUDGED)

    @property
    def error(self) -> float | None:
        """RMS of the last second, from the tool to where the camera then put the goal."""
        return float(np.sqrt(np.mean(np.square(self._errors)))) if self._errors else None

    def do(self, mover: Mover) -> None:
        """Until the time is up, or the marker leaves the workspace, vanishes or jumps."""
        self._ends = self.clock() + self.seconds
        mover.drive(self._steer, self.tracker.cell.limiter)
        if not (self.fault or self.seconds_followed):
            self.fault = f"the marker was not seen in the workspace within {self.seconds:g} s."

    def _steer(self, plan: Plan, state: State) -> Plan | None:
        if not self._stopping:
            self.before_decision()
            try:
                track = self.watch.track(now := self.clock())
            except CoarmError as error:
                self.fault, self._stopping = str(error), True
            else:
                self._stopping = now >= self._ends
                if track is None or len(track.times) < _SEEN_FIRST or not self._is_inside(track):
                    self._stopping |= self.watch.is_followed
                    return self.tracker.brake(plan) if self._stopping else self._waiting(plan)
                return self._follow(track, now, plan, state)
        return self.tracker.brake(plan)

    def _waiting(self, plan: Plan) -> Plan:
        return self.tracker.cell.limiter.at_rest(plan[-1])

    def _is_inside(self, track: Track) -> bool:
        self.position, workspace = track.positions[-1], self.tracker.cell.workspace
        goal, edge = self.position + np.array([0, 0, self.above]), _EDGE * bool(self.seconds_followed)
        return bool(((goal + edge >= workspace.min) & (goal - edge <= workspace.max)).all())

    def _follow(self, track: Track, now: float, plan: Plan, state: State) -> Plan:
        goals = track.history() + np.array([0, 0, self.above])
        self._pilot.see(goals, now - track.times[-1] + self.latency, lowest=goals[-1, 2] - self.above / 2)
        self.on_goal(goals[-1])
        self.watch.is_followed = True
        self.seconds_followed += DECISION_PERIOD
        self._tool.append(np.r_[now, self.tracker.cell.kinematics.tool_position(state.joints)])
        times, *axes = np.array(self._tool).T
        then = [np.interp(track.times[-1] - self.latency, times, axis) for axis in axes]
        self._errors.append(float(np.linalg.norm(goals[-1] - then)))
        return self._pilot.decide(plan, state.joints)[0]
