"""What the arm did, move by move: on disk as it happens, or for a rehearsal in memory."""

from pathlib import Path

import numpy as np

from coarm.arm.kinematics import Kinematics
from coarm.control.mover import Move
from coarm.errors import CoarmError
from coarm.robots.protocol import Steps
from coarm.runs.trace import HEADER, Trace, trace_rows

_IDLE_SECONDS = 2.0


class TraceFile:
    """Each move is an episode. Rows go straight to the file, so that a crash or a kill keeps them."""

    def __init__(self, path: Path, tool_position: np.ndarray) -> None:
        self.path = path
        self._label = (0, tool_position)
        self._last_command, self._changed_at = np.zeros(6), 0.0
        self._size = 0
        try:
            self._file = path.open("xb", buffering=0)
        except OSError as error:
            raise CoarmError(f"{path}: cannot be written: {error.strerror}.") from error
        self._write(HEADER)

    def begin(self, move: Move) -> None:
        self._label = (self._label[0] + 1, move.end)

    def aim(self, goal: np.ndarray) -> None:
        """The present move's goal has moved."""
        self._label = (self._label[0], goal)

    def add(self, steps: Steps) -> None:
        if np.abs(steps.commanded - self._last_command).max() > 1e-9:
            self._last_command, self._changed_at = steps.commanded[-1], steps.times[-1]
        # An arm that waits all night for an answer would fill the disk.
        if steps.times[0] - self._changed_at < _IDLE_SECONDS and not self._file.closed:
            episode, goal = self._label
            self._write(trace_rows(Trace(episode, *steps, goal)))

    def close(self) -> None:
        self._file.close()

    def _write(self, content: bytes) -> None:
        try:
            written = 0
            while written < len(content):
                written += self._file.write(content[written:])
            self._size += written
        except OSError as error:
            with self._file:
                self._file.truncate(self._size)  # back to a whole row
            raise CoarmError(f"{self.path}: cannot be written: {error.strerror}.") from error


class Rehearsal:
    """The tool's path in each move of the twin."""

    def __init__(self, kinematics: Kinematics) -> None:
        self.moves: list[Move] = []
        self.seconds = 0.0
        self._kinematics = kinematics
        self._joints: list[list[np.ndarray]] = []

    def begin(self, move: Move) -> None:
        self.moves.append(move)
        self._joints.append([])

    def add(self, steps: Steps) -> None:
        self.seconds = float(steps.times[-1])
        if self._joints:
            self._joints[-1].append(steps.measured[::5].copy())

    @property
    def paths(self) -> list[np.ndarray]:
        return [self._kinematics.tool_position(np.concatenate(parts)) for parts in self._joints if parts]
