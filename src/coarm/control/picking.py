"""Clearing the pick area with the whole arm."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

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
from coarm.tasks.pick.of_cell import cup_of, zone_of
from coarm.tasks.pick.picks import Failures, Pick, ranked_picks
from coarm.tasks.pick.play import FAILURES_IN_A_ROW, Scorer
from coarm.tasks.pick.view import View, survey

_MOST_PLANNED = 20
_NO_SEAL = "no seal"
_LOOKS_BEFORE_GIVING_UP = 2


@dataclass
class Tally:
    """Filled in as the work goes, so that it outlives a stop."""

    attempts: int = 0
    placed: dict[str, int] = field(default_factory=dict)
    dropped: int = 0
    empty: bool = False


class Clearing:
    def __init__(self, cell: Cell, lookout: Lookout, policy: Scorer, places: Places) -> None:
        self.cell, self.places, self.moves = cell, places, PickMoves(cell)
        self._policy, self._cup, self._watch = policy, cup_of(cell), Watch(lookout, cell)
        first_place = next(iter(places.points.values()))
        self._look_joints = look_joints(cell, lookout.pose, self.moves.guards.travel, first_place)

    def dry_run(self, mover: Mover) -> None:
        """Every move outside the pile, for the twin to rehearse."""
        self.stand_back(mover)
        x, y, _ = zone_of(self.cell).floor
        for place in self.places.points.values():
            mover.move_tool(self.moves.over(np.array([x, y, -np.inf])), limiter=self.moves.guards.travel)
            mover.move_tool(self.moves.over(place), limiter=self.moves.guards.loaded)
            PickMoves(self.cell).lower(mover, place, hang=0.0)
            mover.move_line(self.moves.over(place), limiter=self.moves.guards.travel)
            self.stand_back(mover)

    def stand_back(self, mover: Mover) -> None:
        mover.move_joints(self._look_joints, limiter=self.moves.guards.travel, name="stand back for a look")

    def run(self, mover: Mover, tally: Tally) -> None:
        """Until the area is empty. If it cannot be emptied, it raises, with the arm clear of the pile."""
        if mover.gripper.holding():
            raise CoarmError("the gripper already holds something. Take it off, and run the command again.")
        failures, in_a_row, idle_looks = Failures(), 0, 0
        while True:
            self.stand_back(mover)
            heightmap, on_objects = self._watch.when_still(mover)
            tally.empty = not cv2.erode(on_objects.astype(np.uint8), np.ones((3, 3), np.uint8)).any()
            if tally.empty:
                return
            if in_a_row == FAILURES_IN_A_ROW:
                raise CoarmError(f"{in_a_row} picks in a row failed. Check the vacuum and the camera's pose.")
            view = survey(heightmap, on_objects, self._cup.radius)
            pick, approach, place = next(self._feasible(view, failures, mover.commanded), (None, None, None))
            if pick is None or approach is None or place is None:
                if (idle_looks := idle_looks + 1) < _LOOKS_BEFORE_GIVING_UP:
                    continue
                raise CoarmError(
                    "what is left has no face for the cup, is out of reach, or has no place to go."
                )
            tally.attempts, idle_looks = tally.attempts + 1, 0
            news = self._transfer(mover, approach, place, tally)
            where = describe(pick.position.round(3))
            say(f"Pick {tally.attempts} at {where}: {news or f'placed at {place}'}.")
            in_a_row = in_a_row + 1 if news else 0
            if news:
                failures.add(view, pick, sealed=news != _NO_SEAL)

    def _feasible(
        self, view: View, failures: Failures, joints: np.ndarray
    ) -> Iterator[tuple[Pick, Approach, str]]:
        for pick in itertools.islice(
            ranked_picks(view, self._policy(view), self._cup, failures), _MOST_PLANNED
        ):
            place = self.places.for_cell_of(view, pick.index)
            if place and (approach := self.moves.plan(pick, view.heightmap, joints)):
                yield pick, approach, place

    def _transfer(self, mover: Mover, approach: Approach, place: str, tally: Tally) -> str | None:
        """What went wrong, if anything did."""
        attempt = self.moves.take(mover, approach)
        if not attempt.sealed:
            return _NO_SEAL
        if not (attempt.lifted and self.moves.put(mover, self.places.points[place], approach.height)):
            tally.dropped += 1
            return "the grip was lost"
        tally.placed[place] = tally.placed.get(place, 0) + 1
        return None
