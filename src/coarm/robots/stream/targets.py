"""The targets that the stream has yet to send."""

import numpy as np

from coarm.robots.state import RobotStopped

# No UR joint passes 2 pi rad/s. The limiter is the real bound: this catches what got past it.
_FASTEST = 7.0


class TargetQueue:
    """One row for each cycle. Past its last row, it stays there.

    It advances by a row for each target sent, never by the clock, so a missed cycle makes no jump.
    """

    def __init__(self, start: np.ndarray, period: float) -> None:
        self.cycle = 0
        self._first, self._rows = 0, start[None]
        self._largest_step = _FASTEST * period

    @property
    def exhausted(self) -> bool:
        return self.cycle >= self._first + len(self._rows)

    def pop(self) -> np.ndarray:
        self.cycle += 1
        return self._at(self.cycle - 1)

    def splice(self, first: int, rows: np.ndarray) -> bool:
        """Replace all from the cycle `first` on. False if that has gone: the rows no longer fit."""
        if first < self.cycle:
            return False
        if rows.ndim != 2 or rows.shape[1] != 6 or not len(rows) or not np.isfinite(rows).all():
            raise RobotStopped("a plan was not rows of six finite joint angles, and was not sent.")
        joined = np.array([self._at(cycle) for cycle in range(self.cycle - 1, first)])
        joined = np.concatenate([joined, rows])
        if np.abs(np.diff(joined, axis=0)).max() > self._largest_step:
            raise RobotStopped("a plan jumped away from the one before it, and was not sent.")
        self._first, self._rows = self.cycle - 1, joined
        return True

    def _at(self, cycle: int) -> np.ndarray:
        return self._rows[min(max(cycle - self._first, 0), len(self._rows) - 1)]
