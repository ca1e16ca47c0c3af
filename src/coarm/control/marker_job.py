"""Reach above a marker, confirm that the arm hides it, move its box if asked, and go home."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from coarm.cell.cell import Cell
from coarm.control.marker_carry import Carry
from coarm.control.mover import Mover
from coarm.control.reacher import Outcome, Reacher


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

    def do(
        self, mover: Mover, progress: MarkerProgress, is_in_view: Callable[[], bool] | None = None
    ) -> None:
        with _guarded_by(mover, self.around_box):
            progress.outcomes.append(outcome := self.reacher.reach(mover, self.goal))
        if outcome.reached and is_in_view is not None:
            progress.hidden = not is_in_view()
        if progress.hidden is False:
            progress.fault = (
                "the arm is at its goal, yet the camera still sees the marker. Check the calibration; "
                "if the camera looks in from the side, lower --above."
            )
        elif outcome.reached and self.carry is not None:
            progress.fault = self.carry.do(mover)
            progress.placed = progress.fault is None
            return
        mover.go_home(limiter=self.around_box.limiter)
        # A dark room or a covered lens hides a marker too.
        if progress.hidden and is_in_view is not None and not is_in_view():
            progress.hidden = None
            progress.fault = (
                "the marker did not come back into view, so it may not have been the arm that hid it."
            )


@contextlib.contextmanager
def _guarded_by(mover: Mover, cell: Cell) -> Iterator[None]:
    own, mover.cell = mover.cell, cell
    try:
        yield
    finally:
        mover.cell = own
