"""A reach policy in MuJoCo, following a goal that the user drags."""

from collections import deque

import numpy as np
import viser

from coarm.cell.cell import Cell
from coarm.cell.reachability import require_goals
from coarm.compiling import jit
from coarm.control.reach import ReachController
from coarm.control.reacher import Aim
from coarm.errors import InputError
from coarm.report.viewer.figures import GOAL, ArmFigure, GoalHandle
from coarm.report.viewer.server import button, readout
from coarm.report.viewer.stage import draw_cell, draw_path
from coarm.robots.sim import SimRobot
from coarm.robots.state import RobotStopped
from coarm.robots.world import World
from coarm.tasks.reach.episodes import draw_goals
from coarm.vision.poses import format_point

_TRAIL = 60  # decisions


class ReachShow:
    """A goal that `coarm run` would refuse is refused here too, and the arm keeps to the one before."""

    _drawn: np.ndarray
    _trail: deque[np.ndarray]

    def __init__(
        self, server: viser.ViserServer, cell: Cell, controller: ReachController, aim: Aim, seed: int
    ) -> None:
        self._server, self._cell, self._aim, self._random = server, cell, aim, np.random.default_rng(seed)
        draw_cell(server, cell)
        self._arm, self._handle = ArmFigure(server, cell, "arm"), GoalHandle(server, self._random_goal())
        self._goal = self._offered = self._handle.read()
        self._refusal: list[str] = []
        self._wants_goal, self._wants_restart = button(server, "Random goal"), button(server, "Start at home")
        self._write = readout(server)
        self._decide = jit(controller.decide)
        self._decide(cell.limiter.at_rest(cell.home), cell.home, self._goal)
        self._restart()

    def step(self) -> None:
        if self._wants_restart():
            self._restart()
        self._take_goal()
        try:
            state, plan = self._robot.wait()
            plan, braked = self._decide(plan, state.joints, self._goal)
            self._robot.send(np.asarray(plan))
        except RobotStopped as stop:
            self._write(f"Stopped: {stop}")
            return
        position = self._cell.kinematics.tool_position(state.joints)
        if np.abs(state.joints - self._drawn).max() > 1e-4:
            self._drawn = state.joints
            self._arm.stand(state.joints)
            self._trail.append(position)
            draw_path(self._server, "/trail", np.array(self._trail), GOAL)
        now = self._aim.judge(self._cell, state.joints, self._goal)
        doing = "At the goal" if now.reached else "The guard is braking" if braked else "On the way"
        self._write(
            f"{doing}: {now.error_mm:.1f} mm and {now.tilt_deg:.1f} degrees off.",
            f"Tool at {format_point(position)}, in MuJoCo.",
            *self._refusal,
        )

    def _take_goal(self) -> None:
        if self._wants_goal():
            self._handle.move(self._random_goal())
        if ((offered := self._handle.read()) != self._offered).any():
            self._offered = offered
            try:
                require_goals(self._cell, offered[None], "Not followed")
                self._goal, self._refusal = offered, []
            except InputError as error:
                self._refusal = [str(error)]

    def _random_goal(self) -> np.ndarray:
        return draw_goals(self._cell, self._random, 1)[0]

    def _restart(self) -> None:
        self._robot, self._drawn = SimRobot(World(self._cell)), np.full(6, np.inf)
        self._trail = deque([self._cell.kinematics.tool_position(self._cell.home)], maxlen=_TRAIL)
