"""Reaching a goal on a robot by the route policy."""

import numpy as np

from coarm.cell.reachability import describe
from coarm.control.aim import Aim, Outcome, as_pose, position_of
from coarm.control.motion.flight import PathPilot, Planner
from coarm.control.mover import Mover
from coarm.control.paths import PathBlocked, Stalled
from coarm.robots.protocol import Plan
from coarm.robots.state import State
from coarm.tasks.route.goals import joints_for


class RouteReacher:
    starts_anywhere = True

    def __init__(self, planner: Planner, aim: Aim) -> None:
        self._planner, self._aim, self._cell = planner, aim, planner.flight.cell

    def reach(self, mover: Mover, goal: np.ndarray) -> Outcome:
        name = f"reach {describe(position_of(goal))}"
        mover.begin(name, position_of(goal))
        began = mover.robot.read().time
        try:
            self._fly(mover, joints_for(self._cell, as_pose(self._cell, goal)))
        except PathBlocked as error:
            raise Stalled(f"it cannot {name}: {error} Train for this cell, or with more --steps.") from error
        return self._aim.judge(self._cell, mover.state.joints, goal, mover.state.time - began)

    def go_home(self, mover: Mover) -> None:
        home = self._cell.home
        try:
            self._planner.plan(mover.commanded, home)
        except PathBlocked:  # the arm stands where the policy has never been
            return mover.go_home()
        mover.begin("go home", self._cell.kinematics.tool_position(home))
        self._fly(mover, home)

    def _fly(self, mover: Mover, joints: np.ndarray) -> None:
        pilot = PathPilot(self._planner, joints)

        def steer(plan: Plan, state: State) -> Plan | None:
            decided = pilot.decide(plan, state.joints)
            return decided[0] if decided else None

        mover.drive(steer, self._cell.limiter)
