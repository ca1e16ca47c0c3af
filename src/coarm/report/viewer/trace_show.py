"""A recorded trace, beside a MuJoCo twin that is sent the same commands."""

from typing import Any, NamedTuple

import numpy as np
import viser

from coarm.arm.spline import DECISION_PERIOD
from coarm.cell.cell import Cell
from coarm.errors import InputError
from coarm.physics.arms import Arms, Mismatch
from coarm.physics.model import TIMESTEP
from coarm.report.viewer.figures import GOAL, ArmFigure
from coarm.report.viewer.server import readout
from coarm.report.viewer.stage import draw_cell, draw_path
from coarm.robots.world import DELAY, LAG
from coarm.runs.trace import Trace
from coarm.runs.trace_reader import TraceReader

_ARM, _TWIN = (31, 119, 180), (255, 127, 14)
_LONGEST_STEP = 0.1  # seconds; a trace leaves out long waits
_PATH_POINTS = 500


class Replay(NamedTuple):
    """One row for each of the trace's."""

    clock: np.ndarray  # from 0, without the waits
    trace: Trace
    twin: np.ndarray
    gaps: np.ndarray  # between the two tools, at the same instant


def replay(cell: Cell, trace: Trace, lead_in: int = 0) -> Replay:
    """The first `lead_in` rows only bring the twin up to speed."""
    clock = np.r_[0, np.clip(np.diff(trace.times), 1e-6, _LONGEST_STEP).cumsum()]
    steps = np.arange(0, clock[-1] + TIMESTEP, TIMESTEP)
    arms = Arms(cell, trace.measured[:1], Mismatch.exact(DELAY, LAG))
    twin = _resampled(arms.follow(_resampled(trace.commanded, clock, steps)[None]).joints[0], steps, clock)
    gaps = np.linalg.norm(
        np.subtract(*cell.kinematics.tool_position(np.stack([trace.measured, twin]))), axis=-1
    )
    kept = slice(lead_in, None)
    shown = Trace(trace.episode, *(column[kept] for column in trace[1:]))
    return Replay(clock[kept] - clock[lead_in], shown, twin[kept], gaps[kept])


def _resampled(joints: np.ndarray, times: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    return np.column_stack([np.interp(wanted, times, joint) for joint in joints.T])


class TraceShow:
    _loaded: int
    _replay: Replay | None

    def __init__(self, server: viser.ViserServer, cell: Cell, reader: TraceReader) -> None:
        self._server, self._cell, self._reader = server, cell, reader
        draw_cell(server, cell)
        self._arm, self._twin = ArmFigure(server, cell, "arm"), ArmFigure(server, cell, "twin", _TWIN)
        self._goal = server.scene.add_icosphere("/goal", 0.01, GOAL)
        self._part: Any = server.gui.add_slider(
            "Part", 0, max(len(reader) - 1, 1), 1, 0, visible=len(reader) > 1
        )
        self._time: Any = server.gui.add_slider("Seconds", 0, 1, 0.01, 0.0)
        self._playing = server.gui.add_checkbox("Play", True)
        self._apart = server.gui.add_checkbox("Side by side", True)
        self._write = readout(server)
        self._load(0)

    def step(self) -> None:
        if (part := min(int(self._part.value), len(self._reader) - 1)) != self._loaded:
            try:
                self._load(part)
            except InputError as error:
                self._loaded, self._replay = part, None
                self._write(error)
        if self._replay is None:
            return
        clock, trace, twin, gaps = self._replay
        row = min(int(np.searchsorted(clock, self._time.value)), len(clock) - 1)
        self._arm.stand(trace.measured[row])
        self._twin.stand(twin[row])
        self._twin.root.position = (0, 0.6 * self._cell.reach * self._apart.value, 0)
        self._goal.position = trace.goal[row]
        self._write(
            f"Episode {trace.episode}, t = {trace.times[row]:.2f} s.",
            "Blue: the arm as measured. Orange: its twin in MuJoCo, sent the same commands.",
            f"The tools are {gaps[row] * 1000:.1f} mm apart, and {gaps.max() * 1000:.1f} mm at most.",
        )
        if self._playing.value and row < len(clock) - 1:
            self._time.value = round(self._time.value + DECISION_PERIOD, 2)
        elif self._playing.value:
            self._part.value, self._time.value = (part + 1) % len(self._reader), 0.0

    def _load(self, part: int) -> None:
        shown = replay(self._cell, *self._reader.read(part))
        self._loaded, self._replay = part, shown
        self._time.max, self._time.value = round(shown.clock[-1] + DECISION_PERIOD, 2), 0.0
        every = len(shown.clock) // _PATH_POINTS + 1
        for name, joints, colour in (("arm", shown.trace.measured, _ARM), ("twin", shown.twin, _TWIN)):
            draw_path(
                self._server, f"/paths/{name}", self._cell.kinematics.tool_position(joints[::every]), colour
            )
