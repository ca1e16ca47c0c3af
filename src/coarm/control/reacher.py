"""Reaching a goal on a robot: by a policy in closed loop, by the policy's twin, or by inverse kinematics."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np

from coarm.arm.arrays import Array
from coarm.arm.spline import DECISION_PERIOD
from coarm.cell.cell import Cell
from coarm.cell.reachability import describe, joints_at
from coarm.compiling import jit
from coarm.control.mover import Mover
from coarm.control.paths import SPACING
from coarm.control.reach import ReachController
from coarm.errors import InputError
from coarm.robots.protocol import Plan
from coarm.robots.sim import SimRobot
from coarm.robots.state import RobotStopped, State
from coarm.robots.world import World
from coarm.tasks.reach.episodes import EPISODE_STEPS, START_SPREAD
from coarm.tasks.reach.task import TILT_DEG, TOLERANCE

_HOLD = 10  # decisions on the goal before the policy is let go


class Outcome(NamedTuple):
    """Measured with the arm at rest."""

    goal: np.ndarray
    reached: bool
    error_mm: float
    tilt_deg: float
    seconds: float


class Aim(NamedTuple):
    tolerance: float = TOLERANCE
    tilt_deg: float = TILT_DEG

    def judge(self, cell: Cell, joints: np.ndarray, goal: np.ndarray, seconds: float = 0.0) -> Outcome:
        position, axis = cell.kinematics.tool(cell.kinematics.frames(joints))
        error = float(np.linalg.norm(position - goal))
        tilt_deg = float(np.degrees(np.arctan2(np.hypot(axis[0], axis[1]), -axis[2])))
        return Outcome(
            goal, error <= self.tolerance and tilt_deg <= self.tilt_deg, 1000 * error, tilt_deg, seconds
        )


class Reacher(Protocol):
    def reach(self, mover: Mover, goal: np.ndarray) -> Outcome:
        """The arm then holds still, on the goal or wherever it got to."""


class IkReacher:
    def __init__(self, aim: Aim) -> None:
        self._aim = aim

    def reach(self, mover: Mover, goal: np.ndarray) -> Outcome:
        began = mover.robot.read().time
        mover.move_joints(joints_at(mover.cell, goal), name=f"reach {describe(goal)}")
        return self._aim.judge(mover.cell, mover.state.joints, goal, mover.state.time - began)


class PolicyReacher:
    """With `twin`, the policy sees a MuJoCo arm that gets the same commands, and never the robot."""

    def __init__(
        self, policy: Callable[[Array], Array], trained: Cell, present: Cell, aim: Aim, twin: bool = False
    ) -> None:
        require_same_arm(trained, present)
        self._home, self._cell, self._aim, self._twin = trained.home, present, aim, twin
        slowed = max(
            trained.limits.speed / present.limits.speed,
            trained.limits.tool_speed / present.limits.tool_speed,
            1,
        )
        self._decisions = round(EPISODE_STEPS * slowed) + _HOLD
        controller = ReachController(policy, trained, present)

        @jit
        def decide(plan: Array, measured: Array, goal: Array) -> tuple[Array, Array]:
            wanted = controller.propose(plan, measured, goal)
            return controller.limiter.decide(plan, wanted)[0], jnp.isfinite(wanted).all()

        self._decide = decide
        jax.block_until_ready(decide(present.limiter.at_rest(self._home), self._home, np.zeros(3)))

    def decide(self, plan: Plan, measured: np.ndarray, goal: np.ndarray) -> Plan:
        proposal, finite = self._decide(plan, measured, goal)
        if not np.asarray(finite):
            raise RobotStopped("the policy's output was not a number. It was not sent.")
        return np.asarray(proposal)

    def reach(self, mover: Mover, goal: np.ndarray) -> Outcome:
        goal = np.asarray(goal, float)
        if np.abs(mover.commanded - self._home).max() > START_SPREAD:
            mover.move_joints(self._home, name="go home, where the policy starts")
        mover.begin(f"reach {describe(goal)}", goal)
        twin = SimRobot(World(self._cell, mover.commanded)) if self._twin else None
        began, way, on_goal, left = mover.robot.read().time, [mover.commanded], 0, self._decisions

        def steer(plan: Plan, state: State) -> Plan | None:
            nonlocal on_goal, left
            if twin:
                twin.send(plan)
                state = twin.wait()[0]
            on_goal = on_goal + 1 if self._aim.judge(self._cell, state.joints, goal).reached else 0
            left -= 1
            if np.abs(plan[2] - way[-1]).max() > SPACING:
                way.append(plan[2].astype(float))
            return None if on_goal >= _HOLD or left < 0 else self.decide(plan, state.joints, goal)

        try:
            mover.drive(steer, self._cell.limiter)
        except RobotStopped as stop:
            mover.robot.stop(str(stop))
            raise
        mover.way_back = np.array(way[::-1])
        seconds = mover.state.time - began - on_goal * DECISION_PERIOD
        return self._aim.judge(self._cell, mover.state.joints, goal, seconds)


def require_same_arm(trained: Cell, present: Cell) -> None:
    if trained.arm.model != present.arm.model:
        raise InputError(
            f"the policy was trained for a {trained.arm_name}, and the cell has a {present.arm_name}. "
            "Train one for this cell: coarm train reach --cell FILE"
        )
