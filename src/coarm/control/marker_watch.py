"""Watching a marker that moves: its recent positions, for as long as they can be trusted."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from coarm.errors import CoarmError
from coarm.tasks.follow.fits import TIMES

_GONE_AFTER = (0.3, 1.0)  # seconds without a sighting: three frames of a slow camera, within these
_JUMP = 0.03  # metres beyond what the fastest conveyor would explain
_FASTEST = 0.5  # m/s
_KEPT = 600  # sightings: five seconds of the quickest camera


class Track(NamedTuple):
    times: np.ndarray  # when each sighting arrived
    positions: np.ndarray

    def history(self) -> np.ndarray:
        """As the predictor takes it, whatever the camera's rate."""
        return np.stack(
            [np.interp(self.times[-1] + TIMES, self.times, axis) for axis in self.positions.T], -1
        )


class MarkerWatch:
    """`look` gives the time of the camera's next frame, and where it shows the marker, if it does."""

    def __init__(self, marker: int, look: Callable[[], tuple[float, np.ndarray | None]]) -> None:
        self._marker, self._look = marker, look
        self._sightings: deque[tuple[float, np.ndarray]] = deque(maxlen=_KEPT)
        self._fault: str | None = None
        self.is_followed = False  # until then, a marker that flickers at the edge of the view starts afresh
        self._lock = threading.Lock()

    def poll(self) -> None:
        try:
            moment, position = self._look()
        except CoarmError as error:
            self._fault = self._fault or str(error)
            return
        if position is None:
            return
        with self._lock:
            if self._sightings:
                before, last = self._sightings[-1]
                if not (step := np.linalg.norm(position - last)) <= _JUMP + _FASTEST * (moment - before):
                    return self._lose(f"jumped by {1000 * step:.0f} mm.")
            self._sightings.append((moment, position))

    def track(self, now: float) -> Track | None:
        """None with no sighting yet. Raises once a followed marker has vanished or jumped, and ever after."""
        with self._lock:
            times = np.array([moment for moment, _ in self._sightings])
            usual = np.median(np.diff(times)) if len(times) > 1 else np.inf
            if len(times) and now - times[-1] > np.clip(3 * usual, *_GONE_AFTER):
                self._lose("has vanished. If the arm hides it, raise --above.")
            positions = np.array([position for _, position in self._sightings])
        if self._fault:
            raise CoarmError(self._fault)
        return Track(times, positions) if len(positions) else None

    def _lose(self, how: str) -> None:
        self._sightings.clear()
        if self.is_followed:
            self._fault = self._fault or f"marker {self._marker} {how}"

    @contextlib.contextmanager
    def in_background(self) -> Iterator[None]:
        """So that no decision waits for the camera. A thread that hangs or dies looks like a lost marker."""
        done = threading.Event()

        def watch() -> None:
            while not (done.is_set() or self._fault):
                self.poll()

        thread = threading.Thread(target=watch, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join(1)
