"""A cell before training: what the arm can reach in it, and how near it comes to things."""

from pathlib import Path

import numpy as np
import viser

from coarm.cell.cell import Cell
from coarm.cell.loading import read_cell
from coarm.cell.reachability import (
    describe,
    joints_at,
    require_clear_home,
    require_reachable_workspace,
    why_unreachable,
)
from coarm.errors import InputError
from coarm.report.viewer.figures import ArmFigure, GoalHandle
from coarm.report.viewer.server import button, readout
from coarm.report.viewer.stage import draw_cell


class CellShow:
    """It draws a cell that training would refuse too, and draws it again whenever the file is saved."""

    def __init__(self, server: viser.ViserServer, file: Path) -> None:
        self._server, self._file, self._saved = server, file, file.stat().st_mtime_ns
        self._about_cell = readout(server)
        self._draw(read_cell(file))
        self._goal = GoalHandle(server, self._cell.kinematics.tool_position(self._cell.home))
        self._wants_home, self._about_arm = button(server, "Home"), readout(server)
        self._shown = self._goal.read()
        self._stand(self._cell.home, "At home. Drag the goal to try a point, with the tool down.")

    def step(self) -> None:
        if self._is_redrawn() or self._wants_home():
            self._goal.move(self._cell.kinematics.tool_position(self._cell.home))
            self._shown = self._goal.read()
            self._stand(self._cell.home, "At home.")
        if ((goal := self._goal.read()) != self._shown).any():
            self._shown, joints = goal, joints_at(self._cell, goal)
            verdict = f"{describe(goal)} {why_unreachable(self._cell, goal) or 'can be reached'}."
            if np.isfinite(joints).all():
                self._stand(joints, verdict)
            else:
                self._about_arm(verdict)

    def _is_redrawn(self) -> bool:
        try:
            if (saved := self._file.stat().st_mtime_ns) == self._saved:
                return False
            self._saved = saved
            cell = read_cell(self._file)
            self._draw(cell)
        except (InputError, OSError) as error:
            self._about_cell(error)
            return False
        return True

    def _draw(self, cell: Cell) -> None:
        _ = cell.limiter  # a bad calibration file shows here, while the old drawing still stands
        for name in ("/cell", "/arm"):
            self._server.scene.add_frame(name, show_axes=False).remove()
        self._cell, self._arm = cell, ArmFigure(self._server, cell, "arm")
        draw_cell(self._server, cell)
        try:
            require_clear_home(cell, self._file.name)
            require_reachable_workspace(cell, self._file.name)
            verdict = "Home is clear, and the arm can reach the workspace."
        except InputError as error:
            verdict = str(error)
        unstated = [f"A real arm also needs {' and '.join(cell.unstated)}."] * bool(cell.unstated)
        self._about_cell(f"{cell.arm_name}, tool {cell.tool.kind}.", verdict, *unstated)

    def _stand(self, joints: np.ndarray, verdict: str) -> None:
        self._arm.stand(joints)
        gaps = self._cell.limiter.gaps(joints)
        part, other = self._cell.limiter.collision.gap_names()[gaps.argmin()]
        self._about_arm(
            verdict,
            f"Joints: {', '.join(f'{angle:z.0f}' for angle in np.degrees(joints))} degrees.",
            f"Least gap: {gaps.min() * 1000:.0f} mm, from the {part} to {other}.",
        )
