"""A whole arm as the real cell of a learner: through `Robot`, `Camera` and `Gripper`, and the limiter."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from coarm.control.mover import Mover
from coarm.control.pick_moves import Approach
from coarm.control.pick_places import Places
from coarm.control.picking import MOST_PLANNED, PickJob
from coarm.errors import CoarmError
from coarm.tasks.pick.eye import Eye
from coarm.tasks.pick.of_cell import zone_of
from coarm.tasks.pick.picks import Pick
from coarm.tasks.pick.real import Record, free_spots
from coarm.tasks.pick.view import View

_DROP = 0.01


class ArmCell:
    """With `places`, what it lifts goes there. Without, it goes back into the pick area."""

    def __init__(
        self,
        job: PickJob,
        mover: Mover,
        places: Places | None,
        refill: Callable[[], None],
        random: np.random.Generator,
    ) -> None:
        self.cup, self._zone = job.cup, zone_of(job.cell)
        self._job, self._mover, self._places, self._refill, self._random = job, mover, places, refill, random

    def look(self, eye: Eye) -> View:
        return eye.offer(*self._job.look(self._mover, eye), self._zone)

    def attempt(self, view: View, picks: Iterator[Pick], record: Record) -> bool:
        moves, mover, places = self._job.moves, self._mover, self._places
        for pick in itertools.islice(picks, MOST_PLANNED):
            place = places and places.for_cell_of(view, pick.index)
            if (place or not places) and (approach := moves.plan(pick, view.heightmap, mover.commanded)):
                break
        else:
            return False
        attempt = moves.take(mover, approach, self._job.watch)
        if attempt is not None and np.isfinite(attempt.sealed):
            record(pick, attempt)
            if attempt.lifted and places and place:
                moves.put(mover, places.points[place], approach.height)
            elif attempt.lifted:
                self._drop_back(view, pick, approach)
        return True

    def refill(self) -> None:
        self._refill()

    def _drop_back(self, view: View, pick: Pick, approach: Approach) -> None:
        """Where it came from, if no other spot can be reached."""
        job = self._job
        hang = np.array([0, 0, min(approach.height, job.moves.guards.hang) + _DROP])
        spots = free_spots(view.heightmap, self._zone, job.cell.pick.object_size, self._random)
        for spot in [*(each + hang for each in spots), pick.position + (0, 0, 2 * _DROP)]:  # noqa: RUF005
            if spot[2] < job.moves.carry_height and job.moves.drop_back(
                self._mover, spot, view.heightmap, job.watch
            ):
                return
        raise CoarmError("there is no way to put the object back, and the arm still holds it.")
