"""Episodes in MuJoCo for any pilot: goal after goal, or after goals that move."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from coarm.arm.arrays import Array
from coarm.arm.spline import DECISION_PERIOD
from coarm.cell.cell import Cell
from coarm.control.evaluation import BATCH, Episodes, batch_random, drive_arms, standard_batch
from coarm.control.motion.flight import Pilot, PilotFor
from coarm.control.motion.tracking import Tracker, TrackingPilot
from coarm.control.paths import PathBlocked
from coarm.physics.model import SERVO_STEPS, TIMESTEP
from coarm.robots.protocol import advanced
from coarm.tasks.follow import courses
from coarm.tasks.follow.fits import HISTORY
from coarm.tasks.reach.episodes import HOLD_STEPS, draw_goals
from coarm.tasks.route.goals import Poses, draw_poses, goal_poses, joints_for

_DECISIONS = 200  # time for the last joint to go once round at 1 rad/s, and to hold the goal
_MOST_DECISIONS = 1000
_SETTLING = 10  # decisions for the slowest servo of the exam to catch up


class Flown(NamedTuple):
    """A batch of episodes. For goals that move, `episodes.goals` has a row for each servo step."""

    episodes: Episodes
    starts: Float[Array, "episodes 6"]
    poses: Float[Array, "episodes 4 4"] | None
    seconds: Float[Array, "episodes decisions"]  # of computing; NaN where the pilot had finished
    gave_up: Bool[Array, "episodes"]


Course = Callable[[np.random.Generator, int, int], tuple[Array, Poses]]  # starts and goals of a batch


def episode_decisions(cell: Cell) -> int:
    """Of goal after goal. A cell with lower speed limits than the default gets longer."""
    return min(round(_DECISIONS / min(cell.limits.speed, 2 * cell.limits.tool_speed, 1)), _MOST_DECISIONS)


def goal_after_goal(cell: Cell, given: Poses | None = None) -> Course:
    """Each episode starts at the goal of the one before. Goals that are given start from home."""

    def batch(random: np.random.Generator, first: int, size: int) -> tuple[Array, Poses]:
        if given is None:
            poses = draw_poses(cell, random, size + 1)
            return joints_for(cell, poses[:-1]), poses[1:]
        starts = joints_for(cell, given[max(first - 1, 0) : first + size - 1])
        return np.vstack([cell.home, starts])[-size:], given[first : first + size]

    return batch


def from_home(cell: Cell, given: Poses | None = None) -> Course:
    """The standard task's episodes."""

    def batch(random: np.random.Generator, first: int, size: int) -> tuple[Array, Poses]:
        starts, goals = standard_batch(cell, random, first, size, None if given is None else given[:, :3, 3])
        return starts, goal_poses(cell, goals)

    return batch


def fixed_episodes(
    cell: Cell, pilot_for: PilotFor, course: Course, count: int, seed: int, decisions: int
) -> Iterator[Flown]:
    """A batch ends early once every arm has held still for as long as success takes."""
    for first in range(0, count, BATCH):
        random = batch_random(seed, first)
        starts, poses = course(random, first, min(BATCH, count - first))
        crew = _Crew(pilot_for, poses, decisions)
        episodes = Episodes(poses[:, :3, 3], *drive_arms(cell, crew.steer, starts, random))
        yield Flown(episodes, starts, poses, np.array(crew.seconds).T, crew.gave_up)


def moving_episodes(cell: Cell, tracker: Tracker, speed: float, count: int, seed: int) -> Iterator[Flown]:
    """The arm starts anywhere with its tool down, and has seen nothing of the goal before."""
    decisions = round(courses.SECONDS / DECISION_PERIOD)
    for first in range(0, count, BATCH):
        random, size = batch_random(seed, first), min(BATCH, count - first)
        starts = joints_for(cell, goal_poses(cell, draw_goals(cell, random, size)))
        course = courses.draw_courses(cell, random, size, speed)
        seen = course.after(speed * (np.arange(decisions) * DECISION_PERIOD - courses.DELAY))
        seen += random.normal(0, courses.NOISE, seen.shape)
        crew = _Crew(lambda sightings: _Watching(TrackingPilot(tracker), sightings), seen, decisions)
        goals = course.after(speed * np.arange(1, decisions * SERVO_STEPS + 1) * TIMESTEP)
        episodes = Episodes(goals, *drive_arms(cell, crew.steer, starts, random))
        yield Flown(episodes, starts, None, np.array(crew.seconds).T, crew.gave_up)


class _Watching:
    def __init__(self, pilot: TrackingPilot, sightings: np.ndarray) -> None:
        self._pilot, self._sightings = pilot, np.pad(sightings, ((HISTORY - 1, 0), (0, 0)), "edge")

    def decide(self, plan: np.ndarray, measured: np.ndarray) -> tuple[np.ndarray, bool]:
        self._pilot.see(self._sightings[:HISTORY], courses.DELAY)
        self._sightings = self._sightings[1:]
        return self._pilot.decide(plan, measured)


class _Crew:
    """A pilot for each arm. Each decides alone, as on a robot, so that its time is that of one arm."""

    def __init__(self, pilot_for: PilotFor, goals: Sequence[np.ndarray] | np.ndarray, decisions: int) -> None:
        self._pilot_for, self._goals, self._left = pilot_for, goals, decisions
        self._pilots: dict[int, Pilot | None] = dict.fromkeys(range(len(goals)))
        self.seconds: list[np.ndarray] = []
        self.gave_up = np.zeros(len(goals), bool)

    def steer(self, plans: np.ndarray, measured: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        if not self._left:
            return None
        new = advanced(plans.swapaxes(0, 1), 1).swapaxes(0, 1).copy()
        refused, seconds = np.zeros(len(plans), bool), np.full(len(plans), np.nan)
        for row, pilot in list(self._pilots.items()):
            began = time.perf_counter()
            try:
                pilot = self._pilots[row] = pilot or self._pilot_for(self._goals[row])
                decided = pilot.decide(plans[row], measured[row])
            except PathBlocked:
                decided, self.gave_up[row] = None, True
            if decided:
                new[row], refused[row] = decided
                seconds[row] = time.perf_counter() - began
            else:
                del self._pilots[row]
        self._left = min(self._left - 1, self._left if self._pilots else HOLD_STEPS + _SETTLING)
        self.seconds.append(seconds)
        return new, refused
