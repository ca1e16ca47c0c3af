"""Reaching a goal on a robot: by a policy in closed loop, by the policy's twin, or by inverse kinematics."""

from collections import deque
from collections.abc import Callable
from typing import Protocol

import jax
import jax.numpy as jnp
import numpy as np

from coarm.arm.arrays import Array
from coarm.cell.cell import Cell
from coarm.cell.reachability import describe
from coarm.compiling import jit
from coarm.control.aim import Aim, Outcome, as_pose, position_of
from coarm.control.follower import Follower, compile_for
from coarm.control.mover import Mover
from coarm.control.paths import SPACING, joint_line
from coarm.control.reach import ReachController
from coarm.errors import InputError
from coarm.robots.protocol import Plan
from coarm.robots.sim import SimRobot
from coarm.robots.state import RobotStopped, State
from coarm.robots.world import World
from coarm.tasks.reach.episodes import EPISODE_STEPS, HOLD_STEPS, START_SPREAD
from coarm.tasks.route.goals import joints_for

# The policy is let go once it has held the goal as long as evaluation asks, or sooner if it is well inside.
_WELL_INSIDE, _SHORT_HOLD = 0.4, 8


class Reacher(Protocol):
    starts_anywhere: bool  # or the arm goes home between goals

    def go_home(self, mover: Mover) -> None: ...

    def reach(self, mover: Mover, goal: np.ndarray) -> Outcome:
        """A position, or a 4x4 pose. The arm then holds still, on the goal or wherever it got to."""


class _FromHome:
    starts_anywhere = False

    def go_home(self, mover: Mover) -> None:
        mover.go_home()


class IkReacher(_FromHome):
    def __init__(self, aim: Aim) -> None:
        self._aim = aim

    def reach(self, mover: Mover, goal: np.ndarray) -> Outcome:
        began = mover.robot.read().time
        mover.move_joints(
            joints_for(mover.cell, as_pose(mover.cell, goal)), name=f"reach {describe(position_of(goal))}"
        )
        return self._aim.judge(mover.cell, mover.state.joints, goal, mover.state.time - began)


class PolicyReacher(_FromHome):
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
        self._decisions = round(EPISODE_STEPS * slowed)
        controller = ReachController(policy, trained, present)

        @jit
        def decide(plan: Array, measured: Array, goal: Array) -> tuple[Array, Array]:
            wanted = controller.propose(plan, measured, goal)
            return controller.limiter.decide(plan, wanted)[0], jnp.isfinite(wanted).all()

        self._decide = decide
        compile_for(present.limiter)
        jax.block_until_ready(decide(present.limiter.at_rest(self._home), self._home, np.zeros(3)))

    def decide(self, plan: Plan, measured: np.ndarray, goal: np.ndarray) -> Plan:
        proposal, finite = self._decide(plan, measured, goal)
        if not np.asarray(finite):
            raise RobotStopped("the policy's output was not a number. It was not sent.")
        return np.asarray(proposal)

    def reach(self, mover: Mover, goal: np.ndarray) -> Outcome:
        goal = position_of(goal)
        if np.abs(mover.commanded - self._home).max() > START_SPREAD:
            mover.move_joints(self._home, name="go home, where the policy starts")
        mover.begin(f"reach {describe(goal)}", goal)
        began, approach = mover.robot.read().time, _Approach(self._cell, self._aim, goal, mover.commanded)
        twin = SimRobot(World(self._cell, mover.commanded)) if self._twin else None
        parking: Follower | None = None

        def steer(plan: Plan, state: State) -> Plan | None:
            nonlocal parking
            if parking is None:
                if twin:
                    twin.send(plan)
                    state = twin.wait()[0]
                approach.note(plan, state.joints)
                if not approach.has_settled:
                    return (
                        self.decide(plan, state.joints, goal)
                        if approach.decisions < self._decisions
                        else None
                    )
                parking = Follower(self._cell.limiter, joint_line(plan[3], approach.resting_point))
            return parking.decide(plan)

        try:
            mover.drive(steer, self._cell.limiter)
        except RobotStopped as stop:
            mover.robot.stop(str(stop))
            raise
        mover.way_back = np.array(approach.way[::-1])
        return self._aim.judge(self._cell, mover.state.joints, goal, mover.state.time - began)


class _Approach:
    """One reach by a policy: the way that it came, and whether it has settled on the goal."""

    def __init__(self, cell: Cell, aim: Aim, goal: np.ndarray, start: np.ndarray) -> None:
        self.way, self.decisions = [start], 0
        self._cell, self._aim, self._goal = cell, aim, goal
        self._on_goal = self._well_inside = 0
        self._recent: deque[np.ndarray] = deque(maxlen=_SHORT_HOLD)

    @property
    def has_settled(self) -> bool:
        return self._on_goal >= HOLD_STEPS or self._well_inside >= _SHORT_HOLD

    @property
    def resting_point(self) -> np.ndarray:
        """A policy's commands can flutter about the goal, where the lagging arm sees only their mean."""
        return np.mean(self._recent, axis=0)

    def note(self, plan: Plan, joints: np.ndarray) -> None:
        now, knot = self._aim.judge(self._cell, joints, self._goal), plan[2].astype(float)
        close = now.reached and now.error_mm / 1000 < _WELL_INSIDE * self._aim.tolerance
        self._on_goal = self._on_goal + 1 if now.reached else 0
        self._well_inside = self._well_inside + 1 if close else 0
        self.decisions += 1
        self._recent.append(knot)
        if np.abs(knot - self.way[-1]).max() > SPACING:
            self.way.append(knot)


def require_same_arm(trained: Cell, present: Cell) -> None:
    if trained.arm.model != present.arm.model:
        raise InputError(
            f"the policy was trained for a {trained.arm_name}, and the cell has a {present.arm_name}. "
            "Train one for this cell: coarm train reach --cell FILE"
        )
