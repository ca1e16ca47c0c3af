"""A reach policy in MuJoCo, following a goal that the user drags."""

from collections import deque
from collections.abc import Callable

import numpy as np
import viser

from coarm.cell.cell import Cell
from coarm.control.aim import Aim
from coarm.control.motion.flight import Pilot, PilotFor
from coarm.control.paths import PathBlocked
from coarm.errors import InputError
from coarm.report.viewer.figures import GOAL, ArmFigure, GoalHandle
from coarm.report.viewer.server import button, readout
from coarm.report.viewer.stage import draw_cell, draw_path
from coarm.robots.sim import SimRobot
from coarm.robots.state import RobotStopped
from coarm.robots.world import World
from coarm.tasks.reach.episodes import draw_goals
from coarm.tasks.route.goals import DOWN, checked_poses
from coarm.vision.poses import format_point

_TRAIL = 60  # decisions


class ReachShow:
    """A goal that `coarm run` would refuse is refused here too, and the arm keeps to the one before."""

    _drawn: np.ndarray
    _trail: deque[np.ndarray]
    _pilot: Pilot | None

    def __init__(
        self, server: viser.ViserServer, cell: Cell, pilot_for: PilotFor, aim: Aim, seed: int, leans: bool
    ) -> None:
        """With `leans`, the goal has a direction too."""
        self._server, self._cell, self._pilot_for, self._aim = server, cell, pilot_for, aim
        self._random = np.random.default_rng(seed)
        draw_cell(server, cell)
        self._arm, self._handle = ArmFigure(server, cell, "arm"), GoalHandle(server, self._random_goal())
        direction = server.gui.add_vector3("Direction", DOWN, step=0.1, visible=leans)
        self._direction: Callable[[], tuple] = lambda: direction.value
        self._wants_goal, self._wants_restart = button(server, "Random goal"), button(server, "Start at home")
        self._write = readout(server)
        self._restart()

    def step(self) -> None:
        if self._wants_restart():
            self._restart()
        if self._wants_goal():
            self._handle.move(self._random_goal())
        if (offered := (tuple(self._handle.read()), self._direction())) != self._offered:
            self._take(offered)
        try:
            joints, braked = self._decide()
        except RobotStopped as stop:
            self._write(f"Stopped: {stop}")
            return
        pose = self._cell.kinematics.tool_pose(joints)
        if np.abs(joints - self._drawn).max() > 1e-4:
            self._drawn = joints
            self._arm.stand(joints)
            self._trail.append(pose[:3, 3])
            draw_path(self._server, "/trail", np.array(self._trail), GOAL)
        error = np.linalg.norm(pose[:3, 3] - self._goal[:3, 3])
        tilt_deg = np.degrees(np.arccos(np.clip(pose[:3, 2] @ self._goal[:3, 2], -1, 1)))
        there = error <= self._aim.tolerance and tilt_deg <= self._aim.tilt_deg
        doing = "At the goal" if there else "The guard is braking" if braked else "Not at the goal"
        self._write(
            f"{doing}: {1000 * error:.1f} mm and {tilt_deg:.1f} degrees off.",
            f"Tool at {format_point(pose[:3, 3])}, in MuJoCo.",
            *self._trouble,
        )

    def _decide(self) -> tuple[np.ndarray, bool]:
        """Without a pilot, the arm runs to the stop at the end of its plan."""
        state, plan = self._robot.wait()
        try:
            decided = self._pilot.decide(plan, state.joints) if self._pilot else None
        except PathBlocked as error:
            decided, self._trouble = None, [f"Not reached: {error}"]
        if decided is None:
            self._pilot = None
            return state.joints, False
        self._robot.send(decided[0])
        return state.joints, decided[1]

    def _take(self, offered: tuple[tuple, tuple]) -> None:
        self._offered: tuple | None = offered
        position, direction = np.array(offered, float)[:, None]
        try:
            (pose,) = checked_poses(self._cell, "Not followed", position, direction)
            self._goal, self._pilot, self._trouble = pose, self._pilot_for(pose), list[str]()
        except InputError as error:
            self._trouble = [str(error)]

    def _random_goal(self) -> np.ndarray:
        return draw_goals(self._cell, self._random, 1)[0]

    def _restart(self) -> None:
        self._robot, self._drawn = SimRobot(World(self._cell)), np.full(6, np.inf)
        self._goal, self._pilot, self._offered = self._cell.kinematics.tool_pose(self._cell.home), None, None
        self._trail = deque([self._goal[:3, 3]], maxlen=_TRAIL)
