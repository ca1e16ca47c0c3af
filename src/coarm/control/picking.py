"""Clearing the pick area with the whole arm."""

import itertools
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from coarm.cell.cell import Cell
from coarm.cell.reachability import describe
from coarm.control.camera_lookout import Lookout
from coarm.control.mover import Mover
from coarm.control.pick_moves import Approach, PickMoves
from coarm.control.pick_places import Places
from coarm.control.pick_watch import Watch, look_joints
from coarm.errors import CoarmError
from coarm.progress import say
from coarm.tasks.pick.eye import Eye
from coarm.tasks.pick.of_cell import cup_of, zone_of
from coarm.tasks.pick.picks import Failures, Pick, ranked_picks
from coarm.tasks.pick.play import FAILURES_IN_A_ROW, Scorer
from coarm.tasks.pick.real import CUT_SHORT, MOST_CUT_SHORT
from coarm.tasks.pick.sight import Attempt
from coarm.tasks.pick.view import View
from coarm.vision.heightmap import Heightmap

MOST_PLANNED = 20
_REPORTED = 40
_NO_SEAL = "no seal"
_LOOKS_BEFORE_GIVING_UP = 2


class Picked(NamedTuple):
    view: View
    pick: Pick
    outcome: str


@dataclass
class Tally:
    """Filled in as the work goes, so that it outlives a stop."""

    attempts: int = 0
    placed: dict[str, int] = field(default_factory=dict)
    dropped: int = 0
    empty: bool = False
    picks: deque[Picked] = field(default_factory=lambda: deque(maxlen=_REPORTED))


class PickJob:
    """What clearing an area and learning in it share."""

    def __init__(self, cell: Cell, lookout: Lookout, places: Places | None) -> None:
        self.cell, self.moves, self.cup, self.watch = (
            cell,
            PickMoves(cell),
            cup_of(cell),
            Watch(lookout, cell),
        )
        self.points = places.points if places else {}
        towards = next(iter(self.points.values()), np.array([0.0, 1.0]))
        self._look_joints = look_joints(cell, lookout.pose, self.moves.guards.travel, towards)

    def dry_run(self, mover: Mover) -> None:
        """Every move outside the pile, for the twin to rehearse."""
        x, y, _ = zone_of(self.cell).floor
        places: list[np.ndarray | None] = [*self.points.values()] or [None]
        for place in places:
            self.stand_back(mover)
            mover.move_tool(self.moves.over(np.array([x, y, -np.inf])), limiter=self.moves.guards.travel)
            if place is not None:
                mover.move_tool(self.moves.over(place), limiter=self.moves.guards.loaded)
                PickMoves(self.cell).lower(mover, place, hang=0.0)
                mover.move_line(self.moves.over(place), limiter=self.moves.guards.travel)
        self.stand_back(mover)

    def stand_back(self, mover: Mover) -> None:
        mover.move_joints(self._look_joints, limiter=self.moves.guards.travel, name="stand back for a look")

    def look(self, mover: Mover, eye: Eye) -> tuple[Heightmap, np.ndarray]:
        if mover.gripper.holding():
            raise CoarmError("the gripper already holds something. Take it off, and run the command again.")
        self.stand_back(mover)
        return self.watch.when_still(mover, eye)


class Clearing(PickJob):
    def __init__(self, cell: Cell, lookout: Lookout, policy: Scorer, places: Places) -> None:
        super().__init__(cell, lookout, places)
        self.places, self._policy = places, policy
        self._eye: Eye = getattr(policy, "eye", Eye(self.cup.radius))

    def run(self, mover: Mover, tally: Tally) -> None:
        """Until the area is empty. If it cannot be emptied, it raises, with the arm clear of the pile."""
        failures, in_a_row, idle_looks, alarms = Failures(), 0, 0, 0
        while True:
            heightmap, on_objects = self.look(mover, self._eye)
            tally.empty = not cv2.erode(on_objects.astype(np.uint8), np.ones((3, 3), np.uint8)).any()
            if tally.empty:
                return
            if in_a_row == FAILURES_IN_A_ROW:
                raise CoarmError(f"{in_a_row} picks in a row failed. Check the vacuum and the camera's pose.")
            view = self._eye.survey(heightmap, on_objects)
            pick, approach, place = next(self._feasible(view, failures, mover.commanded), (None, None, None))
            if pick is None or approach is None or place is None:
                if (idle_looks := idle_looks + 1) < _LOOKS_BEFORE_GIVING_UP:
                    continue
                raise CoarmError(
                    "what is left has no face for the cup, is out of reach, or has no place to go."
                )
            if (attempt := self.moves.take(mover, approach, self.watch)) is None:
                if (alarms := alarms + 1) == MOST_CUT_SHORT:
                    raise CoarmError(CUT_SHORT)
                continue
            tally.attempts, idle_looks, alarms = tally.attempts + 1, 0, 0
            news = self._transfer(mover, attempt, approach, place, tally)
            tally.picks.append(Picked(view, pick, news or f"placed at {place}"))
            where = describe(pick.position.round(3))
            say(f"Pick {tally.attempts} at {where}: {tally.picks[-1].outcome}.")
            in_a_row = in_a_row + 1 if news else 0
            if news:
                failures.add(view, pick, sealed=news != _NO_SEAL)

    def _feasible(
        self, view: View, failures: Failures, joints: np.ndarray
    ) -> Iterator[tuple[Pick, Approach, str]]:
        for pick in itertools.islice(
            ranked_picks(view, self._policy(view), self.cup, failures), MOST_PLANNED
        ):
            place = self.places.for_cell_of(view, pick.index)
            if place and (approach := self.moves.plan(pick, view.heightmap, joints)):
                yield pick, approach, place

    def _transfer(
        self, mover: Mover, attempt: Attempt, approach: Approach, place: str, tally: Tally
    ) -> str | None:
        """What went wrong, if anything did."""
        if attempt.sealed != 1:
            return _NO_SEAL
        if not (attempt.lifted and self.moves.put(mover, self.places.points[place], approach.height)):
            tally.dropped += 1
            return "the grip was lost"
        tally.placed[place] = tally.placed.get(place, 0) + 1
        return None
