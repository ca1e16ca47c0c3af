"""`coarm doctor`."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from coarm.cell.cell import Cell
from coarm.cell.loading import choose_cell
from coarm.control.checks import Check, check_robot
from coarm.control.terminal import require_yes
from coarm.errors import CoarmError, InputError
from coarm.robots.connect import connect
from coarm.robots.protocol import Robot
from coarm.workflows.result import Result

_ONLY_SIM = "That was the simulation. To check your arm, give --robot ur://HOST or ros2://."


@dataclass(frozen=True)
class Examined(Result):
    ready: bool
    robot: str
    checks: list[dict]
    real: bool

    @property
    def fell_short(self) -> bool:
        return not self.ready

    def __str__(self) -> str:
        rows = [f"  {'ok' if c['passed'] else 'FAIL':<6}{c['name']:<16}{c['detail']}" for c in self.checks]
        rows.append("Ready to move." if self.ready else "Not ready to move.")
        return "\n".join([f"{self.robot}:", *rows, *[_ONLY_SIM] * (not self.real)])


def doctor(
    *,
    robot: str | None = None,
    cell: Path | None = None,
    arm: str | None = None,
    gripper: bool = False,
    yes: bool = False,
) -> Examined:
    """Make every check that comes before a move, without moving the arm or touching its program.

    Args:
        robot: sim, ur://HOST, ros2:// or ros2://NAMESPACE. Left out: the cell's robot.address.
        cell: Your cell file.
        arm: Check against this arm's default cell.
        gripper: Also try a grip and a release. Hold an object to a suction cup to test its detection.
        yes: Do not ask before trying the gripper.
    """
    chosen = choose_cell(arm, cell)
    if gripper and chosen.tool.kind == "none":
        raise InputError("--gripper needs a cell whose tool.kind is epick, 2f-85 or vacuum.")
    with contextlib.closing(connect(chosen.robot.address if robot is None else robot, chosen)) as connected:
        checks = check_robot(connected, chosen)
        checks += _gripper_checks(connected, chosen, gripper and all(check.passed for check in checks), yes)
    ready = all(check.passed for check in checks)
    return Examined(
        ready, connected.identity.name, [check._asdict() for check in checks], connected.identity.real
    )


def _gripper_checks(robot: Robot, cell: Cell, try_it: bool, yes: bool) -> Iterator[Check]:
    try:
        if (gripper := robot.gripper()) is None:
            return
        held = gripper.holding()
        yield Check("gripper", True, f"{cell.tool.kind}, {'holding an object' if held else 'empty'}")
        if not try_it:
            return
        if held:
            raise CoarmError("the gripper holds something, and the trial would drop it. Take it out first.")
        if robot.identity.real and not yes:
            require_yes("Keep your fingers out of the gripper. Grip, then release?", robot)
        gripper.activate()
        gripper.grip()
        deadline = time.monotonic() + cell.robot.gripper.timeout * robot.identity.real
        while not gripper.holding() and time.monotonic() < deadline:
            time.sleep(0.02)
        yield Check("grip", True, "an object was detected" if gripper.holding() else "no object was detected")
        gripper.release()
        yield Check("release", True, "it let go")
    except CoarmError as error:
        yield Check("gripper", False, str(error))
