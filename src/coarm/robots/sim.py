"""The MuJoCo arm as a robot. Its clock runs only inside `wait`, so it is as fast as the computer."""

import numpy as np

from coarm.arm.spline import sample
from coarm.physics.model import SERVO_STEPS, TIMESTEP
from coarm.robots.protocol import Gripper, Plan, Recorder, Steps, advanced, is_at_rest
from coarm.robots.state import Identity, RobotStopped, State
from coarm.robots.world import World

_STEP_TIMES = np.arange(SERVO_STEPS) * TIMESTEP


class SimGripper:
    def __init__(self, world: World) -> None:
        self._world = world

    def activate(self) -> None:
        pass

    def grip(self) -> None:
        self._world.gripping = True

    def release(self) -> None:
        self._world.gripping = False

    def holding(self) -> bool:
        return self._world.holding

    def close(self) -> None:
        pass


class SimRobot:
    missed_cycles = late_decisions = 0

    def __init__(self, world: World) -> None:
        self.world = world
        self.identity = Identity("MuJoCo", TIMESTEP, real=False, model=world.cell.arm.model)
        self._plan = world.cell.limiter.at_rest(world.joints)
        self._next: Plan | None = None
        self._record: Recorder = lambda _: None
        self._stop_reason: str | None = None

    def read(self) -> State:
        if self._stop_reason:
            raise RobotStopped(self._stop_reason)
        return State(self.world.data.time, self.world.joints, self.world.force)

    def gripper(self) -> Gripper | None:
        return None if self.world.cell.tool.kind == "none" else SimGripper(self.world)

    def engage(self, record: Recorder) -> None:
        self._record = record
        self._plan = self.world.cell.limiter.at_rest(self.read().joints)

    def wait(self) -> tuple[State, Plan]:
        if not self._stop_reason:
            self._run_period()
        return self.read(), self._plan

    def send(self, plan: Plan) -> None:
        self.read()
        self._next = plan

    def stop(self, reason: str) -> None:
        self._stop_reason = self._stop_reason or reason

    def close(self) -> None:
        self._next = None
        while not is_at_rest(self._plan):
            self._run_period()

    def _run_period(self) -> None:
        self._plan, self._next = advanced(self._plan, 1) if self._next is None else self._next, None
        times, targets = self.world.data.time + _STEP_TIMES, sample(self._plan, _STEP_TIMES)
        measured = np.empty_like(targets)
        for step, target in enumerate(targets):
            measured[step] = self.world.data.qpos[:6]
            self.world.step(target)
            if self.world.collision:
                self.stop(f"a protective stop in MuJoCo, after {self.world.collision}.")
        self._record(Steps(times, measured, targets))
