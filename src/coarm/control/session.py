"""From an address to an arm that may move: connect, check, rehearse, ask, engage, and always let go."""

import contextlib
import gc
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from coarm.cell.cell import Cell
from coarm.control.checks import require_ready, require_stated
from coarm.control.follower import compile_for
from coarm.control.mover import Move, Mover
from coarm.control.recording import Rehearsal, TraceFile
from coarm.control.terminal import require_yes, stopping_on_signals
from coarm.errors import CoarmError, InputError, require_range
from coarm.progress import say
from coarm.robots.connect import SIM, connect
from coarm.robots.protocol import Robot
from coarm.robots.sim import SimRobot
from coarm.robots.state import RobotStopped
from coarm.robots.world import Scenery, World
from coarm.runs.out import new_folder, require_unused

CAUTIOUS_SPEED = 0.25  # of the cell's limits
CAUTIOUS_TOOL_SPEED = 0.25  # m/s
_UNMOVED = 0.002  # radians
_SILENCE = 5.0  # seconds

Done = TypeVar("Done")


class Session:
    """A connected and checked robot. Nothing moves before `start`."""

    def __init__(self, robot: Robot, cell: Cell, yes: bool, step: bool, out: Path | None) -> None:
        self.robot, self.cell = robot, cell  # the cell has this run's speed limits
        self.rehearsal: Rehearsal | None = None
        self.trace: TraceFile | None = None
        self.stop_reason: str | None = None
        self._yes, self._step, self._out = yes, step, out
        self._spoke_at = time.monotonic()
        self._checked_at = robot.read().joints

    def rehearse(self, job: Callable[[Mover], Done], scenery: Sequence[Scenery] = ()) -> Done:
        """Do the job in the twin, from where the arm stands. That also compiles all that the job needs."""
        say("Rehearsing in the twin...")
        self.rehearsal = rehearsal = Rehearsal(self.cell.kinematics)
        twin = SimRobot(World(self.cell, self.robot.read().joints, scenery))
        twin.engage(self.rehearsal.add)

        def begin(move: Move) -> None:
            rehearsal.begin(move)
            self._now_and_then(f"Still rehearsing: {len(rehearsal.moves)} moves so far.")

        try:
            return job(Mover(twin, self.cell, begin))
        except RobotStopped as stop:
            self.robot.read()  # a signal stops the robot too, and is not the twin's doing
            raise RobotStopped(f"the rehearsal in the twin failed, so nothing has moved: {stop}") from stop

    def start(self, intent: str, grips: bool = False) -> Mover:
        """Say what will happen, ask, check once more, and take control. `grips` readies the gripper."""
        compile_for(self.cell.limiter)
        gripper = self.robot.gripper() if grips else None
        if self.robot.identity.real:
            self._confirm(intent)
        position = self.cell.kinematics.tool_position(self.robot.read().joints)
        self.trace = TraceFile(new_folder(self._out, "move") / "trace.csv", position)
        if gripper:
            gripper.activate()
        gc.freeze()  # a full collection over JAX's objects takes longer than a decision may
        self.robot.engage(self.trace.add)
        return Mover(self.robot, self.cell, self._before_move)

    @contextlib.contextmanager
    def noting_a_stop(self) -> Iterator[None]:
        """A fault ends the block, and becomes `stop_reason`. Bad input before `start` is raised as usual."""
        try:
            yield
        except CoarmError as stop:
            if isinstance(stop, InputError) and self.trace is None:
                raise
            self.stop_reason = str(stop)
            self.robot.stop(self.stop_reason)

    def close(self) -> None:
        try:
            self.robot.close()
        finally:
            if self.trace:
                self.trace.close()
                gc.unfreeze()

    def _confirm(self, intent: str) -> None:
        limits = self.cell.limits
        say(f"The {self.cell.arm_name} ({self.robot.identity.name}) will {intent}")
        say(f"Top speeds: joints {np.degrees(limits.speed):.0f} deg/s, tool {limits.tool_speed:g} m/s.")
        if not self._yes:
            try:
                require_yes("Stand clear, with the emergency stop at hand. Move the arm?", self.robot)
            except InputError as error:
                raise InputError(f"{error} Give --yes to move without the question.") from error
        require_ready(self.robot, self.cell)
        if np.abs(self.robot.read().joints - self._checked_at).max() > _UNMOVED:
            raise InputError("the arm has been moved since it was checked. Run the command again.")

    def _before_move(self, move: Move) -> None:
        assert self.trace is not None
        if self._step:
            try:
                require_yes(f"Next: {move.name}. Go on?", self.robot)
            except InputError as error:
                raise RobotStopped(f"--step asks before each move, and {error}") from error
        self.trace.begin(move)
        if not self.robot.identity.real:  # a real arm shows for itself that it is at work
            self._now_and_then("Still moving.")

    def _now_and_then(self, news: str) -> None:
        if time.monotonic() > self._spoke_at + _SILENCE:
            self._spoke_at = time.monotonic()
            say(news)


@contextlib.contextmanager
def open_session(
    address: str | None,
    cell: Cell,
    *,
    speed: float | None = None,
    yes: bool = False,
    step: bool = False,
    out: str | Path | None = None,
    scenery: Sequence[Scenery] = (),
) -> Iterator[Session]:
    """However the block ends, the arm comes to rest, the trace is kept and the gripper holds on."""
    address = cell.robot.address if address is None else address
    cell = slowed(cell, speed, real=address != SIM)
    require_unused(out)
    folder = None if out is None else Path(out)
    if address.startswith(("ur://", "ros2://")):
        require_stated(cell)
    robot = connect(address, cell, scenery)
    with contextlib.ExitStack() as stack:
        stack.callback(robot.close)
        require_ready(robot, cell)
        session = Session(robot, cell, yes, step, folder)
        stack.pop_all()
    with stopping_on_signals(robot, session.close):
        try:
            yield session
        except CoarmError as error:
            robot.stop(str(error))
            raise


def slowed(cell: Cell, speed: float | None, real: bool) -> Cell:
    """Acceleration stays as it is, so that a slower arm stops sooner."""
    speed = (CAUTIOUS_SPEED if real else 1.0) if speed is None else speed
    require_range("--speed", speed, 0.02, 1)
    tool_speed = speed * cell.limits.tool_speed
    if real and speed <= CAUTIOUS_SPEED:
        tool_speed = min(tool_speed, CAUTIOUS_TOOL_SPEED)
    return cell.changed(
        limits={"speed": max(speed * cell.limits.speed, 0.01), "tool_speed": max(tool_speed, 0.005)}
    )
