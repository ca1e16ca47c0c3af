"""The one control loop, and the moves that need no policy. The same on every robot."""

from collections.abc import Callable
from typing import NamedTuple

import equinox as eqx
import numpy as np

from coarm.arm.inverse import inverse
from coarm.arm.limiter import Limiter
from coarm.arm.spline import DECISION_PERIOD
from coarm.cell.cell import Cell
from coarm.cell.reachability import describe
from coarm.control.follower import Follower, compile_for
from coarm.control.paths import Path, PathBlocked, find_route, tool_line, why_blocked
from coarm.errors import CoarmError, InputError
from coarm.robots.protocol import Gripper, Plan, Robot, advanced, is_at_rest
from coarm.robots.state import State

Condition = Callable[[], bool]
Steering = Callable[[Plan, State], Plan | None]

_STILL = 2e-4  # radians in a decision period, which is a few times the encoders' noise
_SETTLE_DECISIONS = 12


class Move(NamedTuple):
    name: str
    end: np.ndarray  # where the tool is meant to go


class Mover:
    """Every move starts and ends at rest. Between moves the arm holds still for as long as you like.

    Moves raise `PathBlocked` if there is no clear way, and `RobotStopped` if the robot has stopped.
    They take `limiter` in place of the cell's, for more obstacles or a carried object; `tool_speed`, as a
    lower cap; and `until`, which is asked at each decision and must answer within a few milliseconds.
    They return whether it ended them early.
    """

    def __init__(
        self, robot: Robot, cell: Cell, before_move: Callable[[Move], None] = lambda _: None
    ) -> None:
        self.robot, self.cell = robot, cell
        self.way_back: Path | None = None  # along the last move, if a policy made it
        self._before_move = before_move
        self.state, plan = robot.wait()
        self.commanded = plan[-1].astype(float)

    @property
    def tool_pose(self) -> np.ndarray:
        """As measured."""
        return self.cell.kinematics.tool_pose(self.state.joints)

    @property
    def gripper(self) -> Gripper:
        if (gripper := self.robot.gripper()) is None:
            raise InputError("the cell has no gripper: set tool.kind to epick, 2f-85 or vacuum.")
        return gripper

    def drive(self, steer: Steering, limiter: Limiter) -> None:
        """Send the plans of `steer`, which come from `limiter`, until it returns None. Then come to rest."""
        self.way_back = None
        try:
            while True:
                self.state, plan = self.robot.wait()
                plan = plan[np.minimum(np.arange(limiter.knots), len(plan) - 1)]
                if (proposal := steer(plan, self.state)) is None:
                    break
                self.robot.send(proposal)
        except PathBlocked:
            self._come_to_rest(plan)
            raise
        self._come_to_rest(plan)

    def begin(self, name: str, end: np.ndarray) -> None:
        """Start the trace's next episode, and with `--step` ask first."""
        self._before_move(Move(name, np.asarray(end, float)))

    def go_home(self, *, limiter: Limiter | None = None) -> None:
        self.move_joints(self.cell.home, limiter=limiter, name="go home")

    def move_joints(
        self,
        joints: np.ndarray,
        *,
        limiter: Limiter | None = None,
        tool_speed: float | None = None,
        until: Condition | None = None,
        name: str | None = None,
    ) -> bool:
        """Straight in joint space if that is clear, and otherwise up and over."""
        limiter = self._capped(limiter, tool_speed)
        route = find_route(limiter, self.commanded, np.asarray(joints, float), self.way_back)
        end = self.cell.kinematics.tool_position(route[-1][-1])
        self.begin(name or f"move to {describe(end.round(4))}", end)
        return any(self._follow(leg, limiter, until) for leg in route)

    def move_tool(
        self, pose: np.ndarray, *, limiter: Limiter | None = None, tool_speed: float | None = None
    ) -> None:
        """To a 4x4 pose, with the arm bent as it is now."""
        joints = inverse(self.cell.kinematics, pose, self.commanded)
        self.move_joints(joints, limiter=limiter, tool_speed=tool_speed)

    def move_line(
        self,
        end: np.ndarray,
        *,
        limiter: Limiter | None = None,
        tool_speed: float | None = None,
        until: Condition | None = None,
        force: float | None = None,
    ) -> bool:
        """Straight to a position or a 4x4 pose. A change in force of `force` newtons ends it early."""
        limiter, end = self._capped(limiter, tool_speed), np.asarray(end, float)
        pose = end if end.ndim == 2 else self.cell.kinematics.tool_pose(self.commanded)
        if end.ndim == 1:
            pose[:3, 3] = end
        path = tool_line(self.cell.kinematics, self.commanded, pose)
        if reason := why_blocked(limiter, path):
            raise PathBlocked(f"on the line to {describe(pose[:3, 3])} {reason}.")
        self.begin(f"move straight to {describe(pose[:3, 3].round(4))}", pose[:3, 3])
        conditions = [c for c in (until, None if force is None else self._pushed(force)) if c]
        return self._follow(path, limiter, lambda: any(condition() for condition in conditions))

    def wait(self, seconds: float, until: Condition | None = None) -> bool:
        """On the robot's clock. MuJoCo's stands still outside moves and this."""
        for _ in range(max(round(seconds / DECISION_PERIOD), 1)):
            self.state, _plan = self.robot.wait()
            if until and until():
                return True
        return False

    def grip(self) -> bool:
        """Whether an object is held, and still is after the cell's dwell. The gripper stays on either way."""
        gripper, settings = self.gripper, self.cell.robot.gripper
        gripper.grip()
        caught = self.wait(settings.timeout, until=gripper.holding)
        return caught and not self.wait(settings.dwell, until=lambda: not gripper.holding())

    def release(self) -> None:
        self.gripper.release()
        self.wait(self.cell.robot.gripper.dwell)

    def _capped(self, limiter: Limiter | None, tool_speed: float | None) -> Limiter:
        """No limiter may go faster than this run's cell allows."""
        limiter, own = limiter or self.cell.limiter, self.cell.limiter.limits
        if tool_speed is not None and not tool_speed > 0:
            raise InputError(f"tool_speed is {tool_speed}, but must be above 0.")
        speeds = (
            np.minimum(limiter.limits.speed, own.speed),
            np.array(min(limiter.limits.tool_speed, own.tool_speed, tool_speed or np.inf), float),
        )
        return eqx.tree_at(lambda each: (each.limits.speed, each.limits.tool_speed), limiter, speeds)

    def _pushed(self, force: float) -> Condition:
        if (bias := self.robot.read().force) is None:
            raise CoarmError("this move ends on force, and the robot reports none.")
        return lambda: not np.linalg.norm(self.state.force - bias) < force

    def _follow(self, path: Path, limiter: Limiter, until: Condition | None) -> bool:
        compile_for(limiter)  # at rest, and nothing to do if the session or a rehearsal has
        follower, ended_early = Follower(limiter, path), False

        def steer(plan: Plan, _: State) -> Plan | None:
            nonlocal ended_early
            ended_early = bool(until and until())
            return None if ended_early else follower.decide(plan)

        self.drive(steer, limiter)
        return ended_early

    def _come_to_rest(self, plan: Plan) -> None:
        while True:
            self.robot.send(plan := advanced(plan, 1))
            if is_at_rest(plan):
                break
            self.state, plan = self.robot.wait()
        self.commanded = plan[-1].astype(float)
        for _ in range(_SETTLE_DECISIONS):
            before = self.state.joints
            self.state, _plan = self.robot.wait()
            if np.abs(self.state.joints - before).max() < _STILL:
                break
