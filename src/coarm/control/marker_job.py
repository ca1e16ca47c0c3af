"""Reach above a marker, confirm that the arm hides it, move its box if asked, and go home."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from coarm.cell.cell import Cell
from coarm.cell.reachability import why_unreachable
from coarm.control.aim import Outcome
from coarm.control.marker_carry import Carry
from coarm.control.mover import Mover
from coarm.control.reacher import Reacher

_LONGEST_SIDESTEP = 0.1


@dataclass
class MarkerProgress:
    outcomes: list[Outcome] = field(default_factory=list)
    hidden: bool | None = None
    """None where there is no camera that could tell."""
    placed: bool = False
    fault: str | None = None
    """Why the job fell short, although the arm went home in good order."""


@dataclass(frozen=True, eq=False)
class MarkerJob:
    goal: np.ndarray
    around_box: Cell
    """The cell with whatever the marker lies on as an obstacle. `reacher` is built on it."""
    reacher: Reacher
    carry: Carry | None = None
    in_the_way: np.ndarray | None = None
    """Where the tool goes to hide the marker, if it would not from the goal."""

    def do(
        self, mover: Mover, progress: MarkerProgress, is_in_view: Callable[[], bool] | None = None
    ) -> None:
        with _guarded_by(mover, self.around_box):
            progress.outcomes.append(outcome := self.reacher.reach(mover, self.goal))
            if outcome.reached:
                progress.hidden = self._hides(mover, is_in_view)
        if progress.hidden is False:
            progress.fault = (
                "the arm should now hide the marker, yet the camera still sees it. Check the calibration; "
                "if the camera looks in from far to the side, lower --above."
            )
        elif outcome.reached and self.carry is not None:
            progress.fault = self.carry.do(mover)
            progress.placed = progress.fault is None
            return
        with _guarded_by(mover, self.around_box):
            self.reacher.go_home(mover)
        # A dark room or a covered lens hides a marker too.
        if progress.hidden and is_in_view is not None and not is_in_view():
            progress.hidden = None
            progress.fault = (
                "the marker did not come back into view, so it may not have been the arm that hid it."
            )

    def _hides(self, mover: Mover, is_in_view: Callable[[], bool] | None) -> bool | None:
        if self.in_the_way is not None:
            mover.move_line(self.in_the_way)
        hidden = None if is_in_view is None else not is_in_view()
        if self.in_the_way is not None:
            mover.move_line(self.goal)
        return hidden


def onto_line_of_sight(
    cell: Cell, marker: np.ndarray, goal: np.ndarray, camera: np.ndarray
) -> np.ndarray | None:
    """Seen from the side, a slim tool above a marker leaves it in view. This point, as high, hides it."""
    point = marker + (camera - marker) * (goal[2] - marker[2]) / (camera[2] - marker[2])
    shift = np.linalg.norm(point - goal)
    tip_radius = cell.tool.tip_radius if any(cell.tool.tcp) else cell.model.radii.wrist
    return point if tip_radius < shift < _LONGEST_SIDESTEP and why_unreachable(cell, point) is None else None


@contextlib.contextmanager
def _guarded_by(mover: Mover, cell: Cell) -> Iterator[None]:
    own, mover.cell = mover.cell, cell
    try:
        yield
    finally:
        mover.cell = own
